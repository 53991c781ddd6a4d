from itertools import accumulate

import cv2
import numpy as np
import pytest
from helpers import SAMPLES, box_of, decode, detail_left, ffmpeg, rows_of, shared_data

from dashcam_lpd import Box, PlateTracker
from dashcam_lpd.vision.cuts import CutDetector


def cuts_in(frames):
    detector = CutDetector()
    return [index for index, frame in enumerate(frames) if detector.change(frame).is_cut]


@pytest.fixture(scope="module")
def roads():
    return {name: [f[::2, ::2] for f in decode(SAMPLES / f"{name}.mp4")] for name in ("day", "night", "tunnel")}


@pytest.fixture(scope="module")
def two_scenes(tmp_path_factory):
    """A second each of two roads, with the widest plate of each at the picture's centre, at one size."""
    folder = tmp_path_factory.mktemp("scenes")
    for number, name in enumerate(("day.mp4", "tunnel.mp4")):
        rows = (r for r in rows_of(SAMPLES / "labels.csv") if (r["source"], r["required"]) == (name, "1"))
        row = max((r for r in rows if 400 < float(r["x"]) < 800), key=lambda r: float(r["w"]))
        box, picture = box_of(row), decode(SAMPLES / name)[int(row["frame"])]
        zoom = 90 / box.w
        matrix = np.array([[zoom, 0, 320 - zoom * box.cx], [0, zoom, 180 - zoom * box.cy]])
        cv2.imwrite(folder / f"{number}.png", cv2.warpAffine(picture, matrix, (640, 360)))
    return ffmpeg("-r", "1", "-i", folder / "%d.png", "-vf", "fps=30", "-pix_fmt", "yuv420p", folder / "two.mp4")


def test_every_cut_is_found_however_short_the_scenes(roads):
    lengths = [5, 1, 1, 8, 2, 1, 3, 4]
    frames = [f for n, length in enumerate(lengths) for f in roads[("day", "tunnel")[n % 2]][20 * n :][:length]]
    assert cuts_in(frames) == list(accumulate(lengths[:-1]))


def test_a_jump_along_one_road_is_a_cut_and_so_is_one_through_black(roads):
    assert cuts_in(roads["night"][:10] + roads["night"][100:110]) == [10]
    assert cuts_in(roads["day"][:10] + [roads["day"][0] * 0] * 3 + roads["tunnel"][:10]) == [13]


SPOILERS = {
    "flash": lambda f, i: cv2.convertScaleAbs(f, alpha=2, beta=(40, 120, 255)[i // 9 % 3]) if i % 9 == 5 else f,
    "exposure": lambda f, i: cv2.convertScaleAbs(f, alpha=0.35, beta=10) if i // 7 % 2 else f,
    "wiper": lambda f, i: cv2.line(f.copy(), (320, 420), ((i % 12 - 6) * 150, -50), 25, 90) if i % 12 > 5 else f,
    "shake": lambda f, i: np.roll(f, (i * 14 % 22 - 10, i * 10 % 26 - 12), (0, 1)),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_what_happens_within_a_scene_is_no_cut(roads, spoiler):
    for frames in roads.values():
        assert cuts_in(SPOILERS[spoiler](frame, index) for index, frame in enumerate(frames)) == []


@pytest.mark.parametrize("name", ["taiwan_night_roadside", "dad_taiwan_signs", "udacity_two_cars_shade"])
def test_fast_real_motion_is_no_cut(name):
    assert cuts_in(decode(shared_data("dev_clips") / f"{name}.mp4")) == []


def rows_at_the_centre(lpd, clip):
    lpd("track", clip, "--read", "--csv", "tracks.csv")
    return [row for row in rows_of("tracks.csv") if abs(box_of(row).cx - 320) < 20]


def test_a_cut_to_another_car_in_the_same_place_gives_a_new_id_and_text(lpd, two_scenes):
    rows = rows_at_the_centre(lpd, two_scenes)
    first, last = rows[0]["track_id"], rows[-1]["track_id"]
    assert [row["track_id"] for row in rows] == [first] * 30 + [last] * 30
    assert first != last
    assert rows[0]["text"] != rows[-1]["text"]


def test_keep_stops_at_a_cut(lpd, two_scenes):
    lpd("redact", two_scenes, "--output", "out.mp4", "--keep", rows_at_the_centre(lpd, two_scenes)[0]["track_id"])
    pairs = zip(decode(two_scenes), decode("out.mp4"), strict=True)
    is_readable = [detail_left(old, new, Box.around(320, 180, 90, 20)) > 0.25 for old, new in pairs]
    assert is_readable == [True] * 30 + [False] * 30


def test_a_cut_ends_tracks_without_hindsight_too(two_scenes):
    tracker = PlateTracker()
    ids = [{plate.track_id for plate in tracker.update(frame).plates} for frame in decode(two_scenes, "bgr24")]
    assert ids[29]
    assert ids[59]
    assert not ids[29] & set().union(*ids[30:])


@pytest.mark.parametrize("rate", ["0.3", "0.02"])
def test_plates_are_found_and_covered_at_a_very_low_frame_rate(lpd, drive, rate):
    path = ffmpeg("-i", drive, "-vf", f"framestep=12,setpts=N/{rate}/TB", "-r", rate, "-frames:v", "5", "slow.mp4")
    lpd("track", path, "--read", "--csv", "tracks.csv", "--summary", "plates.csv")
    lpd("redact", path, "--output", "safe.mp4", "--csv", "boxes.csv")
    for table in ("tracks.csv", "boxes.csv"):
        assert {row["frame"] for row in rows_of(table)} == set("01234")
