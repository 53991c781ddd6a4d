"""70mai's log: one text file for the whole card, in which each row names its clip."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from ...core.routes import LONGEST_GAP_S, Position, Route
from .timing import NO_LOCK, Stamped, from_start, timed

# The time, the lock, the place, the heading, the speed in cm/s, three accelerations and the clip.
_ROW = re.compile(r"(\d{1,12}),([AV]),(-?\d+\.?\d*),(-?\d+\.?\d*),-?\d+,(\d{1,6}),(?:-?\d+,){3}([^,]+),")
_TIME_IN_NAME = re.compile(r"\d{8}-\d{6}")


def log_key(name: str) -> str:
    """The log names only the front camera's clips. The others have the same time."""
    return found[0] if (found := _TIME_IN_NAME.search(name)) else ""


class CardLog:
    def __init__(self, folder: Path) -> None:
        self._rows: dict[str, list[str]] = defaultdict(list)
        self._stamps: dict[int, str] = {}
        for path in (*folder.glob("GPSData*.txt"), *folder.glob(".GPS/GPSData*.txt")):
            with path.open(encoding="ascii", errors="replace") as file:
                for line in file:
                    if (row := _ROW.match(line)) and (key := log_key(row[6])):
                        self._rows[key].append(row[0])
                        self._stamps[int(row[1])] = key

    def route(self, key: str, length_s: float, started_at: datetime | None) -> Route:
        """The camera's clock can be far from the log's, so a neighbouring clip's rows are the surer guide."""
        if not (records := [_record(row) for row in self._rows.get(key, ())]):
            return Route()
        first, last = int(records[0].stamp_s), int(records[-1].stamp_s)
        steps = range(1, int(LONGEST_GAP_S))
        if any(self._stamps.get(first - step, key) != key for step in steps):
            return from_start(records, first)
        if any(self._stamps.get(last + step, key) != key for step in steps):
            return from_start(records, min(first, last + 1 - length_s))
        return timed(records, length_s, started_at)

    def __contains__(self, key: str) -> bool:
        return key in self._rows


def _record(row: str) -> Stamped:
    stamp, lock, latitude, longitude, _, speed, *_ = row.split(",")
    position = Position(float(latitude), float(longitude), int(speed) * 0.036)
    return Stamped(int(stamp), position if lock == "A" else NO_LOCK)
