"""What the frame loop gives."""

from dataclasses import dataclass, field

from ..core import FrameResult, Plate
from ..reading.fusion import Reading


@dataclass(frozen=True)
class TrackStarted:
    time_s: float
    plate: Plate


@dataclass(frozen=True)
class TrackRead:
    """The plate has a text, or another than it had."""

    time_s: float
    plate: Plate


@dataclass(frozen=True)
class TrackEnded:
    """The id will be in no later result. The time and the plate are its last."""

    time_s: float
    plate: Plate
    reading: Reading
    """The final one."""


TrackEvent = TrackStarted | TrackRead | TrackEnded


@dataclass(frozen=True)
class Update:
    """What has become final. Without hindsight, each frame gives one result: its own."""

    results: list[FrameResult] = field(default_factory=list)
    events: list[TrackEvent] = field(default_factory=list)

    @property
    def ended(self) -> list[TrackEnded]:
        return [event for event in self.events if isinstance(event, TrackEnded)]
