"""Running the stations of a live run, from the main thread."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from ...base.errors import UserError
from ...base.interrupts import uninterrupted
from ...reading.reader import shipped_reader
from ...results.colours import shipped_namer
from .station import Station

POLL_S = 0.05


class LiveRun:
    def __init__(self, stations: Sequence[Station], seconds: float | None) -> None:
        self._stations, self._seconds = stations, seconds or math.inf

    @contextmanager
    def started(self, first_id: int = 1) -> Iterator[None]:
        """At its end, the vehicles in view get their events."""
        ids, running = count(first_id), []
        try:
            with uninterrupted():
                shipped_reader()  # loading these at the first plate would hold up its camera
                if any(station.spotter for station in self._stations):
                    shipped_namer()
                for station in self._stations:
                    station.start(ids, len(self._stations))
                    running.append(station)
            yield
        finally:
            for station in running:
                station.stop()
            for station in running:
                while not station.join(POLL_S):
                    continue
        self._check()

    def goes_on(self) -> bool:
        """Until every source has ended or the time is up. It raises what has stopped a station."""
        has_ended = all(station.join(0) for station in self._stations)
        self._check()
        if all(station.feed.problem and not station.feed.received for station in self._stations):
            raise UserError("none of the sources gives a picture")
        return not has_ended and time.monotonic() < min(s.first_frame_at for s in self._stations) + self._seconds

    def _check(self) -> None:
        if error := next((station.error for station in self._stations if station.error), None):
            raise error
