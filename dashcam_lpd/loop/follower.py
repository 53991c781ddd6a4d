"""One kind of target, followed under one policy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from ..core import Frame
from ..detection.targets import Target
from ..reading.reader import PlateReader
from ..tracking.policy import Policy
from ..tracking.tracker import CarTracker
from .chronicle import Chronicle
from .events import Update
from .scanners import Finds, FindSource, InStepScanner
from .schedule import RegularScans


@dataclass(frozen=True)
class Follower:
    scanner: FindSource
    tracker: CarTracker
    chronicle: Chronicle

    @classmethod
    def of(cls, target: Target, policy: Policy, fps: float, reader: PlateReader | None = None) -> Self:
        """With the usual parts, whose results depend on nothing but the frames."""
        return cls.scanned_by(InStepScanner(target, policy, RegularScans(policy, fps)), target, policy, reader)

    @classmethod
    def scanned_by(
        cls,
        scanner: FindSource,
        target: Target,
        policy: Policy,
        reader: PlateReader | None = None,
        ids: Iterator[int] | None = None,
    ) -> Self:
        chronicle = Chronicle(policy.settings, reader, is_prompt=not policy.hindsight.hold_s)
        return cls(scanner, CarTracker(target, policy, ids), chronicle)

    def track(self, frame: Frame, finds: Finds) -> Update:
        return self.chronicle.add(self.tracker.update(frame, finds.hits, finds.leads))

    def finish(self) -> Update:
        return self.chronicle.finish(self.tracker.finish())
