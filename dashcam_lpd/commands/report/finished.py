"""Reading back the tracks CSV of a finished run."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path

from ...base.errors import UserError
from ...card.records import Moment
from ...card.vehicles import Vehicles
from ...core import Plate
from ...files.tables import TableRow, read_table
from ...footage.clips import Clip, as_clips
from ...footage.sources import Source
from ...reading.fusion import Reading
from ...results.schema import TRACK_COLUMNS, read_plate, read_reading
from ...results.vehicles import Vehicle


@dataclass
class FinishedRun:
    clips: list[Clip] = field(default_factory=list)
    plates: dict[Path, dict[int, tuple[Plate, ...]]] = field(default_factory=lambda: defaultdict(dict))
    """By clip and frame."""
    tracks: dict[int, list[tuple[Clip, list[Moment]]]] = field(default_factory=lambda: defaultdict(list))
    """By id, each clip that it is in. A live log's clock starts anew with each run, so is taken for each track."""
    readings: dict[int, Reading] = field(default_factory=dict)
    has_text: bool = False

    def vehicles(self) -> list[Vehicle]:
        """What the rows alone say, with no pictures."""
        vehicles = Vehicles()
        for clip, moments in chain.from_iterable(self.tracks.values()):
            for moment in sorted(moments, key=lambda moment: moment.frame):
                vehicles.see(clip.place(moment.frame, moment.time_s), moment.plates)
        return [replace(seen, reading=self.readings.get(seen.track_id, Reading())) for seen in vehicles.close()]


def read_run(path: Path) -> FinishedRun:
    run, sources = FinishedRun(), {}
    parts: dict[tuple[str, int], tuple[TableRow, list[Moment]]] = {}
    for row in read_table(path, TRACK_COLUMNS):
        name, index, track_id = row.text("source"), row.whole("frame"), row.whole("track_id")
        if not name:
            raise row.error("source is empty")
        if name not in sources:
            sources[name] = _source(row)
        clip = sources[name].path
        plate = read_plate(row)
        run.plates[clip][index] = (*run.plates[clip].get(index, ()), plate)
        parts.setdefault((name, track_id), (row, []))[1].append(Moment(index, row.number("time_s"), (plate,)))
        run.has_text |= "text" in row.cells
        if (reading := read_reading(row)).candidates:
            run.readings[track_id] = reading.or_better(run.readings.get(track_id, reading))
    if not sources:
        raise UserError(f"{path}: the run found no plates, so there is nothing to report")
    found, clips = dict(zip(sources, as_clips(list(sources.values())), strict=True)), dict[str, Clip]()
    for (name, track_id), (row, moments) in parts.items():
        recorded = _as_recorded(found[name], row)
        clips.setdefault(name, recorded)
        run.tracks[track_id].append((recorded, moments))
    run.clips = list(clips.values())
    return run


def _source(row: TableRow) -> Source:
    """A relative source is looked for from here, and then from the CSV's own folder."""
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
