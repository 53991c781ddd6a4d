"""Which frames get a full scan. This is decided here alone, ahead of the tracker."""

import math
from typing import Protocol

from ..core import Frame
from ..tracking.policy import Policy


class ScanSchedule(Protocol):
    def wants(self, frame: Frame) -> bool:
        """Asked in the frames' order. A frame that is wanted is then scanned."""


def _interval(policy: Policy, fps: float) -> int:
    return policy.settings.every or max(1, round(fps / policy.scans_per_s))


class RegularScans:
    """Every N frames, counted from the last scan, as a live source may drop the one that was due."""

    def __init__(self, policy: Policy, fps: float) -> None:
        self._interval = _interval(policy, fps)
        self._last = -math.inf

    def wants(self, frame: Frame) -> bool:
        is_due = frame.index - self._last >= self._interval
        if is_due:
            self._last = frame.index
        return is_due


class OffbeatScans:
    """Halfway between a policy's regular scans; and a scene's first frame, which may be its only one."""

    def __init__(self, policy: Policy, fps: float) -> None:
        self._interval = _interval(policy, fps)

    def wants(self, frame: Frame) -> bool:
        return frame.index % self._interval == self._interval // 2 or frame.index == 0 or frame.after_cut
