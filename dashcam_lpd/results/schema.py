"""Every table that we write, and how its rows are read back.

To add a column, add its line here. It goes last, as users' programs may take the others by position.
"""

import math
import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from ..core import Box, Corners, Detection, Guess, Mark, Plate
from ..core.geometry import aspect_of, tilt_degrees, tilted_rectangle
from ..core.places import Place
from ..core.routes import Position
from ..core.spans import WHOLE, Span
from ..files.tables import TableRow
from ..reading.fusion import Reading
from ..reading.text import bare, is_latin
from .columns import Column, Table, columns_of
from .vehicles import Vehicle

_CANDIDATE = re.compile(r"([0-9A-Za-z]+):(0(?:[.,]\d+)?|1(?:[.,]0+)?)")
_is_listed = re.compile(rf"(?:{_CANDIDATE.pattern}(?:\s+|$))*").fullmatch


@dataclass(frozen=True)
class TrackRow:
    place: Place
    plate: Plate


@dataclass(frozen=True)
class DetectionRow:
    source: str
    hit: Detection
    reading: Reading


@dataclass(frozen=True)
class Covered:
    frame: int
    time_s: float
    track_id: int
    mark: Mark


@dataclass(frozen=True)
class BoxRow:
    source: str
    fingerprint: str
    stream: int
    covered: Covered | None
    """None in the one row of a file with nothing to cover, which shows that it was looked at."""
    span: Span = WHOLE
    """The part of the clip that was."""
    has_faces: bool = False
    """Whether it was searched for faces too."""


def _clock(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None


@lru_cache(64)  # a track's rows repeat them
def _listed(candidates: tuple[Guess, ...]) -> str | None:
    return " ".join(f"{text}:{probability:.3f}" for text, probability in candidates) or None


@lru_cache(64)
def _unlisted(cell: str) -> tuple[Guess, ...]:
    return tuple(Guess(text, float(chance)) for text, chance in _CANDIDATE.findall(cell.upper().replace(",", ".")))


BOX = Table[Box](
    Column("x", lambda box: round(box.x, 1)),
    Column("y", lambda box: round(box.y, 1)),
    Column("w", lambda box: round(box.w, 1)),
    Column("h", lambda box: round(box.h, 1)),
)
_TILT = Table[Corners](Column("angle", lambda corners: round(tilt_degrees(corners))))
_FRAME = Table[Place](
    Column("source", lambda place: place.source),
    Column("frame", lambda place: place.frame),
    Column("time_s", lambda place: round(place.time_s, 4)),
)
_CAMERA = Table[Place](Column("camera", lambda place: place.camera or None))
_CLOCK = Table[Place](Column("captured_at", lambda place: _clock(place.captured_at)))
_CLOCK_ORIGIN = Table[Place](Column("captured_at_from", lambda place: place.captured_at_from or None))
MOMENT = Table[Place](*_FRAME, *_CLOCK)
POSITION = Table[Position](
    Column("latitude", lambda position: round(position.latitude, 6)),
    Column("longitude", lambda position: round(position.longitude, 6)),
    Column("speed_kmh", lambda position: position.speed_kmh and round(position.speed_kmh, 1)),
)
_TEXT = Table[Reading](
    Column("text", lambda reading: reading.text or None, "read"),
    Column("text_confidence", lambda reading: round(reading.confidence, 3) if reading.text else None, "read"),
)
_CANDIDATES = Table[Reading](Column("candidates", lambda reading: _listed(reading.candidates), "read"))

TRACKS = Table[TrackRow](
    *columns_of(lambda row: row.place, _FRAME),
    Column("track_id", lambda row: row.plate.track_id),
    *columns_of(lambda row: row.plate.box, BOX),
    Column("confidence", lambda row: round(row.plate.confidence, 3)),
    Column("state", lambda row: row.plate.state),
    *columns_of(lambda row: row.place, _CAMERA),
    *columns_of(lambda row: row.place, _CLOCK),
    *columns_of(lambda row: Reading.on(row.plate), _TEXT),
    *columns_of(lambda row: row.place, _CLOCK_ORIGIN),
    *columns_of(lambda row: Reading.on(row.plate), _CANDIDATES),
    *columns_of(lambda row: row.plate.corners, _TILT),
    *columns_of(lambda row: row.place.position, POSITION),
)
"""Of `track` and `live`."""

SKIMMED_TRACKS = Table[TrackRow](*TRACKS, Column("skim", lambda _: 1))
"""Of `track --skim`. The mark tells what reads it that most frames were not looked at."""

SUMMARY = Table[Vehicle](
    Column("track_id", lambda vehicle: vehicle.track_id),
    *columns_of(lambda vehicle: vehicle.first, _CAMERA),
    Column("duration_s", lambda vehicle: round(vehicle.duration_s, 3)),
    Column("frames", lambda vehicle: vehicle.frames),
    *columns_of(lambda vehicle: vehicle.first, MOMENT, "first_"),
    *columns_of(lambda vehicle: vehicle.last, MOMENT, "last_"),
    *columns_of(lambda vehicle: vehicle.best, MOMENT, "best_"),
    *columns_of(lambda vehicle: vehicle.portrait.box if vehicle.portrait else None, BOX),
    *columns_of(lambda vehicle: vehicle.reading, _TEXT),
    Column("plate_crop", lambda vehicle: vehicle.crops["plate"], "crops"),
    Column("vehicle_crop", lambda vehicle: vehicle.crops["vehicle"], "crops"),
    *columns_of(lambda vehicle: vehicle.first, _CLOCK_ORIGIN, "first_"),
    *columns_of(lambda vehicle: vehicle.last, _CLOCK_ORIGIN, "last_"),
    *columns_of(lambda vehicle: vehicle.best, _CLOCK_ORIGIN, "best_"),
    *columns_of(lambda vehicle: vehicle.reading, _CANDIDATES),
    Column("stacked_crop", lambda vehicle: vehicle.crops["stacked"], "crops"),
    *columns_of(lambda vehicle: vehicle.best.position if vehicle.best else None, POSITION),
    Column("colour", lambda vehicle: vehicle.colour or None),
)
"""Of `track --summary`."""

DETECTIONS = Table[DetectionRow](
    Column("source", lambda row: row.source),
    *columns_of(lambda row: row.hit.box, BOX),
    Column("confidence", lambda row: round(row.hit.confidence, 5)),
    *columns_of(lambda row: row.reading, _TEXT),
    *columns_of(lambda row: row.reading, _CANDIDATES),
    *columns_of(lambda row: row.hit.corners, _TILT),
)
"""Of `detect`."""

_COVERED = Table[Covered](
    Column("frame", lambda covered: covered.frame),
    Column("time_s", lambda covered: round(covered.time_s, 4)),
    Column("track_id", lambda covered: covered.track_id),
    *columns_of(lambda covered: covered.mark.box, BOX),
    Column("confidence", lambda covered: round(covered.mark.confidence, 3)),
    Column("state", lambda covered: covered.mark.state),
)
_FORM = Table[Mark](
    Column("kind", lambda mark: mark.kind),
    *columns_of(lambda mark: mark.corners, _TILT),
    Column("aspect", lambda mark: round(aspect_of(mark.corners), 2)),
)
BOXES = Table[BoxRow](
    Column("source", lambda row: row.source),
    *columns_of(lambda row: row.covered, _COVERED),
    Column("fingerprint", lambda row: row.fingerprint),
    Column("stream", lambda row: row.stream),
    *columns_of(lambda row: row.covered.mark if row.covered else None, _FORM),
    Column("from_s", lambda row: round(row.span.start_s, 4) or None),
    Column("to_s", lambda row: round(row.span.end_s, 4) if row.span.end_s < WHOLE.end_s else None),
    Column("has_faces", lambda row: 1 if row.has_faces else None),
)
"""Of `redact --csv`."""

BOX_COLUMNS = ("source", "frame", "track_id", *BOX.names)
"""The least that a table of boxes in video must have to be read."""
TRACK_COLUMNS = (*BOX_COLUMNS, "time_s")
"""The least that a table of tracks must have."""


def read_mark(row: TableRow) -> Mark:
    """An angle alone does not say how much of the box a plate fills, so the whole box then counts."""
    box, kind = row.box(), row.text("kind").lower() or "plate"
    if kind not in ("plate", "face"):
        raise row.error(f"kind is {row.text('kind')!r:.80}; write plate or face")
    mark = Mark(box, row.number("confidence", 0), row.text("state").lower() or "added", kind=kind)  # type: ignore[arg-type]
    if not (row.text("angle") and (aspect := row.number("aspect", 0)) > 0 and box.area):
        return mark
    corners = tilted_rectangle(box.cx, box.cy, box.size, box.size / aspect, math.radians(row.number("angle")))
    return mark._replace(outline=box.outline_of(corners))


def read_plate(row: TableRow) -> Plate:
    """Without its text, which is the whole track's."""
    is_tracked = row.text("state").lower() == "tracked"
    return Plate(row.whole("track_id"), row.box(), row.number("confidence", 1), "tracked" if is_tracked else "detected")


def read_position(row: TableRow) -> Position | None:
    """Degrees and speeds have no thousands, so a comma in them marks the decimals."""
    if not (row.text("latitude") and row.text("longitude")):
        return None
    plain = replace(row, cells={name: row.text(name).replace(",", ".") for name in POSITION.names})
    speed_kmh = plain.number("speed_kmh") if plain.text("speed_kmh") else None
    position = Position(plain.number("latitude"), plain.number("longitude"), speed_kmh)
    return position if position.is_real else None


def read_text_cell(row: TableRow) -> str:
    if not is_latin(text := row.text("text")):
        raise row.error(f"text is {text!r:.80}; write the plate in Latin letters and digits")
    return bare(text)


def _candidates_cell(row: TableRow) -> str:
    if not _is_listed(cell := row.text("candidates")):
        raise row.error(f"candidates is {cell!r:.80}; write such as AB123:0.8 A8123:0.1")
    return cell


def read_texts(row: TableRow) -> tuple[str, list[str]]:
    """Its text and those of its candidates, in a third of the time that `read_reading` takes."""
    return read_text_cell(row), _candidates_cell(row).upper().replace(":", " ").split()[::2]


def read_reading(row: TableRow) -> Reading:
    """A text that the user has corrected overrules the candidates."""
    text, candidates = read_text_cell(row), _unlisted(_candidates_cell(row))
    if not text:
        return Reading(candidates=candidates)
    confidence = row.number("text_confidence", 1)
    if candidates and candidates[0].text != text:
        return Reading(text, 1.0, (Guess(text, 1.0),))
    return Reading(text, confidence, candidates or (Guess(text, confidence),))
