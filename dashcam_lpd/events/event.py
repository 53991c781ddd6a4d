"""What an event says."""

import uuid
from base64 import b64encode
from dataclasses import dataclass
from typing import Any, Literal

from ..results.schema import SUMMARY
from ..results.vehicles import Vehicle
from .watch_file import Watched

CROP_KINDS = ("plate", "vehicle")

_SUMMARY = SUMMARY.given(read=True, crops=False)
_IDS = uuid.UUID("6f1d0b7e-52c3-4a8e-9d47-3be2a90c51f6")


@dataclass(frozen=True)
class Event:
    kind: Literal["vehicle", "match"]
    vehicle: Vehicle
    """As it was at the time."""
    is_standing: bool = False
    watched: Watched | None = None

    @property
    def id(self) -> str:
        """The same for the same sighting, so a recording that is tracked twice gives repeats that can be dropped."""
        vehicle, first = self.vehicle, self.vehicle.first
        start = first.source, first.camera, first.frame, first.captured_at, vehicle.course and vehicle.course.first
        return str(uuid.uuid5(_IDS, ascii((self.kind, *map(str, start), vehicle.reading.text))))

    def fields(self, *, with_pictures: bool = False) -> dict[str, Any]:
        """A row of the summary, and what only an event has. It is ready for JSON."""
        vehicle, course, portrait = self.vehicle, self.vehicle.course, self.vehicle.portrait
        assert course and portrait
        row = _SUMMARY.cells(vehicle)
        pictures = {kind: portrait.pictures[kind] for kind in CROP_KINDS} if with_pictures else {}
        return {
            "event": self.kind,
            "id": self.id,
            "source": vehicle.first.source,
            **{name: row.pop(name) for name in ("camera", "track_id", "text", "text_confidence")},
            "watch": self.watched and self.watched.plate,
            "note": self.watched and (self.watched.note or None),
            "direction": course.direction(portrait.frame_size[0]) or None,
            "standing": self.is_standing,
            **row,
            "candidates": [list(guess) for guess in vehicle.reading.candidates],
            **{f"{kind}_crop": path for kind, path in vehicle.crops.items()},
            **{f"{kind}_jpeg": b64encode(jpeg).decode() for kind, jpeg in pictures.items()},
        }

    def describe(self) -> str:
        note = f" ({self.watched.note})" if self.watched and self.watched.note else ""
        return f"{self.vehicle.reading.text}{note}"
