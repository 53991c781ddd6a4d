"""A run of `redact` over files and folders."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...base.errors import UserError
from ...batch.executor import Executor
from ...batch.outcome import Outcome
from ...batch.resume import ResumeStore, resume_folder_beside
from ...batch.runner import Runner
from ...batch.tasks import Task
from ...core.spans import WHOLE, Span
from ...files.guard import Guard
from ...files.paths import real_path
from ...files.writing import growing_file
from ...footage.output_names import claim_for_each
from ...footage.selection import Selection
from ...footage.sources import VIDEO_SUFFIXES, Source, find_sources
from ...photos.images import IMAGE_SUFFIXES
from ...results.exports import CsvExport, Export, NoExport
from ...results.schema import BOXES, BoxRow
from ...video.writer import FORMATS
from .boxes import box_rows, read_plans
from .choices import RedactionChoices
from .job import RedactionJob
from .leftovers import leftover_notes
from .rendering import Redacted
from .review import MAX_TILES, ReviewSheet


@dataclass(frozen=True)
class RedactionFiles:
    """As the user named them."""

    output: Path
    csv: Path | None = None
    sheet: Path | None = None
    tracks: Path | None = None

    def __post_init__(self) -> None:
        if self.sheet and self.sheet.suffix.lower() not in IMAGE_SUFFIXES:
            raise UserError(f"cannot write {self.sheet}: a contact sheet's name must end in .jpg or .png")
        if self.sheet and _is_inside(self.sheet, self.output):
            raise UserError(
                f"cannot write {self.sheet}: it shows the plates readable, and {self.output} is for sharing"
            )


class RedactionRun:
    """Every path is claimed as this is made, before any work is done."""

    def __init__(
        self,
        inputs: Sequence[Path],
        files: RedactionFiles,
        choices: RedactionChoices,
        guard: Guard,
        selection: Selection | None = None,
    ) -> None:
        self._files, self._choices, self._warnings = files, choices, list[str]()
        self._found = find_sources(inputs, VIDEO_SUFFIXES | IMAGE_SUFFIXES, "videos or images")
        is_part = selection and (selection.start or selection.end)
        self._spans = self._chosen(inputs, selection) if selection and is_part else dict.fromkeys(self._found, WHOLE)
        self._sources = sources = list(self._spans)
        if choices.keep and is_part and not files.tracks:
            raise UserError(
                "ids depend on where the search begins, so with --from or --to, --keep needs --tracks; "
                "write that table with --csv first"
            )
        if choices.keep and len(sources) > 1:
            raise UserError("--keep takes the ids of one clip, so name only that clip")
        self._plans = read_plans(files.tracks, sources, choices.recipe.stream) if files.tracks else {}
        choices.face_target()  # a bad model is the whole run's problem
        guard.protect([choices.face_model, *(source.path for source in self._found)])
        self._copies = _claim_copies(guard, files.output, sources)
        guard.claim_files(files.csv, files.sheet)
        self._table: Export[BoxRow] = NoExport()
        self._sheet = ReviewSheet()
        self._plates = 0
        self.faces = 0
        self.dropped: set[str] = set()
        """The kinds of data that were left out of the copies."""
        self.has_sound = False
        """Whether any source has."""
        self.overlays = 0
        """How many sources have burnt-in text."""

    def _chosen(self, inputs: Sequence[Path], selection: Selection) -> dict[Source, Span]:
        """What has no time of day is left out, as it may not be of the period."""
        for source in (source for source in self._found if source.path.suffix.lower() in IMAGE_SUFFIXES):
            if source.named:
                raise UserError(f"{source.path}: it is a photo, and --from and --to choose a part of a video")
            self._warnings.append(f"{source.path}: it is a photo, so --from and --to left it out")
        spans = {}
        for clip in selection.clips(inputs, lambda said: self._warnings.append(said.removeprefix("warning: "))):
            if clip.time_lapse and clip.span == WHOLE:
                self._warnings.append(f"{clip.path}: a time-lapse is cut only by offsets, such as +5; it was left out")
            else:
                spans[clip.source] = clip.span
        if not spans:
            raise UserError(self._warnings[-1])
        return spans

    def run(self, executor: Executor) -> Outcome:
        files, choices, notes = self._files, self._choices, self._notes()
        tasks = [self._task(source, copy) for source, copy in zip(self._sources, self._copies, strict=True)]
        # Beside the folder, not in it: what is kept shows the plates, and the folder is made to be shared.
        folder = resume_folder_beside(files.output) if len(tasks) > 1 else None
        store = ResumeStore(folder, Redacted, choices.fingerprint)
        with store.until_done():
            with ExitStack() as stack:
                if files.csv:
                    self._table = CsvExport(stack.enter_context(growing_file(files.csv)), BOXES)
                outcome = Runner(tasks, executor, store, "redacting").run()
            if files.sheet:
                self._sheet.write(files.sheet)
        outcome.plates, outcome.notes = self._plates, notes + outcome.notes
        if files.sheet and (covers := self._plates + self.faces) > MAX_TILES:
            outcome.notes.append(f"{files.sheet} shows the first {MAX_TILES:,} of {covers:,} covers; --csv lists all")
        return outcome

    def _notes(self) -> list[str]:
        tracks = self._files.tracks
        unlisted = [source.path for source in self._sources if tracks and source not in self._plans]
        searched = [f"{path}: {tracks} has no rows for it, so it was searched" for path in unlisted]
        return leftover_notes(self._found, self._files.output) + self._warnings + searched

    def _task(self, source: Source, copy: Path) -> Task[Redacted]:
        span = self._spans[source]
        job = RedactionJob(source.path.absolute(), copy.absolute(), self._choices, self._plans.get(source), span)
        return Task(source.path, job, partial(self._take, source.path, span), [copy])

    def _take(self, path: Path, span: Span, result: Redacted) -> None:
        self.has_sound |= result.has_sound
        self.overlays += result.has_overlay
        self._plates += result.plates
        self.faces += result.faces
        self.dropped.update(result.dropped)
        self._sheet.add(result.tiles, path.name)
        if self._files.csv:
            self._table.write(
                box_rows(path, self._choices.recipe.stream, result.covered, span, has_faces=self._choices.faces)
            )


def _claim_copies(guard: Guard, output: Path, sources: Sequence[Source]) -> list[Path]:
    """A photo keeps its format, and a video becomes MP4."""
    suffixes = [source.path.suffix if source.path.suffix.lower() in IMAGE_SUFFIXES else ".mp4" for source in sources]
    kinds = {suffix for own in set(suffixes) for suffix in (FORMATS if own == ".mp4" else IMAGE_SUFFIXES)}
    return claim_for_each(guard, output, sources, suffixes, kinds)


def _is_inside(path: Path, folder: Path) -> bool:
    """By name or through a link. Letter case is ignored, as it is on cards and on most desktops."""
    inside = Path(str(real_path(folder)).casefold())
    return any(
        inside in Path(str(place).casefold()).parents for place in (real_path(path), real_path(path.parent) / "_")
    )
