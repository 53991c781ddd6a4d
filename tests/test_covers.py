"""The shape and look of covers."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import Box
from dashcam_lpd.commands.redaction.cover import cover
from dashcam_lpd.commands.redaction.shapes import Shape, shapes_of
from dashcam_lpd.core import Mark
from dashcam_lpd.core.geometry import tilted_rectangle
from dashcam_lpd.video.canvas import Canvas

SIDE = 400


def mark_at(cx, cy, length, height, degrees, kind="plate"):
    corners = np.array(tilted_rectangle(cx, cy, length, height, math.radians(degrees)))
    box = Box(*corners.min(0), *np.ptp(corners, axis=0))
    return Mark(box, 1.0, "detected", box.outline_of(corners.tolist()), kind)


def opacity(shape):
    picture = np.full((SIDE, SIDE, 3), 224, np.uint8)
    cover(Canvas([picture]), shape, "fill")
    return (224 - picture[..., 0]) / 200


def pixels_of(mark):
    return cv2.fillConvexPoly(np.zeros((SIDE, SIDE), np.uint8), np.int32(np.rint(mark.corners)), 1) > 0


@given(st.floats(0, SIDE), st.floats(0, SIDE), st.floats(12, 300), st.floats(1, 6), st.floats(-90, 90))
def test_all_of_a_plate_is_wholly_hidden_at_any_angle_size_and_place(cx, cy, length, aspect, degrees):
    mark = mark_at(cx, cy, length, length / aspect, degrees)
    assert opacity(shapes_of({0: mark})[0])[pixels_of(mark)].min(initial=1) == 1


@pytest.mark.parametrize("degrees", [-45, 35, 50])
def test_a_tilted_plates_cover_leaves_the_corners_of_its_box_clear(degrees):
    mark = mark_at(200, 200, 160, 32, degrees)
    shape = shapes_of({0: mark})[0]
    assert (opacity(shape)[shape.bounds().slices(SIDE, SIDE)] == 0).mean() > 0.15
    assert math.degrees(shape.angle) % 90 == pytest.approx(degrees % 90)


def test_a_face_gets_an_oval_that_hides_its_box():
    mark = mark_at(200, 200, 100, 130, 0, "face")
    shape = shapes_of({0: mark})[0]
    shown = opacity(shape)
    assert shown[mark.box.grown(0.9, 0.9).slices(SIDE, SIDE)].min() == 1
    assert shown[shape.bounds().slices(SIDE, SIDE)][[0, 0, -1, -1], [0, -1, 0, -1]].max() == 0


@pytest.mark.parametrize("is_oval", [False, True])
def test_a_cover_has_no_hard_edge(is_oval):
    shown = opacity(Shape(200, 200, 200, 120, 0.3, is_oval))
    assert (shown.min(), shown.max()) == (0, 1)
    assert max(np.abs(np.diff(shown, axis=axis)).max() for axis in (0, 1)) < 0.15


@given(st.integers(0, 1000), st.floats(0, 5))
def test_a_jittery_track_gets_a_steady_cover_that_still_hides_each_box(seed, speed):
    noise = np.random.default_rng(seed).normal(0, 2, (30, 5))
    track = {n: mark_at(*(noise[n] + (100 + speed * n, 200, 80, 24, 10))) for n in range(30)}
    shapes = shapes_of(track)
    jolts = np.abs(np.diff([shape[:4] for shape in shapes.values()], 2, axis=0)).mean(0)
    assert (jolts < 0.35 * np.abs(np.diff(noise[:, :4], 2, axis=0)).mean(0)).all()
    assert all(opacity(shapes[n])[pixels_of(track[n])].min() == 1 for n in range(0, 30, 7))


def test_a_fast_plates_cover_takes_in_its_smear_and_little_more():
    track = {n: mark_at(120 + 40 * n, 200, 50, 16, 0) for n in range(5)}
    for n in (0, 4):
        track[n] = track[n]._replace(box=track[n].box.grown(1.8, 2.3), state="extended")
    shapes = shapes_of(track)
    assert 50 + 30 <= shapes[2].length <= 2.4 * 50
    assert all(opacity(shapes[n])[pixels_of(track[n])].min() == 1 for n in track)
