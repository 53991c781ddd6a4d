"""A vehicle as a report lists it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..card.vehicles import Vehicle
from ..core import Box

_TIME_NOTES = {
    "name": "time from the file's name",
    "header": "time from the file's header, unchecked",
    "header_start": "time from the file's header, which marks its start",
    "header_end": "time from the file's header, which marks its end",
    "neighbours": "time worked out from neighbouring clips",
    "computer": "time from the computer's clock",
}


@dataclass(frozen=True)
class Sighting:
    track_id: int
    text: str
    text_confidence: float
    camera: str
    source: Path
    time_s: float
    """When it first appears in `source`."""
    captured_at: datetime | None
    duration_s: float
    moment: tuple[Path, float, Box] | None
    """The best frame's clip and time, and the plate's box in it as shares of the picture."""
    captured_at_from: str = ""

    @classmethod
    def of(cls, vehicle: Vehicle) -> "Sighting":
        first, moment = vehicle.first, None
        if vehicle.best:
            place, portrait = vehicle.best
            width, height = portrait.frame_size
            moment = place.clip.path, place.time_s, portrait.box.scaled(1 / width, 1 / height)
        (text, confidence), where = vehicle.reading, (first.clip.camera, first.clip.path, first.time_s)
        origin = first.clip.started_at_from if first.captured_at else ""
        return cls(vehicle.track_id, text, confidence, *where, first.captured_at, vehicle.duration_s, moment, origin)

    @property
    def time_note(self) -> str:
        """Where `captured_at` came from, in words."""
        return _TIME_NOTES.get(self.captured_at_from, "")

    def describe(self) -> str:
        when = f"{self.captured_at:%Y-%m-%d %H:%M:%S}" if self.captured_at else ""
        where = f"{self.source} at {int(self.time_s // 60)}:{self.time_s % 60:04.1f} for {self.duration_s:.1f} s"
        parts = [f"{self.text:<10}", f"{self.text_confidence:4.0%}", f"#{self.track_id}", when, self.camera, where]
        parts.append(self.time_note and f"({self.time_note})")
        return "  ".join(filter(None, parts))
