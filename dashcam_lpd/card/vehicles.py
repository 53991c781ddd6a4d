"""One record for each plate of a run, gathered across its clips."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from ..reading.fusion import Reading
from ..sinks.exports import Row, box_cells, text_cells, time_cell
from ..sinks.portraits import Portrait
from .clips import Clip
from .records import ClipRecord, Moment

_PLACE_COLUMNS = ("source", "frame", "time_s", "captured_at", "captured_at_from")
SUMMARY_COLUMNS = (
    *("track_id", "camera", "duration_s", "frames"),
    *(f"{which}_{column}" for which in ("first", "last", "best") for column in _PLACE_COLUMNS),
    *"xywh",
)


class Place(NamedTuple):
    clip: Clip
    frame: int
    time_s: float

    @property
    def captured_at(self) -> datetime | None:
        started_at = None if self.clip.time_lapse and self.time_s else self.clip.started_at
        return started_at + timedelta(seconds=self.time_s) if started_at else None

    def cells(self, which: str) -> Row:
        when = time_cell(self.captured_at), self.clip.started_at_from if self.captured_at else None
        values = str(self.clip.path), self.frame, round(self.time_s, 4), *when
        return {f"{which}_{column}": value for column, value in zip(_PLACE_COLUMNS, values, strict=True)}


@dataclass
class Vehicle:
    track_id: int
    first: Place
    last: Place
    frames: int = 0
    duration_s: float = 0.0
    best: tuple[Place, Portrait] | None = None
    reading: Reading = field(default_factory=Reading)

    def row(self) -> Row:
        assert self.best
        return {
            "track_id": self.track_id,
            "camera": self.first.clip.camera or None,
            "duration_s": round(self.duration_s, 3),
            "frames": self.frames,
            **self.first.cells("first"),
            **self.last.cells("last"),
            **self.best[0].cells("best"),
            **box_cells(self.best[1].box),
            **text_cells(*self.reading),
        }


class Vehicles:
    """Holds only the vehicles that a later clip may continue."""

    def __init__(self) -> None:
        self._open: dict[int, Vehicle] = {}

    def see(self, clip: Clip, moment: Moment) -> None:
        place = Place(clip, moment.frame, moment.time_s)
        for plate in moment.plates:
            vehicle = self._open.setdefault(plate.track_id, Vehicle(plate.track_id, place, place))
            if vehicle.last.clip is clip:
                vehicle.duration_s += moment.time_s - vehicle.last.time_s
            else:  # the step over a join is one of its own frames long
                vehicle.duration_s += vehicle.duration_s / max(vehicle.frames - 1, 1)
            vehicle.last, vehicle.frames = place, vehicle.frames + 1

    def end_clip(self, clip: Clip, record: ClipRecord, ids: dict[int, int], open_ids: Collection[int]) -> list[Vehicle]:
        """Take the clip's portraits and texts. Returns the vehicles that are now complete."""
        for own_id, track_id in ids.items():
            if vehicle := self._open.get(track_id):
                portrait, reading = record.portraits.get(own_id), record.readings.get(own_id, Reading())
                if portrait and (not vehicle.best or portrait.quality > vehicle.best[1].quality):
                    vehicle.best = Place(clip, portrait.frame, portrait.time_s), portrait
                vehicle.reading = max(vehicle.reading, reading, key=lambda reading: reading.confidence)
        return self.close(keep=open_ids)

    def close(self, keep: Collection[int] = ()) -> list[Vehicle]:
        return [self._open.pop(track_id) for track_id in sorted(self._open) if track_id not in keep]
