"""Which frames get a full scan, and how closely the others are glanced at. This is decided here alone."""

import math
from typing import Protocol

from ..core import Frame
from ..tracking.policy import Policy

_HALVED_UP_TO = 1280 * 720  # pixels; in a larger frame, a plate that passes quickly is near, and so large
_GLANCES_PER_S = 15  # at the least; a real plate is in view for longer than the time between two


class ScanSchedule(Protocol):
    def wants(self, frame: Frame) -> bool:
        """Asked in the frames' order. A frame that is wanted is then scanned."""

    def shrink(self, frame: Frame) -> int | None:
        """For the glance at a frame that is not, if it gets one. It finds plates from about 13 px times this."""


def _interval(policy: Policy, fps: float) -> int:
    return policy.settings.every or max(1, round(fps / policy.scans_per_s))


def _shrink(frame: Frame) -> int:
    return 2 if frame.square_luma.size <= _HALVED_UP_TO else 4


class RegularScans:
    """Every N frames, counted from the last scan, as a live source may drop the one that was due."""

    def __init__(self, policy: Policy, fps: float) -> None:
        self._interval = _interval(policy, fps)
        self._glance_interval = max(1, round(fps) // _GLANCES_PER_S)
        self._last = -math.inf

    def wants(self, frame: Frame) -> bool:
        is_due = frame.index - self._last >= self._interval
        if is_due:
            self._last = frame.index
        return is_due or frame.stands_alone

    def shrink(self, frame: Frame) -> int | None:
        return None if frame.index % self._glance_interval else _shrink(frame)


class OffbeatScans:
    """Halfway between a policy's regular scans, with a glance at every frame between."""

    def __init__(self, policy: Policy, fps: float) -> None:
        self._interval = _interval(policy, fps)

    def wants(self, frame: Frame) -> bool:
        return frame.index % self._interval == self._interval // 2 or frame.stands_alone

    def shrink(self, frame: Frame) -> int:
        return _shrink(frame)
