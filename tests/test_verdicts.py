"""A still's many sights of a plate become one hit, with the reader's say."""

import cv2
import pytest

from dashcam_lpd import Box, Detection, detect_plates
from dashcam_lpd.loop.verdicts import settled
from dashcam_lpd.vision.preprocess import to_luma


@pytest.fixture
def scene(still):
    """The luma, and its largest plate."""
    luma = to_luma(cv2.imread(str(still)))
    return luma, max((hit.box for hit in detect_plates(luma)), key=lambda box: box.size)


def test_a_doubted_plate_is_believed_if_it_can_be_read(scene):
    luma, plate = scene
    road = Box.around(plate.cx, len(luma) - plate.h, plate.w, plate.h)
    hits = settled(luma, [Detection(road, 0.2), Detection(plate, 0.2)], 36)
    assert [hit.box for hit in hits if hit.confidence > 0.5] == [pytest.approx(plate)]
    assert settled(luma, [Detection(plate, 0.2)], 2 * plate.size)[0].confidence == 0.2


@pytest.mark.parametrize("across", [0.3, 2.2])
def test_the_box_that_reads_whole_beats_a_surer_one_on_a_part_or_on_the_bumper(scene, across):
    luma, plate = scene
    [hit] = settled(luma, [Detection(plate.grown(across, max(across, 0.9)), 0.85), Detection(plate, 0.6)], 36)
    assert hit.box.iou(plate) > 0.9
    assert hit.confidence > 0.8


def test_print_on_a_sure_sight_does_not_take_its_place(scene):
    luma, plate = scene
    [hit] = settled(luma, [Detection(plate, 0.6), Detection(plate.grown(3, 3), 0.95)], 36)
    assert hit.box == pytest.approx(plate.grown(3, 3))


def test_sights_that_agree_are_averaged(scene):
    [hit] = settled(scene[0], [Detection(Box(10, 10, 20, 8), 0.6), Detection(Box(13, 10, 20, 8), 0.3)], 36)
    assert (*hit.box, hit.confidence, *hit.corners[2]) == pytest.approx((11, 10, 20, 8, 0.6, 31, 18))


def test_a_cut_out_plate_is_boxed_by_the_edges_of_its_picture(scene):
    luma, plate = scene
    cut = cv2.resize(luma[plate.slices(*luma.shape[::-1])], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    assert [hit.box for hit in detect_plates(cut)] == [Box(0, 0, *cut.shape[::-1])]
