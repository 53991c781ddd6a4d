"""The kinds of thing that the frame loop can follow."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..core import Box, Detection, Detector, Frame, Glancer, Image, Inspector, Studier
from ..vision.preprocess import preprocess
from . import as_inspector
from .merging import FAINTEST, keep_best


def _best_sights(luma: Image, sights: list[Detection]) -> list[Detection]:
    return keep_best(sight for sight in sights if sight.confidence >= FAINTEST)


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
    vouches: Callable[[Image, Detection], bool] = lambda luma, hit: False
    """A second opinion on a hit of `clear_size` or more that the detector doubts."""
    settle: Callable[[Image, list[Detection]], list[Detection]] = _best_sights
    """Makes one hit of a still's several sights of each thing."""
    judge: Callable[[Frame, list[Detection]], list[Detection]] | None = None
    """Revises each of the detector's hits by what else the frame shows, such as its colour."""

    @property
    def knows_close_ups(self) -> bool:
        return self.clear_size < math.inf

    def scan(self, frame: Frame, min_confidence: float = 0.0, rows: range | None = None) -> list[Detection]:
        """Preprocess the whole frame, and search it. Small things need be found only in `rows`."""
        return self._judged(frame, self.detector.detect(preprocess(frame.square_luma, frame.bgr, min_confidence, rows)))

    def study(self, frame: Frame) -> list[Detection]:
        """Search a picture that gets no second chance, as thoroughly as the detector can."""
        if not isinstance(self.detector, Studier):
            return self.scan(frame)
        sights = self.detector.sights(preprocess(frame.square_luma, frame.bgr))
        return self.settle(frame.square_luma, self._judged(frame, sights))

    def glance(self, frame: Frame, shrink: int | None, min_confidence: float) -> list[Detection]:
        """Leads to large things, if the detector can give them cheaply."""
        return self._glancer.glance(frame.square_luma, shrink, min_confidence) if self._glancer and shrink else []

    def confirm(self, frame: Frame, leads: Sequence[Detection], min_confidence: float) -> list[Detection]:
        hits = self._glancer.confirm(frame.square_luma, leads, min_confidence) if self._glancer else []
        return self._judged(frame, hits)

    def inspect(self, frame: Frame, boxes: Sequence[Box]) -> list[Detection]:
        """Check only these places, which costs far less than a scan."""
        return self._judged(frame, self._inspector.inspect(frame.square_luma, boxes))

    def _judged(self, frame: Frame, hits: list[Detection]) -> list[Detection]:
        return self.judge(frame, hits) if self.judge else hits

    @cached_property
    def _glancer(self) -> Glancer | None:
        return self.detector if isinstance(self.detector, Glancer) else None

    @cached_property
    def _inspector(self) -> Inspector:
        return as_inspector(self.detector)
