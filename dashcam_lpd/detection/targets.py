"""The kinds of thing that the frame loop can follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..core import Box, Detection, Detector, Frame, Glancer, Inspector
from ..vision.preprocess import preprocess
from . import as_inspector


@dataclass(frozen=True)
class Target:
    """A kind of thing, with the detector that finds it. Hits are in the pixels of a frame's `square_luma`."""

    detector: Detector
    min_size: float
    """A smaller hit does not count."""
    min_new_size: float
    """A smaller candidate gets no id."""
    clear_size: float
    """From this size, one frame can show beyond doubt what it is."""
    margins: Callable[[Box], tuple[float, float]]
    """How far across and down a cover must reach beyond a box, for the detector's error."""

    def scan(self, frame: Frame, min_confidence: float = 0.0) -> list[Detection]:
        """Preprocess the whole frame, and search it."""
        return self.detector.detect(preprocess(frame.square_luma, frame.bgr, min_confidence))

    def glance(self, frame: Frame, shrink: int | None, min_confidence: float) -> list[Detection]:
        """Leads to large things, if the detector can give them cheaply."""
        return self._glancer.glance(frame.square_luma, shrink, min_confidence) if self._glancer and shrink else []

    def confirm(self, frame: Frame, leads: Sequence[Detection], min_confidence: float) -> list[Detection]:
        return self._glancer.confirm(frame.square_luma, leads, min_confidence) if self._glancer else []

    def inspect(self, frame: Frame, boxes: Sequence[Box]) -> list[Detection]:
        """Check only these places, which costs far less than a scan."""
        return self._inspector.inspect(frame.square_luma, boxes)

    def padded(self, box: Box, *neighbours: Box) -> Box:
        """The box with its margins, and stretched over its smear towards its places in the neighbouring frames."""
        smear = [box, *(box.towards(other, 0.5) for other in neighbours)]
        lefts, tops, rights, bottoms = zip(*(part.edges for part in smear), strict=True)
        across, down = self.margins(box)
        left, top = min(lefts) - across, min(tops) - down
        return Box(left, top, max(rights) + across - left, max(bottoms) + down - top)

    @cached_property
    def _glancer(self) -> Glancer | None:
        return self.detector if isinstance(self.detector, Glancer) else None

    @cached_property
    def _inspector(self) -> Inspector:
        return as_inspector(self.detector)


def plate_target(detector: Detector) -> Target:
    # Under 14 px, too much of the road looks like a plate.
    return Target(detector, min_size=10, min_new_size=14, clear_size=36, margins=_plate_margins)


def _plate_margins(box: Box) -> tuple[float, float]:
    along, across = 0.15 * box.size + 2, 0.2 * min(box.w, box.h) + 0.06 * box.size + 2
    return (along, across) if box.w >= box.h else (across, along)
