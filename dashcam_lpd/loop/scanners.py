"""Running the scans that a schedule wants."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Protocol

from ..base.threads import yield_to_others
from ..core import Box, Detection, Frame, Image
from ..detection.merging import keep_best
from ..detection.targets import Target
from ..tracking.kcf import Kcf
from ..tracking.policy import Policy
from .band import PlateBand
from .schedule import ScanSchedule


class Finds(NamedTuple):
    hits: Sequence[Detection] = ()
    """Of a full scan."""
    leads: Sequence[Detection] = ()
    """Of a glance. The tracker has them confirmed, as only it knows which are on plates that it has already."""
    has_glanced: bool = False


class FindSource(Protocol):
    def search(self, frame: Frame) -> Finds:
        """Asked of every frame, in order."""


class InStepScanner:
    """A frame waits for its own scan."""

    def __init__(self, target: Target, policy: Policy, schedule: ScanSchedule, faintest: float = 1.0) -> None:
        """Its glances also lead to hits as weak as `faintest`."""
        self._target, self._least, self._schedule = target, policy.settings.least_new, schedule
        self._band, self._faintest = PlateBand(policy), min(faintest, self._least)

    def search(self, frame: Frame) -> Finds:
        if self._schedule.wants(frame):
            hits = self._target.scan(frame, self._least, self._band.rows(frame))
            self._band.learn(frame, (hit.box for hit in hits if hit.confidence >= self._least))
            return Finds(hits)
        shrink = self._schedule.shrink(frame)
        return Finds(leads=self._target.glance(frame, shrink, self._faintest), has_glanced=bool(shrink))


class BackgroundScanner:
    """A scan can take longer than a live frame lasts, so it runs beside the loop. Its hits come a frame or two late."""

    def __init__(self, target: Target, policy: Policy, schedule: ScanSchedule) -> None:
        self._target, self._least, self._schedule = target, policy.settings.least_new, schedule
        self._pool = ThreadPoolExecutor(1, initializer=yield_to_others)
        self._running: tuple[Image, Future[list[Detection]]] | None = None

    def search(self, frame: Frame) -> Finds:
        """A finished scan's hits, found again in this frame, and a glance at it."""
        hits = []
        if self._running and self._running[1].done():
            (scanned, scan), self._running = self._running, None
            hits = [self._again(scanned, hit.box, frame) for hit in scan.result() if hit.confidence >= self._least]
        if not self._running and self._schedule.wants(frame):
            self._running = frame.square_luma, self._pool.submit(self._target.scan, frame, self._least)
        return Finds(keep_best(hits), self._target.glance(frame, self._schedule.shrink(frame), self._least))

    def _again(self, scanned: Image, box: Box, frame: Frame) -> Detection:
        """A plate that is small or quick has left its box by now, so KCF follows it."""
        [hit] = self._target.inspect(frame, [box])
        if hit.confidence < self._least and (moved := Kcf(scanned, box).find(frame.square_luma, box)):
            [hit] = self._target.inspect(frame, [moved])
        return hit

    def close(self) -> None:
        self._pool.shutdown(wait=False)
