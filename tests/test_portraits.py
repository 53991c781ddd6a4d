"""A track's best frame, and its stacked picture."""

import cv2
import numpy as np
import pytest

from dashcam_lpd import FrameResult, Plate, detect_plates
from dashcam_lpd.core import Frame
from dashcam_lpd.loop.events import TrackEvent, Update
from dashcam_lpd.reading.fusion import Reading
from dashcam_lpd.reading.outline import Outline
from dashcam_lpd.reading.stacking import Patch, stacked
from dashcam_lpd.results.portraits import PortraitPicker


@pytest.fixture(scope="module")
def plate(still):
    luma = cv2.imread(str(still), cv2.IMREAD_GRAYSCALE)
    return luma, max((hit.box for hit in detect_plates(luma)), key=lambda box: box.w)


def portrait(frames):
    picker = PortraitPicker(("stacked",))
    for index, (luma, box) in enumerate(frames):
        seen = Plate(1, box, 1.0, "detected")
        picker.see(Update([FrameResult(Frame(index, index / 3, luma, luma.copy), (seen,))]))
    picker.see(Update(events=[TrackEvent("ended", index / 3, seen, Reading())]))
    return picker.portraits[1]


def test_stacking_aligns_loose_boxes_averages_noise_away_and_leaves_other_things_out(plate):
    (luma, box), rng = plate, np.random.default_rng(0)

    def noisy(picture, place):
        return Patch.cut((picture + rng.normal(0, 15, luma.shape)).clip(0, 255).astype(np.uint8), Outline.of(place))

    def error(picture):
        return np.abs(picture.astype(float) - stacked(Patch(luma, Outline.of(box)), [])).mean()

    reference = noisy(luma, box)
    others = [noisy(luma, box.moved(*rng.uniform(-2, 2, 2)).grown(*rng.uniform(0.96, 1.04, 2))) for _ in range(15)]
    assert error(stacked(reference, others)) < 0.4 * error(stacked(reference, []))
    strangers = [noisy(luma, box.moved(0, -3 * box.h)), Patch(np.zeros_like(luma), Outline.of(box))]
    assert np.array_equal(stacked(reference, others + strangers), stacked(reference, others))


def test_an_upside_down_plate_is_stacked_upright(plate):
    luma, box = plate
    over = box._replace(x=luma.shape[1] - box.x - box.w, y=luma.shape[0] - box.y - box.h)
    pictures = [portrait([pair] * 3).pictures["stacked"] for pair in (plate, (luma[::-1, ::-1].copy(), over))]
    upright, turned = (cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) for jpeg in pictures)
    assert cv2.absdiff(upright, turned).mean() < 3


def test_the_best_frame_is_not_cut_by_the_edge_even_if_that_one_is_sharper(plate):
    luma, box = plate
    cut = luma[:, : round(box.x + 0.8 * box.w)]
    frames = [(cut, box.clipped(*cut.shape[::-1])), (cv2.GaussianBlur(luma, (0, 0), 1.2), box)]
    assert (portrait(frames).frame, portrait(frames[::-1]).frame) == (1, 0)


def test_the_best_frame_is_not_partly_hidden_even_if_that_one_is_sharper(plate):
    luma, box = plate
    hidden = luma.copy()
    hidden[:, round(box.x + 0.7 * box.w) :] = 30
    frames = [(hidden, box), (cv2.GaussianBlur(luma, (0, 0), 1.2), box)]
    assert (portrait(frames).frame, portrait(frames[::-1]).frame) == (1, 0)
