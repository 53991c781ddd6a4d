"""Which of an eager tracker's tracks are covered, and for how long."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from dashcam_lpd import Box
from dashcam_lpd.commands.redaction.trails import Trails
from dashcam_lpd.core import FrameResult, Plate
from dashcam_lpd.loop.recipe import Recipe
from dashcam_lpd.video.frames import frame_from_array

SIZE, FPS = (320, 180), 30


def scene(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (30, 54), np.uint8), SIZE)


def follow(pictures, box, hits, cuts=()):
    """`hits` has the confidence of each frame in which there is one."""
    trails = Trails(Recipe().target(), "plate")
    for index, picture in enumerate(pictures):
        frame = replace(frame_from_array(picture, index, index / FPS), after_cut=index in cuts)
        plate = Plate(1, box, hits.get(index, 0.3), "detected" if index in hits else "tracked")
        trails.add([FrameResult(frame, (plate,))])
    return trails.all


@pytest.mark.parametrize(
    ("width", "frames_in_view", "confidence", "is_real"),
    [(80, 30, 0.7, False), (80, 30, 0.95, True), (80, 4, 0.7, True), (20, 30, 0.7, True), (20, 4, 0.42, False)],
)
def test_proof_is_asked_of_what_had_the_chance_to_give_it(width, frames_in_view, confidence, is_real):
    pictures = [scene(0 if index < frames_in_view else 1) for index in range(30)]
    [trail] = follow(pictures, Box(100, 80, width, width / 4), {0: confidence, 3: confidence})
    assert trail.is_real(FPS) == is_real


def test_a_doubtful_plate_that_can_be_read_is_covered():
    picture = np.full(SIZE[::-1], 90, np.uint8)
    picture[70:106, 85:235] = 235
    cv2.putText(picture, "AB12 CDE", (91, 98), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 10, 2, cv2.LINE_AA)
    [trail] = follow([picture] * 30, Box(85, 70, 150, 36), {0: 0.45})
    assert trail.is_real(FPS)


@pytest.mark.parametrize("hidden", [0, 40])
def test_a_track_lasts_while_its_plate_is_there_even_half_hidden_and_with_no_hits(hidden):
    behind = scene(0)
    behind[:, : 90 + hidden] = scene(2)[:, : 90 + hidden]
    pictures = [scene(1)] * 10 + [scene(0)] * 15 + [behind] * 10 + [scene(1)] * 10
    [trail] = follow(pictures, Box(100, 80, 80, 20), {20: 0.99})
    assert sorted(trail.trimmed(FPS, SIZE)) == list(range(9, 36))


def test_a_glimpse_after_a_cut_is_not_judged_with_the_sign_that_was_in_its_place():
    hits = dict.fromkeys(range(0, 33, 2), 0.65)
    trails = follow([scene(0)] * 30 + [scene(1)] * 3, Box(100, 80, 80, 20), hits, cuts=[30])
    assert [trail.is_real(FPS) for trail in trails] == [False, True]
