"""The shape of each cover: a turned rectangle or an oval, with room for error, that changes smoothly."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core import Box, Corners, Mark
from ...core.geometry import aspect_of, tilt_degrees, tilted_rectangle

_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
_SMEAR = 0.4  # of the way to its places in the neighbouring frames
_FADE = 0.24  # of the shorter side


class Shape(NamedTuple):
    """All that lies in it is hidden. Its cover fades out beyond it."""

    cx: float
    cy: float
    length: float
    height: float
    angle: float = 0.0
    """Of its length, in radians, clockwise."""
    is_oval: bool = False

    @property
    def fade(self) -> float:
        """How wide the rim is."""
        return _FADE * min(self.length, self.height) * (0.6 if self.is_oval else 1)

    def bounds(self, rim: float = 0.0) -> Box:
        cos, sin = abs(math.cos(self.angle)), abs(math.sin(self.angle))
        spans = (self.length * cos, self.height * sin), (self.length * sin, self.height * cos)
        w, h = (math.hypot(*span) if self.is_oval else sum(span) for span in spans)
        return Box.around(self.cx, self.cy, w + 2 * rim, h + 2 * rim)


def shapes_of(track: Mapping[int, Mark]) -> dict[int, Shape]:
    """For a track with no gaps. Smoothing only ever adds to what a frame's own mark needs."""
    frames, marks = zip(*sorted(track.items()), strict=True)
    tilts = [(math.radians(tilt_degrees(mark.corners)), aspect_of(mark.corners)) for mark in marks]
    corners = np.array([_inscribed(mark.box, *tilt) for mark, tilt in zip(marks, tilts, strict=True)]) @ [1, 1j]
    centres = _smoothed(corners.mean(1))
    # A rectangle is the same after a quarter turn.
    angles = np.unwrap(np.angle(_smoothed(_smoothed(np.exp(4j * np.array(tilts)[:, 0]))))) / 4
    near, own = np.pad(corners, ((1, 1), (0, 0)), "edge"), _reach(corners, centres, angles)
    smeared = np.hstack([corners + _SMEAR * (other - corners) for other in (near[:-2], corners, near[2:])])
    is_oval = marks[0].kind == "face"
    margins = (_face_margins if is_oval else _plate_margins)(_reach(corners, corners.mean(1), angles))
    needed = own + np.hypot(
        _reach(smeared, centres, angles) - own, margins
    )  # the two are seldom at their worst at once
    # A guess beyond a track's end is made large, and must not swell the covers before it.
    steady = _steadied(needed * [[mark.state != "extended"] for mark in marks])
    rows = np.column_stack([centres.real, centres.imag, 2 * np.maximum(steady, needed), angles]).tolist()
    return {frame: Shape(*row[:5], is_oval) for frame, row in zip(frames, rows, strict=True)}  # type: ignore[call-arg]


def _inscribed(box: Box, angle: float, aspect: float) -> Corners:
    """The rectangle at this angle that touches the box's sides, so that a box which is edited takes its cover along."""
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    both = (box.w + box.h) / (cos + sin)
    # The length less the height, by least squares. Near 45° the box says nothing of it, and the aspect decides.
    weight, expected = 0.15 * (2 * cos * sin) ** 2, both * (aspect - 1) / (aspect + 1)
    gap = ((box.w - box.h) * (cos - sin) + weight * expected) / ((cos - sin) ** 2 + weight)
    length, height, most = (both + gap) / 2, (both - gap) / 2, min(box.w, box.h)
    # An angle that is too steep for the box would leave a sliver.
    sides = max(length, min(height * aspect, most)), max(height, min(length / aspect, most))
    return tilted_rectangle(box.cx, box.cy, *sides, angle)


def _smoothed(points: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """Steady motion is kept as it is, right to the ends."""
    return np.convolve(np.pad(points, 2, "reflect", reflect_type="odd"), _SMOOTHING, "valid")


def _steadied(halves: NDArray[np.float64]) -> NDArray[np.float64]:
    """Smooth, and nowhere less."""
    widest = np.pad(cv2.dilate(halves, np.ones((len(_SMOOTHING), 1), np.uint8)), ((2, 2), (0, 0)), "edge")
    return np.column_stack([np.convolve(side, _SMOOTHING, "valid") for side in widest.T])


def _reach(
    points: NDArray[np.complex128], centres: NDArray[np.complex128], angles: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each frame, how far its points lie from the centre, along the angle and across it."""
    turned = (points - centres[:, None]) * np.exp(-1j * angles)[:, None]
    return np.column_stack([np.abs(turned.real).max(1), np.abs(turned.imag).max(1)])


def _plate_margins(halves: NDArray[np.float64]) -> NDArray[np.float64]:
    """For the detector's error, which is worst along the plate: it may box only some of the characters."""
    size = 2 * halves.max(1, keepdims=True)
    return np.asarray(np.where(2 * halves == size, 0.28 * size, 0.4 * halves + 0.06 * size) + 2)


def _face_margins(halves: NDArray[np.float64]) -> NDArray[np.float64]:
    """An oval needs these to take in the jaw, brow and ears."""
    return np.asarray(0.25 * halves + 2)
