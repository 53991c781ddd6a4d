"""Burnt-in text is found and covered, and nothing else is taken for it."""

from datetime import datetime, timedelta

import cv2
import numpy as np
import pytest
from helpers import SAMPLES, decode, detail_left, ffmpeg, rows_of, shared_data

from dashcam_lpd import Box
from dashcam_lpd.commands.redaction.frosting import frost
from dashcam_lpd.commands.redaction.overlay import SAMPLES as FRAMES
from dashcam_lpd.commands.redaction.overlay import find_overlay
from dashcam_lpd.core.spans import WHOLE
from dashcam_lpd.video.canvas import Canvas
from dashcam_lpd.video.sampling import sample_frames

SIZE = 960, 540
WHITE = 255, 255, 255
STAMP = Box(320, 686, 574, 18)
"""Of the samples."""


@pytest.fixture(scope="module")
def scenes():
    """By day and at night, without the samples' own text."""
    clips = {name: sample_frames(SAMPLES / f"{name}.mp4", 0, WHOLE, 4) for name in ("day", "night")}
    return {name: [cv2.resize(frame.bgr()[:670], SIZE) for frame in frames] for name, frames in clips.items()}


def write(picture, text, at, size=18, colour=WHITE, outline=False):
    """Gives the box of the ink."""
    ink = np.zeros(picture.shape[:2], np.uint8)
    cv2.putText(ink, text, at, (255,), cv2.FontFace("sans"), size, 500)
    for layer, shade in [(cv2.dilate(ink, np.ones((3, 3))), (0, 0, 0))] * outline + [(ink, colour)]:
        share = layer[..., None] / np.float32(255)
        picture[:] = picture * (1 - share) + share * np.float32(shade)
    return Box(*cv2.boundingRect(ink))


def stamp(second):
    return f"{datetime(2026, 3, 9, 17, 59, 58) + timedelta(seconds=second):%d.%m.%Y %H:%M:%S}"


def on_the_road(picture, second):
    return [write(picture, stamp(second), (20, 525)), write(picture, f"{9 + 45 * second} km/h", (800, 525))]


def on_the_sky(picture, second):
    return [write(picture, f"{stamp(second)}   KX19 ABC", (300, 30), 22, outline=True)]


def on_a_band_with_a_late_fix(picture, second):
    picture[505:] = 0
    fix = [write(picture, "N51.50073 W0.12462", (700, 530), 16)] if second == 1 else []
    return [write(picture, stamp(second), (20, 530), 16), *fix]


def small_and_red(picture, second):
    return [write(picture, stamp(second), (760, 535), 16, (0, 0, 255))]


def on_two_lines_with_a_plate_above(picture, second):
    texts = {(20, 500): "SPEED KM/H", (20, 526): stamp(second), (820, 28): "KX19 ABC"}
    return [write(picture, text, at, 18, (0, 230, 255), outline=True) for at, text in texts.items()]


def within_bars(picture, second):
    picture[:130], picture[-130:] = 0, 0
    return [write(picture, stamp(second), (20, 400), outline=True)]


def areas_of(pictures):
    compressed = (cv2.imdecode(cv2.imencode(".jpg", one, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 1) for one in pictures)
    return [area.scaled(*SIZE) for area in find_overlay(compressed).areas]


@pytest.mark.parametrize("footage", ["day", "night", "parked", "photo"])
@pytest.mark.parametrize(
    "burn",
    [on_the_road, on_the_sky, on_a_band_with_a_late_fix, small_and_red, on_two_lines_with_a_plate_above, within_bars],
)
def test_all_of_an_overlay_is_found_and_little_more(scenes, burn, footage):
    frames = {**scenes, "parked": scenes["day"][:1] * 3, "photo": scenes["night"][:1]}[footage]
    pictures = [frame.copy() for frame in frames]
    texts = [box for second, picture in enumerate(pictures) for box in burn(picture, second)]
    areas = areas_of(pictures)
    assert [box for box in texts if not any(area.overlap(box) > 0.99 * box.area for area in areas)] == []
    assert sum(area.area for area in areas) < 0.15 * SIZE[0] * SIZE[1]


def railings(picture):
    for x in range(100, 800, 9):
        picture[500:520, x : x + 3] = 240


def shop_sign(picture):
    picture[20:70, 200:700] = 90, 30, 30
    write(picture, "CORNER BAKERY AND CAFE 24", (215, 58), 30)


def parked_car_s_plate(picture):
    picture[480:512, 400:550] = 250
    write(picture, "123-45-678", (408, 505), 24, (0, 0, 0))


def bars(picture):
    picture[:70], picture[-70:] = 0, 0


def blackness(picture):
    picture[:] = 0


@pytest.mark.parametrize("draw", [railings, shop_sign, parked_car_s_plate, bars, blackness])
def test_a_fixed_camera_s_scene_is_no_overlay(scenes, draw):
    for frames in scenes.values():
        draw(picture := frames[0].copy())
        assert areas_of([picture] * 2) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (2000, 3), (40, 40)])
def test_a_picture_of_any_shape_is_searched(shape):
    assert find_overlay([np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)]).areas == ()


def test_of_the_real_clips_just_those_with_a_date_have_one():
    clips = sorted(shared_data("dev_clips").glob("*.mp4"))
    dated = [c.stem for c in clips if find_overlay(f.bgr() for f in sample_frames(c, 0, WHOLE, FRAMES)).areas]
    assert dated == ["ccd_belarus_winter", "dad_taiwan_queue", "dad_taiwan_signs"]


@pytest.mark.parametrize("box", [Box(0, 500, 960, 40), Box(0, 0, 960, 31), Box(301.5, 40.5, 200, 33), Box(0, 0, *SIZE)])
def test_its_cover_keeps_nothing_of_it(scenes, box):
    picture, other = scenes["day"][0].copy(), scenes["day"][0].copy()
    other[box.slices(*SIZE)] ^= 0x55
    for pixels in (picture, other):
        frost(Canvas([pixels]), box, "blur")
    assert np.array_equal(picture, other)


@pytest.mark.parametrize("name", ["in.mp4", "in.png"])
def test_it_is_covered_by_default_in_every_frame_and_kept_on_request(lpd, name):
    path = ffmpeg("-i", SAMPLES / "tunnel.mp4", "-frames:v", "6" if name == "in.mp4" else "1", "-crf", "16", name)

    def detail(*options):
        said = lpd("redact", path, "--output", f"safe-{name}", *options).err
        return [detail_left(*pair, STAMP) for pair in zip(decode(path), decode(f"safe-{name}"), strict=True)], said

    left, said = detail("--keep-overlay", "--csv", "boxes.csv")
    assert min(left) > 0.9
    assert "burnt-in text is kept" in said
    assert all(float(row["y"]) < 660 for row in rows_of("boxes.csv"))
    for options in ([], ["--tracks", "boxes.csv"]):
        left, said = detail(*options)
        assert max(left) < 0.02
        assert "burnt-in text is covered" in said
