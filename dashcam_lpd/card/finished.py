"""Reading back the tracks CSV of a finished run, a row at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..base.errors import UserError
from ..base.packing import PackedGroups, PackedList
from ..core import Plate
from ..files.tables import Lines, TableRow, read_table
from ..footage.clips import Clip, as_clips
from ..footage.selection import Selection
from ..footage.sources import Source
from ..reading.fusion import Reading
from ..results.corrections import TrackText
from ..results.schema import TRACK_COLUMNS, read_plate
from ..results.vehicles import Vehicle
from .stretches import STRETCH_S, End, Leg, Stretch, linked
from .vehicles import Vehicles


class TimedPlate(NamedTuple):
    frame: int
    time_s: float
    plate: Plate


def named_table(inputs: Sequence[Path], selection: Selection) -> Path | None:
    """The CSV of a finished run, if that is what a command was given in place of recordings."""
    if lines := [path for path in inputs if path.suffix.lower() == ".jsonl"]:
        raise UserError(f"{lines[0]}: JSON Lines is not read back; name the recordings, or a run's CSV")
    has_table = any(path.suffix.lower() in (".csv", ".tsv") for path in inputs)
    if has_table and len(inputs) > 1:
        raise UserError("name either recordings or the CSV of one finished run")
    if has_table and selection:
        raise UserError("--from, --to and --clock-offset are for recordings; give them to the run that writes the CSV")
    return inputs[0] if has_table else None


class FinishedRun:
    def __init__(self, path: Path, lines: Iterable[Lines] | None = None) -> None:
        """`lines` is as for `read_table`."""
        self.has_text = self.is_skim = False
        self.notes: list[str] = []
        self.texts: dict[int, TrackText] = defaultdict(TrackText)
        self._rows = PackedGroups(TimedPlate)
        self._stretches: dict[tuple[str, int, int], Stretch] = {}
        self._ids: dict[tuple[str, int, int], int] = {}
        self._legs: dict[int, list[Leg]] = {}
        sources: dict[str, Source] = {}
        for row in read_table(path, TRACK_COLUMNS, lines):
            if (name := row.text("source")) not in sources:
                sources[name] = _source(row)
            self._add(name, row)
        if not sources:
            raise UserError(f"{path}: the run found no plates, so there is nothing to report")
        self._found = dict(zip(sources, as_clips(list(sources.values())), strict=True))
        self._link(path)

    def _add(self, name: str, row: TableRow) -> None:
        plate, frame, time_s = read_plate(row), row.whole("frame"), row.number("time_s")
        self._rows.add(name, TimedPlate(frame, time_s, plate))
        end, key = End(frame, time_s, plate.box, row), _key(name, time_s, plate)
        if key not in self._stretches:
            self._stretches[key] = Stretch(end, end)
        self._stretches[key].see(end)
        self.has_text |= "text" in row.cells
        self.is_skim |= row.flag("skim", False)

    def _link(self, path: Path) -> None:
        by_id, recorded = defaultdict(list), {}
        keys = {id(stretch): key for key, stretch in self._stretches.items()}
        for (name, track_id, _), stretch in self._stretches.items():
            by_id[track_id].append(leg := Leg.of(stretch, self._found[name]))
            recorded[name] = leg.clip
        self._found |= recorded
        last_id = max(by_id)
        for track_id, legs in sorted(by_id.items()):
            self._legs[track_id], *others = linked(legs)
            for other in others:
                last_id += 1
                self._legs[last_id] = other
        for track_id, legs in self._legs.items():
            for leg in legs:
                self._ids[keys[id(leg.stretch)]] = track_id
                self.texts[track_id].add(leg.stretch.text)
        if last_id > max(by_id):
            self.notes.append(
                f"{path}: different plates share an id, as when runs are joined; "
                f"the later ones are numbered from {max(by_id) + 1}"
            )

    @property
    def clips(self) -> list[Clip]:
        return list(self._found.values())

    def rows(self, ids: Collection[int] | None = None) -> Iterator[tuple[Clip, PackedList[TimedPlate]]]:
        """Each clip that has one of these vehicles, or any, with their rows."""
        names = {name for (name, _, _), track_id in self._ids.items() if ids is None or track_id in ids}
        renumbered = {name for (name, own, _), track_id in self._ids.items() if own != track_id}
        for name in filter(names.__contains__, self._found):
            rows = self._rows
            if ids is not None or name in renumbered:
                rows = PackedGroups(TimedPlate)
                for frame, time_s, plate in self._rows[name]:
                    track_id = self._ids[_key(name, time_s, plate)]
                    if ids is None or track_id in ids:
                        rows.add(name, TimedPlate(frame, time_s, replace(plate, track_id=track_id)))
            yield self._found[name], rows[name]

    def clips_of(self, track_id: int) -> list[Clip]:
        return list({leg.clip.path: leg.clip for leg in self._legs[track_id]}.values())

    def vehicles(self, ids: Collection[int] | None = None) -> Vehicles:
        """What the rows alone say, with no pictures."""
        vehicles = Vehicles()
        for track_id in self._legs if ids is None else ids:
            text = self.texts[track_id]
            reading, is_corrected = text.reading() or Reading(), text.correction() is not None
            for stretch, _, first, last in self._legs[track_id]:
                part = Vehicle(track_id, first, last, stretch.frames, last.time_s - first.time_s)
                vehicles.add(replace(part, reading=reading, is_corrected=is_corrected))
        return vehicles


def _key(name: str, time_s: float, plate: Plate) -> tuple[str, int, int]:
    return name, plate.track_id, int(time_s // STRETCH_S)


def _source(row: TableRow) -> Source:
    """A relative source is looked for from here, and then from the CSV's own folder."""
    if not row.text("source"):
        raise row.error("source is empty")
    path = Path(row.text("source"))
    if not path.exists() and (row.path.parent / path).exists():
        path = row.path.parent / path
    return Source(path, Path(path.name))
