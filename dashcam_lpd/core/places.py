"""Where in the user's footage something was seen."""

import math
from dataclasses import dataclass
from datetime import datetime

from .routes import Position


@dataclass(frozen=True, slots=True)
class Place:
    source: str
    frame: int
    time_s: float
    camera: str = ""
    captured_at: datetime | None = None
    captured_at_from: str = ""
    """Where that time came from, such as the file's `name`."""
    position: Position | None = None

    def seconds_to(self, later: "Place") -> float:
        """Infinite if there is no telling."""
        if self.source == later.source:
            return later.time_s - self.time_s
        if self.captured_at and later.captured_at:
            return (later.captured_at - self.captured_at).total_seconds()
        return math.inf
