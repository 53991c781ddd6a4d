"""Searching key frames for the plates that are large enough to read."""

from dataclasses import replace
from functools import partial

import cv2

from ..core import Frame
from ..detection.targets import Target
from ..tracking.policy import Policy
from .scanners import Finds
from .tiles import placed

_SHRINKS = ((2560 * 1600, 2), (1600 * 900, 1.5))  # for more pixels than this; a readable plate stays 14 px or more


class SkimScanner:
    """Every frame is scanned. A large one is shrunk first, as its smallest plates could not be read anyway."""

    def __init__(self, target: Target, policy: Policy) -> None:
        self._target, self._least = target, policy.settings.least_new

    def search(self, frame: Frame) -> Finds:
        shrink = next((shrink for pixels, shrink in _SHRINKS if frame.luma.size > pixels), None)
        if not shrink:
            return Finds(self._target.scan(frame, self._least))
        shrunk = partial(cv2.resize, dsize=None, fx=1 / shrink, fy=1 / shrink)
        small = replace(frame, luma=shrunk(frame.luma), bgr=lambda: shrunk(frame.bgr()))
        return Finds([placed(hit, shrink, 0, 0) for hit in self._target.scan(small, self._least)])
