"""What tracking one clip leaves: small enough to send between machines, and to keep for resuming."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..core import Plate
from ..reading.fusion import Reading
from ..results.portraits import Portrait


class Moment(NamedTuple):
    """A frame's result without its pixels."""

    frame: int
    time_s: float
    plates: tuple[Plate, ...]
    thumbnail: bytes = b""
    """By which the same frame is known in another clip."""


@dataclass
class ClipRecord:
    """Its ids are the clip's own."""

    moments: list[Moment] = field(default_factory=list)
    frames: int = 0
    readings: dict[int, Reading] = field(default_factory=dict)
    portraits: dict[int, Portrait] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
