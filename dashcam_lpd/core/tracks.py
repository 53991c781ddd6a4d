"""What tracking gives."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from .detections import Detection
from .frames import Frame
from .geometry import LEVEL, Box, Corners

PlateState = Literal["detected", "tracked"]
Kind = Literal["plate", "face"]


class Mark(NamedTuple):
    """Where a track is in one frame."""

    box: Box
    confidence: float
    state: str
    """How that is known, such as `detected`, `tracked` or `interpolated`."""
    outline: Corners = LEVEL
    kind: Kind = "plate"

    @property
    def corners(self) -> Corners:
        return self.box.corners_at(self.outline)


class Guess(NamedTuple):
    """A text that a plate may have."""

    text: str
    probability: float


@dataclass(frozen=True)
class Plate:
    """A known car's plate in one frame."""

    track_id: int
    box: Box
    confidence: float
    state: PlateState
    text: str = ""
    text_confidence: float = 0.0
    candidates: tuple[Guess, ...] = ()
    outline: Corners = LEVEL

    @property
    def corners(self) -> Corners:
        """Of the tilted rectangle round the plate, which may reach beyond the picture."""
        return self.box.corners_at(self.outline)


@dataclass(frozen=True)
class FrameResult:
    frame: Frame
    plates: tuple[Plate, ...]
    candidates: tuple[Detection, ...] = ()
    """Hits that had not earned an id."""
    ended: tuple[Plate, ...] = ()
    """From the Python API: the last plate of each track that is now over, with its final reading."""


class Sink(Protocol):
    def write(self, result: FrameResult) -> None: ...
