"""What the frame loop gives."""

from dataclasses import dataclass, field
from typing import Literal

from ..core import FrameResult, Plate
from ..reading.fusion import Reading


@dataclass(frozen=True)
class TrackEvent:
    kind: Literal["started", "read", "ended"]
    """A track is read whenever it gets another text. Once it has ended, its id will be in no later result."""
    time_s: float
    plate: Plate
    reading: Reading = field(default_factory=Reading)
    """At the end, the final one. The time and the plate are then the track's last."""


@dataclass(frozen=True)
class Update:
    """What has become final. Without hindsight, each frame gives one result: its own."""

    results: list[FrameResult] = field(default_factory=list)
    events: list[TrackEvent] = field(default_factory=list)

    @property
    def ended(self) -> list[TrackEvent]:
        return [event for event in self.events if event.kind == "ended"]
