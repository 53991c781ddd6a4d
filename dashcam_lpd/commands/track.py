"""The files that `track` writes."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..base.errors import UserError
from ..card.destination import Destination
from ..events.publisher import EventPlan, Publisher
from ..events.recorded import RecordedEvents
from ..files.guard import Guard
from ..files.paths import STDOUT, is_device
from ..files.writing import growing_file, whole_file, write_now
from ..footage.clips import Clip
from ..footage.output_names import claim_for_each, default_output
from ..results.exports import PER_CLIP_SUFFIXES, CsvExport, Export, NoExport, clip_export, table_export
from ..results.maps import Journey, check_map_name, write_map
from ..results.schema import SKIMMED_TRACKS, SUMMARY, TRACKS, TrackRow
from ..results.sightings import Sighting
from ..results.vehicles import Vehicle
from ..video.writer import FORMATS

_CROP_KINDS = ("plate", "vehicle", "stacked")


@dataclass(frozen=True)
class TrackOutputs:
    """As the user named them."""

    tracks: Path | None = None
    format: str = "csv"
    video: Path | None = None
    summary: Path | None = None
    crops: Path | None = None
    route: Path | None = None
    events: EventPlan | None = None

    def __post_init__(self) -> None:
        if self.video == STDOUT or self.paths.count(STDOUT) > 1:
            raise UserError("standard output can take one table or the events, and no video")
        if self.route:
            check_map_name(self.route)

    @property
    def paths(self) -> list[Path]:
        events = self.events and self.events.file
        return [path for path in (self.tracks, self.summary, self.video, self.crops, self.route, events) if path]


def default_tracks(inputs: Sequence[Path], clips: Sequence[Clip], format: str) -> Path:
    is_folder = format in PER_CLIP_SUFFIXES and len(clips) > 1
    return default_output(inputs, "tracks" if is_folder else f"tracks{PER_CLIP_SUFFIXES.get(format, f'.{format}')}")


class TrackFiles(Destination):
    """Every path is claimed as this is made, before any work is done."""

    def __init__(
        self, clips: Sequence[Clip], named: TrackOutputs, guard: Guard, say: Callable[[str], None], *, has_texts: bool
    ) -> None:
        self._say = say
        self._clips, self._named, self._guard, self._has_texts = clips, named, guard, has_texts
        guard.protect(clip.path for clip in clips)
        self._clip_tables = self._claim_clip_tables()
        guard.claim_files(None if self._clip_tables else named.tracks, named.summary, named.route)
        self._videos = self._claim_for_each(named.video, ".mp4", FORMATS) if named.video else {}
        self._crops = guard.claim_folder(named.crops) if named.crops else None
        self._tracks: Export[TrackRow] = NoExport()
        self._summary: Export[Vehicle] = NoExport()
        self._journey, self._sightings = Journey(), list[Sighting]()
        self._events: RecordedEvents | None = None
        if named.events:
            named.events.claim(guard)
        if named.crops or named.summary or named.route or named.events:
            self.portraits = _CROP_KINDS if named.crops else named.events.pictures if named.events else ()
        for path in named.paths:
            if path.is_dir() or not is_device(path):
                self.resume_folder = path / ".resume" if path.is_dir() else path.with_name(f"{path.name}.resume")
                break

    def _claim_clip_tables(self) -> dict[Clip, Path]:
        tracks, format = self._named.tracks, self._named.format
        if not (tracks and (suffix := PER_CLIP_SUFFIXES.get(format))):
            return {}
        if tracks != STDOUT:
            return self._claim_for_each(tracks, suffix, {suffix, ".csv"})
        if len(self._clips) > 1 or format == "cvat":
            raise UserError(f"--format {format} writes a file for each clip, so name a file or folder, not -")
        return {self._clips[0]: STDOUT}

    def _claim_for_each(self, target: Path, suffix: str, file_suffixes: Collection[str]) -> dict[Clip, Path]:
        sources = [clip.source for clip in self._clips]
        paths = claim_for_each(self._guard, target, sources, [suffix] * len(sources), file_suffixes)
        return dict(zip(self._clips, paths, strict=True))

    @contextmanager
    def opened(self) -> Iterator[None]:
        named = self._named
        with ExitStack() as stack:
            if named.tracks and not self._clip_tables:
                file = stack.enter_context(growing_file(named.tracks))
                table = SKIMMED_TRACKS if any(clip.span.is_skim for clip in self._clips) else TRACKS
                self._tracks = table_export(named.format, file, table.given(read=self._has_texts))
            if named.summary:
                file = stack.enter_context(growing_file(named.summary))
                self._summary = CsvExport(file, SUMMARY.given(read=self._has_texts, crops=bool(named.crops)))
            if plan := named.events:
                write = partial(write_now, stack.enter_context(growing_file(plan.file))) if plan.file else None
                publisher = Publisher(plan, write, self._say)
                stack.enter_context(publisher.opened())
                self._events = RecordedEvents(partial(plan.register, publisher.emit))
            yield
            if self._events:
                self._events.finish()
        if named.route:
            write_map(named.route, self._journey, self._sightings)
        if self._crops:
            self._crops.remove_stale("*.jpg")

    @property
    def notes(self) -> list[str]:
        is_empty = self._named.route and not self._journey.lines
        return [f"{self._named.route} is empty, as no clip has a position"] if is_empty else []

    def rows_of(self, clip: Clip) -> AbstractContextManager[Export[TrackRow]]:
        return (
            clip_export(self._named.format, self._clip_tables[clip]) if self._clip_tables else nullcontext(self._tracks)
        )

    def video_of(self, clip: Clip) -> Path | None:
        return self._videos.get(clip)

    def add_clip(self, clip: Clip) -> None:
        if self._named.route:
            self._journey.add(clip.fixes())

    def add_vehicle(self, vehicle: Vehicle) -> None:
        if self._named.route:
            self._sightings.append(Sighting.of(vehicle))
        if self._crops and vehicle.portrait:
            for kind, jpeg in vehicle.portrait.pictures.items():
                path = self._crops.claim(f"{vehicle.track_id:06}_{kind}.jpg")
                with whole_file(path) as draft:
                    draft.write_bytes(jpeg)
                vehicle.crops[kind] = str(path)
        self._summary.write([vehicle])
        if self._events:
            self._events.add(vehicle)
