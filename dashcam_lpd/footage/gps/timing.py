"""Placing fixes in their clip, when all that they have is the time of day."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ...core.routes import Fix, Position, Route

_SLACK_S = 3  # a second at either end of the clip, and one for the clock
_ZONE_STEP_S = 900
NO_LOCK = Position(0, 0)


class Stamped(NamedTuple):
    stamp_s: float
    """From 1970, in UTC or in any zone."""
    position: Position


class Unreadable(Exception):
    """Its text says what a clip's positions lack."""


def stamp_of(moment: datetime) -> float:
    return moment.replace(tzinfo=UTC).timestamp()


def timed(records: Sequence[Stamped], length_s: float, started_at: datetime | None) -> Route:
    """Records that last as long as the clip begin with it. A lock that came late, or was lost, needs the clock."""
    locked = [record.stamp_s for record in records if record.position.is_real]
    if not locked:
        return Route()
    # Before a lock, the receiver may not know the time either.
    middle = locked[len(locked) // 2]
    stamps = [record.stamp_s for record in records if abs(record.stamp_s - middle) <= length_s + _ZONE_STEP_S]
    start_s, missing_s = min(stamps), length_s - (max(stamps) - min(stamps))
    if missing_s > _SLACK_S:
        late_s = (start_s - stamp_of(started_at) + _SLACK_S) % _ZONE_STEP_S - _SLACK_S if started_at else None
        if late_s is None or late_s > missing_s + _SLACK_S:
            raise Unreadable("its GPS had a lock for only a part of it, and its clock does not tell which")
        start_s -= min(max(late_s, 0), missing_s)
    return from_start(records, start_s)


def from_start(records: Sequence[Stamped], start_s: float) -> Route:
    return Route(Fix(stamp_s - start_s, position) for stamp_s, position in records)
