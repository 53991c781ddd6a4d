import math
import shutil
from dataclasses import fields, replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SAMPLES, box_of, by_frame, decode, rows_of
from hypothesis import given
from hypothesis import strategies as st

import dashcam_lpd
from dashcam_lpd import (
    Box,
    Detection,
    PlateReader,
    PlateTracker,
    Region,
    Settings,
    UserError,
    detect_plates,
    track_video,
)
from dashcam_lpd.vision.preprocess import preprocess, resample


def true_boxes():
    return [
        box_of(row) for row in by_frame(r for r in rows_of(SAMPLES / "labels.csv") if r["source"] == "night.mp4")[90]
    ]


def test_the_wrong_command_for_a_kind_of_file_names_the_right_one(refused, clip, still):
    refused("use track", "detect", clip)
    refused("use track", "detect", clip.parent)
    refused("use detect", "track", still.parent)


def test_detect_reads_a_folder_and_names_a_bad_image(lpd, still):
    Path("photos/trip").mkdir(parents=True)
    shutil.copy(still, "photos/trip/Straße.PNG")
    Path("photos/broken.jpg").write_text("not a picture")
    assert "photos/broken.jpg: not an image" in lpd("detect", "photos", status=1).err
    rows = rows_of("detections.csv")
    assert list(rows[0]) == ["source", "x", "y", "w", "h", "confidence", "angle"]
    assert {row["source"] for row in rows} == {"photos/trip/Straße.PNG"}
    assert len(rows) == len(true_boxes()) == 3
    assert all(max(box.iou(box_of(row)) for row in rows) > 0.5 for box in true_boxes())


@pytest.mark.parametrize(
    ("size", "width"),
    [((640, 360), 16), ((640, 360), 213), ((1920, 1080), 16), ((3840, 2160), 18), ((3840, 2160), 1280)],
)
@pytest.mark.parametrize("rows", [1, 2])
def test_plates_are_found_from_16_px_to_a_third_of_the_frame(still, size, width, rows):
    plate = max(true_boxes(), key=lambda box: box.w / box.h if rows == 1 else box.h / box.w)
    scale = width / plate.w
    picture = resample(cv2.imread(str(still)), Box.around(plate.cx, plate.cy, size[0] / scale, size[1] / scale), size)
    expected = Box.around(size[0] / 2, size[1] / 2, width, plate.h * scale)
    assert max(hit.box.iou(expected) for hit in detect_plates(picture)) > 0.4


def test_a_blank_picture_has_no_plates():
    assert [detect_plates(np.full((360, 640), level, np.uint8), 0.1) for level in (0, 128, 255)] == [[], [], []]


def test_track_video_gives_the_command_s_rows(lpd, clip):
    lpd("track", clip, "--csv", "out.csv")
    plates = [(result.frame.index, plate) for result in track_video(clip) for plate in result.plates]
    for (index, plate), row in zip(plates, rows_of("out.csv"), strict=True):
        assert (index, plate.track_id, plate.state) == (int(row["frame"]), int(row["track_id"]), row["state"])
        assert plate.box == pytest.approx(box_of(row), abs=0.051)


def test_track_video_can_be_left_early_and_raises_on_a_missing_file(clip):
    assert next(track_video(clip)).frame.bgr().shape == (360, 640, 3)
    with pytest.raises(UserError, match="no such file"):
        next(track_video("missing.mp4"))


@pytest.mark.parametrize("pixel_format", ["bgr24", "gray"])
def test_your_own_frames_are_tracked_from_a_reused_buffer(clip, pixel_format):
    frames, tracker = decode(clip, pixel_format), PlateTracker(fps=30, reader=PlateReader())
    buffer, results = frames[0].copy(), []
    for frame in frames:
        buffer[:] = frame
        results.append(tracker.update(buffer))
    assert all([plate.track_id for plate in result.plates] == [1, 2] for result in results[5:])
    assert "EN853KV" in [plate.text for plate in results[-1].plates]
    assert not np.array_equal(results[0].frame.luma, results[-1].frame.luma)


@pytest.mark.parametrize(
    "picture", [None, np.zeros((90, 90)), np.zeros((90, 90, 4), np.uint8), np.zeros((0, 0), np.uint8)]
)
def test_a_wrong_array_is_explained(picture):
    with pytest.raises(UserError, match="picture"):
        PlateTracker().update(picture)
    with pytest.raises(UserError, match="picture"):
        PlateReader().read(picture, Box(5, 5, 60, 20))


@pytest.mark.parametrize(
    ("settings", "scans", "first_row"),
    [
        (None, 10, 2),
        (Settings(ignore=(Region.parse("top:1"),)), 10, 2),
        (replace(Settings(), ignore="top:1"), 10, 2),
        (Settings(scans_per_s=3, hits_to_promote=np.int64(2)), 3, 1),
    ],
)
def test_your_own_frames_get_the_live_defaults_for_whatever_you_did_not_set(settings, scans, first_row):
    class Steady:
        scans = 0

        def detect(self, scene):
            self.scans += 1
            return self.inspect(None, [None])

        def inspect(self, luma, boxes):
            return [Detection(Box(100, 80, 60, 20), 0.92) for _ in boxes]

    picture = cv2.rectangle(np.zeros((200, 400), np.uint8), (100, 80, 60, 20), 255, -1)
    tracker = PlateTracker(30, settings, detector=(detector := Steady()))
    has_rows = [bool(tracker.update(picture).plates) for _ in range(30)]
    assert (detector.scans, has_rows.index(True)) == (scans, first_row)


@pytest.mark.parametrize("name", [field.name for field in fields(Settings)])
def test_every_setting_refuses_what_it_cannot_use(name):
    wrong = (
        [-1, math.nan, [3]]
        + ["3"] * (name != "ignore")
        + [None] * (name not in ("every", "scans_per_s", "hits_to_promote"))
    )
    wrong += [0] * (name in ("every", "scans_per_s", "hits_to_promote", "known_ttl_s"))
    wrong += [1.5, math.inf] * (name in ("every", "hits_to_promote") or name.endswith("confidence"))
    for value in wrong:
        with pytest.raises(UserError, match=name):
            Settings(**{name: value})


@pytest.mark.parametrize("value", [math.inf, math.nan, "30", Settings()])
def test_the_api_s_own_numbers_are_checked(value):
    picture = np.zeros((90, 90), np.uint8)
    with pytest.raises(UserError, match="fps"):
        PlateTracker(value)
    with pytest.raises(UserError, match="time_s"):
        PlateTracker().update(picture, value)
    with pytest.raises(UserError, match="min_confidence"):
        detect_plates(picture, value)


def test_any_object_with_a_detect_method_is_a_detector():
    class Brightest:
        def detect(self, scene):
            box = Box(*cv2.boundingRect((scene.luma > 200).astype(np.uint8)))
            return [Detection(box, 1.0)] if box.area else []

    tracker = PlateTracker(settings=Settings(every=5), detector=Brightest())
    for x in range(100, 130):
        result = tracker.update(cv2.rectangle(np.zeros((200, 400), np.uint8), (x, 80, 60, 20), 255, -1))
    assert result.plates[0].box.iou(Box(129, 80, 60, 20)) > 0.8


def test_every_public_name_loads():
    assert all(getattr(dashcam_lpd, name).__name__ == name for name in dashcam_lpd.__all__)


@given(st.floats(20, 150), st.floats(20, 150), st.floats(16, 400))
def test_resampling_keeps_positions_at_every_scale(x, y, side):
    ramp = np.tile(np.arange(600, dtype=np.float32) + 0.5, (600, 1))
    assert resample(ramp, Box(x, y, side, side), (32, 32))[16, 8] == pytest.approx(x + side * 8.5 / 32, abs=0.3)


def test_equalisation_spreads_a_dim_picture_and_keeps_the_order_of_levels():
    dim = np.tile(np.linspace(20, 80, 400).astype(np.uint8), (100, 1))
    row = preprocess(dim).equalised[50].astype(int)
    assert (row[0] < 8, row[-1] > 247, (np.diff(row) >= 0).all()) == (True, True, True)
