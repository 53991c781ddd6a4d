"""OpenCV's KCF tracker, run on a small patch in which the plate always has the same size.

KCF never changes its target's size, and its cost grows with that size. Resampling solves both, and lets the patch move
with the car's velocity, so that KCF has only the surprise to find.
"""

import math

import cv2

from ..core import Box, Image
from ..vision.preprocess import resample

_PLATE_SIZE = 14
_TARGET = (24, 18)  # a tight target slips along the characters; this one takes in some of the car
_PATCH = (72, 60)
_MAX_WANDER = 9
_MAX_JUMP = 16


def _parameters() -> "cv2.TrackerKCF.Params":
    parameters = cv2.TrackerKCF.Params()
    # The only combination with which OpenCV's KCF takes grey pictures.
    parameters.desc_pca = parameters.desc_npca = cv2.TRACKER_KCF_GRAY
    parameters.compressed_size = 1
    parameters.detect_thresh = 0.3
    return parameters


_PARAMETERS = _parameters()
_HOME = ((_PATCH[0] - _TARGET[0]) // 2, (_PATCH[1] - _TARGET[1]) // 2)


class Kcf:
    def __init__(self, luma: Image, box: Box) -> None:
        self._corner = _HOME
        self._tracker = cv2.TrackerKCF.create(_PARAMETERS)
        patch = self._patch(luma, box)
        self._tracker.init(patch, (*_HOME, *_TARGET))
        self._tracker.update(patch)  # it learns its target on the first update

    @property
    def is_spent(self) -> bool:
        """Whether the target has wandered so far that its surroundings would leave the patch."""
        return math.dist(self._corner, _HOME) > _MAX_WANDER

    def find(self, luma: Image, expected: Box) -> Box | None:
        """Where the plate is, given where it should be. None is failure, after which this tracker is of no use."""
        found, (x, y, _, _) = self._tracker.update(self._patch(luma, expected))
        dx, dy = x - self._corner[0], y - self._corner[1]
        if not found or math.hypot(dx, dy) > _MAX_JUMP:
            return None
        self._corner = x, y
        return expected.moved(dx * expected.size / _PLATE_SIZE, dy * expected.size / _PLATE_SIZE)

    def _patch(self, luma: Image, box: Box) -> Image:
        """The patch in which `box` lies where KCF last saw its target, at a fixed contrast."""
        scale = box.size / _PLATE_SIZE
        left, top = self._corner[0] + _TARGET[0] / 2, self._corner[1] + _TARGET[1] / 2
        region = Box(box.cx - left * scale, box.cy - top * scale, _PATCH[0] * scale, _PATCH[1] * scale)
        patch = resample(luma, region, _PATCH)
        x, y = self._corner
        mean, spread = cv2.meanStdDev(patch[y : y + _TARGET[1], x : x + _TARGET[0]])
        gain = 50 / (spread[0, 0] + 3)
        return cv2.addWeighted(patch, gain, patch, 0, 128 - gain * mean[0, 0])
