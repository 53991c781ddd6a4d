"""What a detector takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self, runtime_checkable

from .frames import Image
from .geometry import Box, Corners


class _ScoredBox(NamedTuple):
    box: Box
    confidence: float


class Detection(_ScoredBox):
    """A plate seen in one picture, with a confidence from 0 to 1. It unpacks as `box, confidence`."""

    _corners: Corners | None = None

    def __new__(cls, box: Box, confidence: float, corners: Corners | None = None) -> Self:
        detection = super().__new__(cls, box, confidence)
        detection._corners = corners
        return detection

    @property
    def corners(self) -> Corners:
        """Of the tilted rectangle round the plate; the box's own, from a detector that gives no tilt."""
        return self._corners or self.box.corners_at()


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
    rows: range | None = None
    """The caller expects no small plates outside these, which a detector may also use to save work."""


class Detector(Protocol):
    def detect(self, scene: Scene) -> list[Detection]:
        """Every plate in the scene, best first. Faint ones are included, with a low confidence."""


@runtime_checkable
class Inspector(Protocol):
    """A detector that can check given places much more cheaply than it scans a frame."""

    def inspect(self, luma: Image, boxes: Sequence[Box]) -> list[Detection]:
        """For each box, the plate at or near it, with a confidence near 0 if there is none."""


@runtime_checkable
class Glancer(Protocol):
    """A detector that can search for large plates alone, cheaply enough to do so in every frame."""

    def glance(self, luma: Image, shrink: int, min_confidence: float) -> list[Detection]:
        """Leads: places that may hold a plate, from the picture made `shrink` times smaller."""

    def confirm(self, luma: Image, leads: Sequence[Detection], min_confidence: float) -> list[Detection]:
        """The hits that a scan would make of the leads."""


@runtime_checkable
class Studier(Protocol):
    """A detector that can do more for a picture which gets no second chance."""

    def sights(self, scene: Scene) -> list[Detection]:
        """Several of each plate, from looks at several scales, and fainter ones than a scan gives."""
