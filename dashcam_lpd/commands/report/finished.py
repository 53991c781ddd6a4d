"""Reading back the tracks CSV of a finished run, a row at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from ...base.errors import UserError
from ...base.packing import PackedGroups, PackedList
from ...card.vehicles import Vehicles
from ...core import Plate
from ...files.tables import TableRow, read_table
from ...footage.clips import Clip, as_clips
from ...footage.sources import Source
from ...reading.fusion import Reading
from ...results.schema import TRACK_COLUMNS, read_plate, read_reading
from ...results.vehicles import Vehicle


@dataclass
class _Stretch:
    """The rows of one id in one source, in whatever order they come. Its ends are a frame and a time."""

    row: TableRow
    first: tuple[int, float]
    last: tuple[int, float]
    frames: int = 0


class FinishedRun:
    def __init__(self, path: Path) -> None:
        self.has_text = False
        self.readings: dict[int, Reading] = {}
        self._stretches: dict[tuple[str, int], _Stretch] = {}
        self._plates = PackedGroups(tuple[int, Plate])
        sources: dict[str, Source] = {}
        for row in read_table(path, TRACK_COLUMNS):
            if (name := row.text("source")) not in sources:
                sources[name] = _source(row)
            self._add(name, row)
        if not sources:
            raise UserError(f"{path}: the run found no plates, so there is nothing to report")
        self._found = dict(zip(sources, as_clips(list(sources.values())), strict=True))

    def _add(self, name: str, row: TableRow) -> None:
        plate, at = read_plate(row), (row.whole("frame"), row.number("time_s"))
        self._plates.add(name, (at[0], plate))
        stretch = self._stretches.setdefault((name, plate.track_id), _Stretch(row, at, at))
        stretch.first, stretch.last, stretch.frames = min(stretch.first, at), max(stretch.last, at), stretch.frames + 1
        self.has_text |= "text" in row.cells
        if (reading := read_reading(row)).candidates:
            self.readings[plate.track_id] = reading.or_better(self.readings.get(plate.track_id, reading))

    def clips(self) -> Iterator[tuple[Clip, PackedList[tuple[int, Plate]]]]:
        """Each with its plates and their frames."""
        return ((clip, self._plates[name]) for name, clip in self._found.items())

    def last_clips(self) -> dict[int, Clip]:
        """For each id, the last of `clips` that it is in."""
        order = {name: number for number, name in enumerate(self._found)}
        return {
            track_id: self._found[name] for name, track_id in sorted(self._stretches, key=lambda key: order[key[0]])
        }

    def vehicles(self) -> Vehicles:
        """What the rows alone say, with no pictures."""
        vehicles = Vehicles()
        for (name, track_id), stretch in self._stretches.items():
            # A live log's clock starts anew with each run, so is taken for each track.
            clip = _as_recorded(self._found[name], stretch.row)
            first, last = clip.place(*stretch.first), clip.place(*stretch.last)
            reading = self.readings.get(track_id, Reading())
            vehicles.add(Vehicle(track_id, first, last, stretch.frames, last.time_s - first.time_s, reading=reading))
        return vehicles


def _source(row: TableRow) -> Source:
    """A relative source is looked for from here, and then from the CSV's own folder."""
    if not row.text("source"):
        raise row.error("source is empty")
    path = Path(row.text("source"))
    if not path.exists() and (row.path.parent / path).exists():
        path = row.path.parent / path
    return Source(path, Path(path.name))


def _as_recorded(clip: Clip, row: TableRow) -> Clip:
    """The row's own time goes first: it was settled among clips that had no plates, and so have no rows."""
    clip = replace(clip, camera=row.text("camera") or clip.camera)
    origin = row.text("captured_at_from").lower()
    if "captured_at_from" in row.cells and not (row.text("captured_at") or clip.time_lapse):
        return replace(clip, started_at=None, started_at_from="")
    if clip.started_at_from == "name" and origin in ("", "name"):
        return clip
    try:
        # Rows cut their times to the millisecond, which would put a start in the second before its own.
        at = datetime.fromisoformat(row.text("captured_at")) - timedelta(seconds=row.number("time_s") - 0.0011)
    except (ValueError, OverflowError):
        return clip  # a spreadsheet has respelled the date, so the clip itself is asked
    at = at.replace(tzinfo=None)
    agrees = clip.started_at and abs(at - clip.started_at) < timedelta(seconds=1)
    return replace(clip, started_at=at, started_at_from=origin or (clip.started_at_from if agrees else ""))
