"""Where the camera was."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

LONGEST_GAP_S = 5.0
"""Between fixes that are joined by a straight line. A longer one is a lost lock, as in a tunnel."""
_HELD_S = 1.5  # a clip's ends lie up to a second from its first and last fix
_METRES_A_DEGREE = 111_195


def _wrapped(degrees: float) -> float:
    return degrees if abs(degrees) <= 180 else (degrees + 180) % 360 - 180


class Position(NamedTuple):
    latitude: float
    longitude: float
    speed_kmh: float | None = None

    @property
    def is_real(self) -> bool:
        """Cameras write zeros until they have a lock."""
        return abs(self.latitude) <= 90 and abs(self.longitude) <= 180 and bool(self.latitude or self.longitude)

    def towards(self, other: "Position", share: float) -> "Position":
        speed, other_speed = self.speed_kmh, other.speed_kmh
        return Position(
            self.latitude + (other.latitude - self.latitude) * share,
            _wrapped(self.longitude + _wrapped(other.longitude - self.longitude) * share),
            None if speed is None or other_speed is None else speed + (other_speed - speed) * share,
        )

    def metres_to(self, other: "Position") -> float:
        """For places that are near one another."""
        east = _wrapped(other.longitude - self.longitude) * math.cos(math.radians(self.latitude))
        return math.hypot(east, other.latitude - self.latitude) * _METRES_A_DEGREE


class Fix(NamedTuple):
    time_s: float
    position: Position


class Route:
    """One clip's fixes, by seconds from its first frame."""

    def __init__(self, fixes: Iterable[Fix] = ()) -> None:
        self.fixes = sorted((fix for fix in fixes if fix.position.is_real), key=lambda fix: fix.time_s)
        self._times = [fix.time_s for fix in self.fixes]

    def __bool__(self) -> bool:
        return bool(self.fixes)

    def at(self, time_s: float) -> Position | None:
        after = bisect_left(self._times, time_s)
        near = self.fixes[max(after - 1, 0) : after + 1]
        if len(near) == 2 and (gap_s := near[1].time_s - near[0].time_s) <= LONGEST_GAP_S:
            return near[0].position.towards(near[1].position, (time_s - near[0].time_s) / gap_s)
        return next((fix.position for fix in near if abs(fix.time_s - time_s) <= _HELD_S), None)
