"""Most scans look for small plates only in the rows where plates have been."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from dashcam_lpd import Box, Settings, detect_plates, load_detector
from dashcam_lpd.loop.band import PlateBand
from dashcam_lpd.loop.frame_loop import FrameLoop
from dashcam_lpd.loop.recipe import Recipe
from dashcam_lpd.tracking.policy import Policy
from dashcam_lpd.video.frames import frame_from_array
from dashcam_lpd.vision.preprocess import preprocess, to_luma

BLANK = np.zeros((1000, 64), np.uint8)


def scanned_rows(policy, middles_at, seconds, cut_at=None):
    band, rows = PlateBand(policy), []
    for index in range(0, 30 * seconds, 10):
        frame = replace(frame_from_array(BLANK, index, index / 30), after_cut=index == cut_at)
        rows.append(band.rows(frame))
        band.learn(frame, [Box.around(4, middle, 20, 6) for middle in middles_at(index)])
    return rows


def test_the_band_takes_in_the_plates_and_every_third_scan_is_whole():
    rows = scanned_rows(Policy.for_recordings(Settings()), lambda index: [500] if index < 30 else [500, 700], 2)
    assert rows == [None, range(410, 590), range(410, 590), None, range(410, 790), range(410, 790)]


@pytest.mark.parametrize(("cut_at", "whole_from"), [(None, 31), (40, 4)])
def test_it_is_forgotten_in_time_and_at_a_cut(cut_at, whole_from):
    rows = scanned_rows(Policy.for_recordings(Settings()), lambda index: [500] * (index == 0), 12, cut_at)
    assert rows[2] and not any(rows[whole_from:])


@pytest.mark.parametrize(
    "policy",
    [
        Policy.for_live(Settings()),
        *(Policy.for_recordings(Settings(**own)) for own in ({"every": 10}, {"keep_unconfirmed": True})),
    ],
)
def test_every_scan_is_whole_without_hindsight_or_if_asked(policy):
    assert not any(scanned_rows(policy, lambda index: [500], 2))


@pytest.fixture
def distant_car(still):
    """A picture of 160 by 96, with a plate of 24 px in its middle."""
    picture = to_luma(cv2.imread(str(still)))
    box = detect_plates(picture)[0].box
    scale = 24 / box.w
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.getRectSubPix(small, (160, 96), (box.cx * scale, box.cy * scale))


def scene(car, tops):
    picture = np.full((720, 320), 110, np.uint8)
    for top in tops:
        picture[top : top + 96, 80:240] = car
    return picture


def test_a_band_gives_the_hits_that_the_whole_picture_has_there(distant_car):
    picture, detector = scene(distant_car, [40, 500]), load_detector()
    whole, part = (detector.detect(preprocess(picture, None, 0.7, rows)) for rows in (None, range(470, 620)))
    assert {round(hit.box.cy, -2) for hit in whole if hit.confidence > 0.7} == {100, 500}
    [hit] = [hit for hit in part if hit.confidence > 0.7]
    assert max(hit.box.iou(other.box) for other in whole) > 0.95


def test_a_small_plate_that_appears_outside_the_band_loses_no_frame(distant_car):
    frames = [frame_from_array(scene(distant_car, [500, 40][: 1 + (i >= 5)]), i, i / 30) for i in range(45)]
    results = [result for [update] in FrameLoop(Recipe().follower(30)).run(frames) for result in update.results]
    assert [len(result.plates) for result in results] == [1] * 5 + [2] * 40
