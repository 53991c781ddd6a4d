"""What is in a folder of evidence."""

from dataclasses import dataclass, field

from ...footage.clips import Clip
from ...results.sightings import Sighting
from ...video.excerpts import Cut


@dataclass(frozen=True)
class Excerpt:
    stem: str
    untouched: str | None
    """The name of the excerpt itself. There is none if other plates are covered."""
    parts: list[tuple[Clip, Cut]]

    @property
    def boxed(self) -> str:
        return f"{self.stem}_boxed.mp4"


@dataclass
class Dossier:
    sightings: list[Sighting]
    is_covered: bool
    lost: int = 0
    """Sightings that are left out, as their clips have gone."""
    excerpts: list[Excerpt] = field(default_factory=list)

    @property
    def clearest(self) -> Sighting:
        return max(self.sightings, key=lambda seen: (bool(seen.reading.text), seen.reading.best.probability))

    @property
    def name(self) -> str:
        return self.clearest.reading.text or "an unread plate"


def picture_name(number: int, kind: str) -> str:
    """For the sighting of that number, from 1."""
    return f"sighting_{number}_{kind}.jpg"
