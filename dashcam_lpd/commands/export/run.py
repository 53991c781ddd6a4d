"""A run of `export`. All is made in a scratch folder, and moved to the user's only when it is whole."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from ...base.errors import UserError
from ...batch.executor import Executor
from ...batch.outcome import Outcome
from ...batch.resume import resume_folder_beside
from ...card.destination import Destination
from ...card.finished import FinishedRun, TimedPlate, named_table
from ...card.replay import replay
from ...card.run import CardRun
from ...files.folders import LOCK_NAME
from ...files.guard import Guard
from ...files.paths import is_there
from ...files.writing import open_text, whole_file
from ...footage.clips import Clip
from ...footage.selection import Selection
from ...loop.recipe import Recipe
from ...results.exports import CsvExport, Export
from ...results.schema import TRACKS, TrackRow
from ...results.sightings import Sighting
from ...results.vehicles import Vehicle
from ...video.excerpts import excerpt_suffix, write_excerpt
from .choice import Wanted
from .copies import ByTime, Cover, write_copies
from .dossier import Dossier, Excerpt, picture_name
from .episodes import Reel, find_reels
from .page import render_page

CoverOf = Callable[[Path, str, bool], Cover]
"""From a clip, the detector's name and whether the clip is a time-lapse."""


class _Rows(Destination):
    def __init__(self, path: Path, resume_folder: Path | None) -> None:
        self._path, self.resume_folder = path, resume_folder

    @contextmanager
    def opened(self) -> Iterator[None]:
        with open_text(self._path) as file:
            self._export = CsvExport(file, TRACKS.given(read=True))
            yield

    def rows_of(self, clip: Clip) -> AbstractContextManager[Export[TrackRow]]:
        return nullcontext(self._export)


class _Gathered(Destination):
    def __init__(self, portraits: tuple[str, ...]) -> None:
        self.portraits, self.vehicles = portraits, list[Vehicle]()

    def add_vehicle(self, vehicle: Vehicle) -> None:
        self.vehicles.append(vehicle)


class EvidenceRun:
    def __init__(
        self, output: Path, recipe: Recipe, executor: Executor, guard: Guard, margin_s: float, cover_of: CoverOf | None
    ) -> None:
        self._recipe, self._executor, self._margin_s, self._cover_of = recipe, executor, margin_s, cover_of
        self._folder = guard.claim_folder(output)
        if any(path.name != LOCK_NAME for path in output.iterdir()):
            raise UserError(
                f"cannot write to {output}: it is not empty, and all in it would be handed over; name a new one"
            )

    def write(
        self, inputs: Sequence[Path], selection: Selection, wanted: Wanted, say: Callable[[str], None]
    ) -> tuple[Dossier, Outcome]:
        with tempfile.TemporaryDirectory(prefix="dashcam-lpd-") as name:
            scratch, outcome = Path(name, "evidence"), Outcome()
            scratch.mkdir()
            if not (table := named_table(inputs, selection)):
                rows = _Rows(table := Path(name, "tracks.csv"), resume_folder_beside(self._folder.path))
                outcome = CardRun(selection.clips(inputs, say), self._recipe, rows).run(self._executor)
                if not outcome.plates:
                    raise UserError("no plate was found in the footage")
            if (run := FinishedRun(table)).is_skim:
                raise UserError(
                    f"{table} is a skim, and evidence needs the plate in every frame; give export the recordings, "
                    "with --find, and --from and --to round the time that report shows"
                )
            dossier = self._compile(run, self._choose(run, wanted), scratch, outcome)
            outcome.notes = list(dict.fromkeys(outcome.notes + run.notes))
            for path in sorted(scratch.iterdir(), key=lambda path: path.suffix == ".html"):
                with whole_file(self._folder.claim(path.name)) as draft:
                    shutil.move(path, draft)
        return dossier, outcome

    def _choose(self, run: FinishedRun, wanted: Wanted) -> set[int]:
        vehicles = run.vehicles().close()
        if wanted.query and not run.has_text:
            replay(run, self._recipe, read := _Gathered(()), self._executor)
            vehicles = read.vehicles
        return wanted.among(list(map(Sighting.of, vehicles)))

    def _compile(self, run: FinishedRun, ids: set[int], scratch: Path, outcome: Outcome) -> Dossier:
        gone = {i: clip.path for i in sorted(ids) for clip in run.clips_of(i) if not is_there(clip.path)}
        if not (ids := ids - gone.keys()):
            raise UserError(f"{next(iter(gone.values()))}: no such file; export needs the vehicle's clips")
        outcome.notes += [f"{path} is no longer there, so #{i} is left out" for i, path in gone.items()]
        replayed = replay(run, self._recipe, pictured := _Gathered(("plate", "stacked")), self._executor, ids)
        if replayed.errors:
            raise UserError("\n".join(replayed.errors))
        outcome.notes += replayed.notes
        vehicles = sorted(pictured.vehicles, key=lambda one: (str(one.first.captured_at), one.track_id))
        dossier = Dossier(list(map(Sighting.of, vehicles)), bool(self._cover_of), len(gone))
        for number, vehicle in enumerate(vehicles, 1):
            for kind, jpeg in vehicle.portrait.pictures.items() if vehicle.portrait else ():
                (scratch / picture_name(number, kind)).write_bytes(jpeg)
        rows = {clip.path: list(own) for clip, own in run.rows(ids)}
        with_clips = [(seen, run.clips_of(seen.track_id)) for seen in dossier.sightings]
        for reel in find_reels(with_clips, self._margin_s, self._recipe.stream, outcome.notes):
            dossier.excerpts.append(self._excerpt(dossier, reel, rows, scratch))
        for number, seen in enumerate(dossier.sightings, 1):
            if not (scratch / picture_name(number, "best")).exists():
                raise UserError(f"{seen.first.source}: its timestamps jump, so the sighting could not be cut from it")
        (scratch / "index.html").write_text(render_page(dossier, scratch), "utf-8", "replace")
        return dossier

    def _excerpt(self, dossier: Dossier, reel: Reel, rows: dict[Path, list[TimedPlate]], scratch: Path) -> Excerpt:
        first, stream = reel.clips[0], self._recipe.stream
        stem = "_".join(["excerpt", str(len(dossier.excerpts) + 1), *re.findall("[A-Za-z0-9]+", first.camera)[:3]])
        path = (scratch.parent if self._cover_of else scratch) / f"{stem}{excerpt_suffix(first.path, stream)}"
        cuts = write_excerpt(path, reel.cuts, stream)
        excerpt = Excerpt(stem, None if self._cover_of else path.name, list(zip(reel.clips, cuts, strict=True)))
        boxes = ByTime(
            (row.time_s + cut.shift_s, row.plate.box)
            for cut in cuts
            for row in rows.get(cut.path, ())
            if cut.holds(row.time_s)
        )
        stills = ByTime(
            (place.time_s + cut.shift_s, scratch / picture_name(number, kind))
            for number, seen in enumerate(dossier.sightings, 1)
            for kind, place in (("first", seen.first), ("best", seen.best), ("last", seen.last))
            for cut in cuts
            if place and place.source == str(cut.path) and cut.holds(place.time_s)
        )
        cover = self._cover_of(path, self._recipe.detector, first.time_lapse) if self._cover_of else None
        write_copies(path, scratch / excerpt.boxed, dossier.clearest.reading.text, boxes, stills, cover)
        return excerpt
