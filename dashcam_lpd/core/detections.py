"""What a detector takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from .frames import Image
from .geometry import Box


class Detection(NamedTuple):
    """A plate seen in one picture, with a confidence from 0 to 1."""

    box: Box
    confidence: float


@dataclass(frozen=True)
class Scene:
    """A preprocessed picture, ready for a detector."""

    luma: Image
    equalised: Image
    """The luma after Gaussian blur and histogram equalisation."""
    bgr: Callable[[], Image] | None = None
    """Colour costs a conversion, so it is made only on request. None for a grey picture."""
    min_confidence: float = 0.0
    """The caller has no use for hits below this, which a detector may use to save work."""


class Detector(Protocol):
    def detect(self, scene: Scene) -> list[Detection]:
        """Every plate in the scene, best first. Faint ones are included, with a low confidence."""


@runtime_checkable
class Inspector(Protocol):
    """A detector that can check given places much more cheaply than it scans a frame."""

    def inspect(self, luma: Image, boxes: Sequence[Box]) -> list[Detection]:
        """For each box, the plate at or near it, with a confidence near 0 if there is none."""
