"""Faces are covered by default, in photos and video, and appear nowhere else."""

import shutil
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from helpers import GATE, ROOT, SAMPLES, box_of, decode, detail_left, ffmpeg, rows_of, shared_data, with_rotation_tag

from dashcam_lpd import detect_plates
from dashcam_lpd.video.frames import frame_from_array
from dashcam_lpd.video.reader import VideoFile


@cache
def faces_by_photo():
    photos = {}
    for row in rows_of(shared_data("dev_faces") / "labels.csv"):
        photos.setdefault(row["source"], []).append(row)
    return photos


def portraits(count):
    """Square cut-outs of lone, large faces, each three faces high, with the face's box."""
    for name, rows in faces_by_photo().items():
        box, photo = box_of(rows[0]), shared_data("dev_faces") / name
        if count and len(rows) == 1 and rows[0]["required"] == "1" and box.h > 120:
            picture, around = cv2.imread(photo), box.around(box.cx, box.cy, 3 * box.h, 3 * box.h)
            if around.clipped(*picture.shape[1::-1]).area > 0.99 * around.area:
                count -= 1
                yield picture[around.slices(*picture.shape[1::-1])], box.moved(-around.x, -around.y)


@pytest.fixture(scope="module")
def passers_by(tmp_path_factory):
    """A road with two people crossing it, one far and one near, and the boxes of their faces in each frame."""
    path, boxes = tmp_path_factory.mktemp("faces") / "people.mp4", []
    people = list(zip(portraits(2), ((110, 20, 12), (420, 280, -9)), strict=True))
    with av.open(SAMPLES / "day.mp4") as road, av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "20", "preset": "veryfast"}, width=1280, height=720)
        for index, frame in zip(range(24), road.decode(video=0), strict=False):
            picture = frame.to_ndarray(format="bgr24")
            boxes.append([])
            for (portrait, box), (side, top, speed) in people:
                left, scale = 600 + speed * index, side / len(portrait)
                picture[top : top + side, left : left + side] = cv2.resize(portrait, (side, side), None, 0, 0, 3)
                boxes[-1].append(box.scaled(scale, scale).moved(left, top))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    return path, boxes


def share_covered(passers_by, copy):
    path, boxes = passers_by
    frames = zip(decode(path), decode(copy), boxes, strict=True)
    return np.mean([detail_left(old, new, box) < 0.25 for old, new, here in frames for box in here])


def test_faces_in_photos_are_covered_and_little_else(lpd):
    folder, names = shared_data("dev_faces"), sorted(faces_by_photo())[::8]
    Path("photos").mkdir()
    for name in names:
        shutil.copy(folder / name, "photos")
    lpd("redact", "photos", "--output", "safe")
    covered, stray = [], []
    for name in names:
        old, new = (cv2.imread(Path(place, name), cv2.IMREAD_GRAYSCALE) for place in ("photos", "safe"))
        changed = cv2.absdiff(old, new) > 20
        for row in faces_by_photo()[name]:
            changed[box_of(row).grown(2, 2).slices(*old.shape[::-1])] = False
            covered += [detail_left(old, new, box_of(row)) < 0.25] * (row["required"] == "1")
        stray.append(changed.mean())
    assert np.mean(covered) >= GATE["faces"]["covered"]
    assert np.mean(stray) <= GATE["faces"]["stray_area"]


def test_faces_are_covered_in_every_frame_unless_asked_not_to_be(lpd, passers_by):
    lpd("redact", passers_by[0], "--output", "safe.mp4", "--csv", "boxes.csv")
    assert share_covered(passers_by, "safe.mp4") == 1
    lpd("redact", passers_by[0], "--output", "again.mp4", "--tracks", "boxes.csv")
    assert min(map(cv2.PSNR, decode("safe.mp4"), decode("again.mp4"))) > 38
    said = lpd("redact", passers_by[0], "--output", "clear.mp4", "--tracks", "boxes.csv", "--no-faces").err
    assert "faces are not covered" in said
    assert share_covered(passers_by, "clear.mp4") == 0


@pytest.mark.parametrize("command", [["track"], ["redact", "--no-faces", "--output", "first.mp4"]])
def test_a_table_made_without_faces_holds_none_and_leaves_none_clear(lpd, passers_by, command):
    path, boxes = passers_by
    lpd(*command, path, "--csv", "table.csv")
    rows = rows_of("table.csv")
    assert rows
    assert not any(box_of(row).iou(face) > 0.3 for row in rows for face in boxes[int(row["frame"])])
    lpd("redact", path, "--output", "safe.mp4", "--tracks", "table.csv")
    assert share_covered(passers_by, "safe.mp4") == 1


@pytest.mark.parametrize(("light", "suffix"), [(1, "png"), (0.25, "png"), (0.25, "mp4")])
def test_a_face_that_fills_a_cabin_cameras_picture_is_covered(lpd, light, suffix):
    for number, (portrait, box) in enumerate(portraits(5)):
        rows, columns = box.grown(1.9, 1.25).slices(*portrait.shape[1::-1])
        old = cv2.convertScaleAbs(cv2.cvtColor(portrait[rows, columns], cv2.COLOR_BGR2GRAY), alpha=light)
        cv2.imwrite("cabin.png", old)
        if suffix == "mp4":
            ffmpeg(
                "-y",
                "-loop",
                "1",
                "-i",
                "cabin.png",
                "-t",
                "0.6",
                "-vf",
                "pad=ceil(iw/2)*2:ceil(ih/2)*2",
                "-pix_fmt",
                "yuv420p",
                "cabin.mp4",
            )
        lpd("redact", f"cabin.{suffix}", "--output", f"{number}.{suffix}", "--csv", f"{number}.csv")
        face = box.moved(-columns.start, -rows.start)
        assert any(row["kind"] == "face" and box_of(row).iou(face) > 0.4 for row in rows_of(f"{number}.csv"))
        assert max(detail_left(old, new, face) for new in decode(f"{number}.{suffix}")) < 0.25


def test_a_model_trained_with_0_4_0_has_no_judge_and_still_covers_faces(lpd, passers_by):
    model = ROOT / "tests/released/0.4.0/faces.npz"
    lpd("redact", passers_by[0], "--output", "safe.mp4", "--face-model", model)
    assert share_covered(passers_by, "safe.mp4") == 1
    for number, (portrait, box) in enumerate(portraits(3)):
        cv2.imwrite("photo.png", portrait)
        lpd("redact", "photo.png", "--output", f"{number}.png", "--face-model", model)
        assert (
            detail_left(*(cv2.imread(name, cv2.IMREAD_GRAYSCALE) for name in ("photo.png", f"{number}.png")), box)
            < 0.25
        )


@pytest.mark.parametrize(("pixels", "degrees"), [("yuv420p", 0), ("yuv420p", 90), ("yuv444p10le", 180)])
def test_the_judge_sees_a_videos_colours_where_they_are(pixels, degrees):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=320x180", "-frames:v", "1", "-pix_fmt", pixels, "level.mp4")
    with_rotation_tag("level.mp4", degrees, "turned.mp4")
    with VideoFile(Path("turned.mp4")) as video:
        [frame] = video.frames()
    for own, plain in zip(frame.chroma, frame_from_array(frame.bgr(), 0, 0).chroma, strict=True):
        assert np.corrcoef(cv2.resize(own, frame.size).ravel(), plain.ravel())[0, 1] > 0.98


def test_a_plate_beside_a_large_face_is_still_covered(lpd):
    road = cv2.cvtColor(decode(SAMPLES / "day.mp4")[30], cv2.COLOR_GRAY2BGR)
    plates = [hit.box for hit in detect_plates(road)]
    [(portrait, face)] = portraits(1)
    road[:240, :240], face = cv2.resize(portrait, (240, 240)), face.scaled(*[240 / len(portrait)] * 2)
    cv2.imwrite("photo.png", road)
    lpd("redact", "photo.png", "--output", "safe.png")
    old, new = (cv2.imread(name, cv2.IMREAD_GRAYSCALE) for name in ("photo.png", "safe.png"))
    assert len(plates) == 2
    assert max(detail_left(old, new, box) for box in (face, *plates)) < 0.25
