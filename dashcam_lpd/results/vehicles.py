"""All that a run knows of one plate."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..core.places import Place
from ..reading.fusion import Reading
from .courses import Course

if TYPE_CHECKING:
    from .portraits import Portrait


@dataclass
class Vehicle:
    track_id: int
    first: Place
    last: Place
    frames: int = 0
    duration_s: float = 0.0
    best: Place | None = None
    portrait: "Portrait | None" = None
    """Taken at `best`."""
    reading: Reading = field(default_factory=Reading)
    crops: dict[str, str] = field(default_factory=dict)
    """By kind, the files to which the portrait's pictures were written."""
    is_corrected: bool = False
    """Whether the reading is one that the user typed into a table."""
    course: Course | None = None
    """None if it was read back from a table."""

    @property
    def colour(self) -> str:
        return self.portrait.colour if self.portrait else ""
