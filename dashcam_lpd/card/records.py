"""What tracking one clip leaves: small enough to send between machines, and to keep for resuming."""

import base64
from dataclasses import astuple, dataclass, field
from typing import Any, NamedTuple

from ..core import Box, FrameResult, Guess, Plate
from ..reading.fusion import Reading
from ..results.portraits import Portrait


class Moment(NamedTuple):
    """A frame's result without its pixels."""

    frame: int
    time_s: float
    plates: tuple[Plate, ...]
    thumbnail: bytes = b""
    """By which the same frame is known in another clip."""
    result: FrameResult | None = None
    """The pixels too, while the clip is being tracked in this process."""


@dataclass
class ClipRecord:
    moments: list[Moment] = field(default_factory=list)
    frames: int = 0
    readings: dict[int, Reading] = field(default_factory=dict)
    portraits: dict[int, Portrait] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    error: str = ""

    def to_json(self) -> dict[str, Any]:
        return {
            "moments": [
                [m.frame, m.time_s, [[p.track_id, p.box, p.confidence, p.state] for p in m.plates], _text(m.thumbnail)]
                for m in self.moments
            ],
            "frames": self.frames,
            "readings": [(track_id, astuple(reading)) for track_id, reading in self.readings.items()],
            "portraits": [
                [track_id, *astuple(portrait)[:-1], {kind: _text(jpeg) for kind, jpeg in portrait.pictures.items()}]
                for track_id, portrait in self.portraits.items()
            ],
            "notes": self.notes,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "ClipRecord":
        moments = [
            Moment(frame, time_s, tuple(Plate(i, Box(*box), *rest) for i, box, *rest in plates), _data(thumbnail))
            for frame, time_s, plates, thumbnail in stored["moments"]
        ]
        portraits = {
            i: Portrait(frame, time_s, Box(*box), (w, h), quality, {kind: _data(text) for kind, text in jpegs.items()})
            for i, frame, time_s, box, (w, h), quality, jpegs in stored["portraits"]
        }
        readings = {
            track_id: Reading(text, confidence, tuple(Guess(*guess) for guess in guesses))
            for track_id, (text, confidence, guesses) in stored["readings"]
        }
        return cls(moments, stored["frames"], readings, portraits, stored["notes"])


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _data(text: str) -> bytes:
    return base64.b64decode(text)
