"""Running the scans that a schedule wants."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from ..base.threads import yield_to_others
from ..core import Detection, Frame
from ..detection.merging import keep_best
from ..detection.targets import Target
from ..tracking.policy import Policy
from .schedule import ScanSchedule


class HitSource(Protocol):
    def hits(self, frame: Frame) -> list[Detection]:
        """Asked of every frame, in order."""


class InStepScanner:
    """A frame waits for its own scan."""

    def __init__(self, target: Target, policy: Policy, schedule: ScanSchedule) -> None:
        self._target, self._least, self._schedule = target, policy.settings.least_new, schedule
        self.last_hits: list[Detection] = []

    def hits(self, frame: Frame) -> list[Detection]:
        self.last_hits = self._target.scan(frame, self._least) if self._schedule.wants(frame) else []
        return self.last_hits


class BackgroundScanner:
    """A scan can take longer than a live frame lasts, so it runs beside the loop. Its hits come a frame or two late."""

    def __init__(self, target: Target, policy: Policy, schedule: ScanSchedule) -> None:
        self._target, self._least, self._schedule = target, policy.settings.least_new, schedule
        self._pool = ThreadPoolExecutor(1, initializer=yield_to_others)
        self._running: Future[list[Detection]] | None = None

    def hits(self, frame: Frame) -> list[Detection]:
        """A finished scan's hits, found again in this frame."""
        late = []
        if self._running and self._running.done():
            late, self._running = self._running.result(), None
        if not self._running and self._schedule.wants(frame):
            self._running = self._pool.submit(self._target.scan, frame, self._least)
        return keep_best(self._target.inspect(frame, [hit.box for hit in late if hit.confidence >= self._least]))

    def close(self) -> None:
        self._pool.shutdown(wait=False)
