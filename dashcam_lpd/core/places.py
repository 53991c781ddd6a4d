"""Where in the user's footage something was seen."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Place:
    source: str
    frame: int
    time_s: float
    camera: str = ""
    captured_at: datetime | None = None
    captured_at_from: str = ""
    """Where that time came from, such as the file's `name`."""
