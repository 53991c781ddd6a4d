"""A vehicle as it is listed for people."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ..core import Box
from ..core.places import Place
from ..reading.fusion import Reading
from ..reading.search import Match
from .vehicles import Vehicle

_TIME_NOTES = {
    "name": "time from the file's name",
    "header": "time from the file's header, unchecked",
    "header_start": "time from the file's header, which marks its start",
    "header_end": "time from the file's header, which marks its end",
    "neighbours": "time worked out from neighbouring clips",
    "corrected": "time from the camera's clock, corrected by the user",
    "computer": "time from the computer's clock",
}


def time_note(place: Place) -> str:
    """Where `captured_at` came from, in words."""
    return _TIME_NOTES.get(place.captured_at_from, "")


def in_clip(time_s: float) -> str:
    minutes, tenths = divmod(round(time_s * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


@dataclass(frozen=True)
class Sighting:
    track_id: int
    reading: Reading
    first: Place
    last: Place
    duration_s: float
    best: Place | None = None
    box: Box | None = None
    """The plate at `best`, as shares of the picture."""
    is_corrected: bool = False
    colour: str = ""

    @classmethod
    def of(cls, vehicle: Vehicle) -> "Sighting":
        box = None
        if portrait := vehicle.portrait:
            box = portrait.box.scaled(1 / portrait.frame_size[0], 1 / portrait.frame_size[1])
        span = vehicle.first, vehicle.last, vehicle.duration_s
        return cls(vehicle.track_id, vehicle.reading, *span, vehicle.best, box, vehicle.is_corrected, vehicle.colour)

    @property
    def place(self) -> Place:
        """Where it is put on a map."""
        return self.best if self.best and self.best.position else self.first

    @property
    def key(self) -> str:
        """Tells it from another run's vehicle of the same id."""
        ends = [(Path(place.source).name, place.frame) for place in (self.first, self.last)]
        return f"{self.track_id}-{hashlib.sha256(ascii(ends).encode()).hexdigest()[:8]}"

    def describe(self, match: Match | None) -> str:
        first = self.first
        when = f"{first.captured_at:%Y-%m-%d %H:%M:%S}" if first.captured_at else ""
        where = f"{first.source} at {in_clip(first.time_s)} for {self.duration_s:.1f} s"
        text = match.text if match else self.reading.best.text
        chance = f"{dict(self.reading.candidates)[text]:4.0%}" if text else "    "
        parts = [f"{text or '(unread)':<10}", chance, f"#{self.track_id}", when, first.camera, where]
        is_certain = match.certain if match else self.reading.text or not text
        parts.append("" if is_certain else "(uncertain)")
        parts.append(time_note(first) and f"({time_note(first)})")
        return "  ".join(filter(None, parts))
