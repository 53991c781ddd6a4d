"""What a look at one clip gives the list. It is kept as resume state, so reopening a card carries on."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from ...base.errors import UserError
from ...base.packing import pack, unpack
from ...batch.resume import ResumeStore
from ...batch.tasks import Task
from ...card.analysis import ClipAnalysis
from ...card.destination import Destination
from ...card.finished import TimedPlate
from ...card.journal import Journal
from ...card.records import ClipRecord
from ...commands.report.entries import Entry
from ...commands.report.page import thinned
from ...files.writing import whole_file
from ...footage.clips import Clip
from ...results.exports import Export
from ...results.maps import Journey
from ...results.schema import TrackRow
from ...results.sightings import Sighting
from ...results.vehicles import Vehicle

PICTURES = ("plate", "vehicle", "stacked")


@dataclass
class Haul:
    """The part that is held in memory. Ids are the clip's own."""

    name: str
    """That of its files."""
    fingerprint: str
    entries: list[Entry]
    route: list[list[tuple[float, float]]]
    frames: int
    notes: list[str]


@dataclass
class Exhibits:
    """The bulky part, which stays on disk."""

    pictures: dict[int, dict[str, bytes]] = field(default_factory=dict)
    sizes: dict[int, tuple[int, int]] = field(default_factory=dict)
    """Of the frames that each plate is in."""
    packed_rows: bytes = b""

    @property
    def rows(self) -> list[TimedPlate]:
        return [row for row in unpack(self.packed_rows, list[TimedPlate]) if row.plate.track_id in self.sizes]


class _Net(Destination):
    def __init__(self) -> None:
        self.entries, self.rows, self.exhibits = list[Entry](), list[TimedPlate](), Exhibits()

    def rows_of(self, clip: Clip) -> AbstractContextManager[Export[TrackRow]]:
        return nullcontext(self)

    def write(self, rows: Iterable[TrackRow]) -> None:
        self.rows += [TimedPlate(row.place.frame, row.place.time_s, row.plate) for row in rows]

    def add_vehicle(self, vehicle: Vehicle) -> None:
        assert vehicle.portrait
        self.entries.append(Entry.of(Sighting.of(vehicle)))
        self.exhibits.pictures[vehicle.track_id] = vehicle.portrait.pictures
        self.exhibits.sizes[vehicle.track_id] = vehicle.portrait.frame_size


class HaulStore:
    def __init__(self, folder: Path, models: str) -> None:
        self._folder, self._store = folder, ResumeStore(folder, Haul, models)
        self.exhibits = lru_cache(32)(self._exhibits)

    def load(self, job: ClipAnalysis) -> Haul | None:
        entry = self._store.entry(task := _task(job))
        if entry and (haul := self._store.load(entry, task)):
            with suppress(OSError):
                for path in (entry, self._exhibits_path(haul.name)):
                    os.utime(path)  # which keeps it from expiring
                return haul
        return None

    def save(self, job: ClipAnalysis, clip: Clip, fingerprint: str, record: ClipRecord) -> Haul:
        """`clip` comes with its route."""
        if not (entry := self._store.entry(task := _task(job))):
            raise UserError(f"{clip.path}: it is no longer there")
        journal, journey = Journal(net := _Net(), has_texts=True, is_joined=False), Journey()
        journal.write(clip, record.moments, record)
        journal.close()
        journey.add(clip.fixes())
        entries = [replace(own, key=f"{own.id}-{entry.stem}") for own in net.entries]
        haul = Haul(entry.stem, fingerprint, entries, list(map(thinned, journey.lines)), record.frames, record.notes)
        net.exhibits.packed_rows = pack(net.rows)
        self._store.save(entry, task, haul)
        with whole_file(self._exhibits_path(haul.name)) as draft:
            draft.write_bytes(pack(net.exhibits))
        return haul

    def _exhibits(self, name: str) -> Exhibits:
        try:
            return unpack(self._exhibits_path(name).read_bytes(), Exhibits)
        except (FileNotFoundError, ValueError):
            self._exhibits_path(name).unlink(missing_ok=True)
            raise UserError("what was kept of this clip has been deleted or damaged; open the card again") from None

    def _exhibits_path(self, name: str) -> Path:
        return self._folder / f"{name}.exhibits"


def _task(job: ClipAnalysis) -> Task[Haul]:
    """The store goes by a task's file and job alone."""
    return Task(job.path, job, print)  # type: ignore[arg-type]
