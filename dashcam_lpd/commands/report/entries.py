"""What the page is told of each vehicle."""

import os
from datetime import UTC
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from msgspec import Meta, Struct

from ...core import Box, Guess
from ...core.places import Place
from ...core.routes import Position
from ...files.paths import is_there, real_path
from ...results.schema import POSITION
from ...results.sightings import Sighting, time_note


class Spot(Struct, rename="camel"):
    clip: str
    time: float
    clock: float | None
    """The camera's clock has no zone. The page treats it as UTC throughout, so it is never shifted."""
    time_note: str
    position: Position | None

    @classmethod
    def of(cls, place: Place) -> "Spot":
        clock = place.captured_at.replace(tzinfo=UTC).timestamp() if place.captured_at else None
        name = Path(place.source).name.encode(errors="replace").decode()
        position = place.position and Position(*POSITION.cells(place.position).values())  # type: ignore[arg-type]
        return cls(name, round(place.time_s, 2), clock and round(clock, 2), time_note(place), position)


class Entry(Struct, rename="camel"):
    key: Annotated[str, Meta(pattern=r"^\d+-[0-9a-f]+$")]
    """Its pictures' names begin with this."""
    id: int
    text: str
    candidates: tuple[Guess, ...]
    is_corrected: bool
    colour: str
    camera: str
    duration: float
    first: Spot
    best: Spot | None
    """None if it has no pictures."""
    box: Box | None
    address: str | None = None
    """Of the clip that has `best`."""

    @classmethod
    def of(cls, seen: Sighting, address: str | None = None) -> "Entry":
        return cls(
            key=seen.key,
            id=seen.track_id,
            text=seen.reading.text,
            candidates=seen.reading.candidates,
            is_corrected=seen.is_corrected,
            colour=seen.colour,
            camera=seen.first.camera,
            duration=round(seen.duration_s, 2),
            first=Spot.of(seen.first),
            best=Spot.of(seen.best) if seen.best else None,
            box=Box(*(round(float(share), 4) for share in seen.box)) if seen.box else None,
            address=address,
        )


def clip_address(clip: Path, folder: Path) -> str | None:
    """From a page in `folder`. Only a clip that is kept beside it has one: other paths name private folders."""
    clip, folder = real_path(clip), real_path(folder)
    if folder.parent == folder.parent.parent or not (clip.is_relative_to(folder.parent) and is_there(clip)):
        return None
    return quote(os.fsencode(Path(os.path.relpath(clip, folder)).as_posix()))
