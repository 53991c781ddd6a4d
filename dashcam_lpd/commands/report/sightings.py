"""A vehicle as a report lists it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ...core import Box
from ...reading.fusion import Reading
from ...reading.search import Match
from ...results.vehicles import Vehicle

_TIME_NOTES = {
    "name": "time from the file's name",
    "header": "time from the file's header, unchecked",
    "header_start": "time from the file's header, which marks its start",
    "header_end": "time from the file's header, which marks its end",
    "neighbours": "time worked out from neighbouring clips",
    "corrected": "time from the camera's clock, corrected by the user",
    "computer": "time from the computer's clock",
}


@dataclass(frozen=True)
class Sighting:
    track_id: int
    reading: Reading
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
        if vehicle.best and vehicle.portrait:
            width, height = vehicle.portrait.frame_size
            moment = Path(vehicle.best.source), vehicle.best.time_s, vehicle.portrait.box.scaled(1 / width, 1 / height)
        return cls(
            track_id=vehicle.track_id,
            reading=vehicle.reading,
            camera=first.camera,
            source=Path(first.source),
            time_s=first.time_s,
            captured_at=first.captured_at,
            duration_s=vehicle.duration_s,
            moment=moment,
            captured_at_from=first.captured_at_from,
        )

    @property
    def time_note(self) -> str:
        """Where `captured_at` came from, in words."""
        return _TIME_NOTES.get(self.captured_at_from, "")

    def describe(self, match: Match) -> str:
        when = f"{self.captured_at:%Y-%m-%d %H:%M:%S}" if self.captured_at else ""
        where = f"{self.source} at {int(self.time_s // 60)}:{self.time_s % 60:04.1f} for {self.duration_s:.1f} s"
        probability = dict(self.reading.candidates)[match.text]
        parts = [f"{match.text:<10}", f"{probability:4.0%}", f"#{self.track_id}", when, self.camera, where]
        parts.append("" if match.certain else "(uncertain)")
        parts.append(self.time_note and f"({self.time_note})")
        return "  ".join(filter(None, parts))
