"""Searching key frames for the plates that are large enough to read."""

from dataclasses import replace

from ..core import Frame
from ..detection.targets import Target
from ..tracking.policy import Policy
from ..vision.preprocess import halved
from .scanners import Finds
from .tiles import placed

_WHOLE_UP_TO = 2560 * 1600  # pixels


class SkimScanner:
    """Every frame is scanned. A very large one is halved first, which leaves a readable plate large enough to find."""

    def __init__(self, target: Target, policy: Policy) -> None:
        self._target, self._least = target, policy.settings.least_new

    def search(self, frame: Frame) -> Finds:
        if frame.luma.size <= _WHOLE_UP_TO:
            return Finds(self._target.scan(frame, self._least))
        half = replace(frame, luma=halved(frame.luma), bgr=lambda: halved(frame.bgr()))
        return Finds([placed(hit, 2, 0, 0) for hit in self._target.scan(half, self._least)])
