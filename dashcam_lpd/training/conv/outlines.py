"""Finding the corners of a plate inside its labelled box, as data sets give only the box."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core import Box, Image
from ...vision.preprocess import resample

Quad = NDArray[np.float64]
"""Four points: the top left of the plate as it is read, and on clockwise."""

_MIN_SIZE = 24  # smaller plates show too little, and are taken to be level
_SIDE = 64
_SLOPES = np.tan(np.radians(np.arange(-40, 41, 2)))


def box_corners(box: Box) -> Quad:
    return np.array(box.corners_at(), np.float64)


def bounds(corners: Quad) -> Box:
    (left, top), (right, bottom) = corners.min(0).tolist(), corners.max(0).tolist()
    return Box(left, top, right - left, bottom - top)


def plate_corners(luma: Image, box: Box) -> Quad:
    """The parallelogram that fills the box, with its sides along the plate's rows and strokes."""
    if box.size < _MIN_SIZE:
        return box_corners(box)
    region = box.grown(1.06, 1.06)
    scale = _SIDE / region.size
    crop = resample(luma, region, (max(4, round(region.w * scale)), max(4, round(region.h * scale))))
    # A slope that left the plate under a seventh of its length high would be some other line's.
    slope = _steepness(crop, min(box.h / box.w - 1 / 7, 0.8 * box.h / box.w))
    slant = _steepness(crop.T, 0.5 * box.w / box.h)
    across, down = np.linalg.solve([[1, abs(slant)], [abs(slope), 1]], [box.w, box.h])
    if across < 0.4 * box.w or down < 0.2 * box.h:
        return box_corners(box)
    sides = np.array([[across, across * slope], [down * slant, down]])
    return np.asarray((box.cx, box.cy) + box_corners(Box(-0.5, -0.5, 1, 1)) @ sides)


def _steepness(crop: Image, most: float) -> float:
    """The slope of the near-horizontal lines along which edges add up best."""
    height, width = crop.shape
    edges = cv2.Sobel(np.ascontiguousarray(crop), cv2.CV_32F, 0, 1)
    edges = cv2.GaussianBlur(np.sign(edges) * np.sqrt(np.abs(edges)), (1, 3), 0)  # so no one strong edge decides

    def alignment(slope: float) -> float:
        shear = np.array([[1, 0, 0], [-slope, 1, width * (1 + slope) / 2]])
        return float(np.square(cv2.warpAffine(edges, shear, (width, height + width)).sum(1)).sum())

    return max((slope for slope in _SLOPES.tolist() if abs(slope) <= max(most, 1e-9)), key=alignment)


def tilt_of(corners: Quad) -> tuple[float, float, float]:
    """The angle of the plate's rows, and the length and height of the rectangle at that angle that holds it."""
    x, y = (corners[1] - corners[0]).tolist()
    angle = math.atan2(y, x)
    cos, sin = math.cos(angle), math.sin(angle)
    level = bounds(corners @ np.array([[cos, -sin], [sin, cos]]))
    return angle, level.w, level.h
