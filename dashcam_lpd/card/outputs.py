"""Where a run's results go. Every path is checked before any work is done."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import UserError
from ..files.folders import OutputFolder
from ..files.guard import check_outputs
from ..files.paths import STDOUT, real_path, unused_path
from ..files.writing import growing_file, whole_file
from ..footage.sources import Source, output_names
from ..results.exports import PER_CLIP_SUFFIXES, CsvExport, Export, clip_export, table_export
from ..results.schema import SUMMARY, TRACKS, TrackRow
from ..results.vehicles import Vehicle
from ..video.writer import FORMATS, container_format

CROP_KINDS = ("plate", "vehicle", "stacked")
_CARD_FOLDERS = ("DCIM", "BlackVue", "TeslaCam", "cont_rec", "Normal")


def default_output(inputs: Sequence[Path], name: str) -> Path:
    """A new file in the current folder, unless that is on the card being read."""
    here = Path.cwd()
    for given in map(real_path, inputs):
        cards = [folder for folder in given.parents if any((folder / name).is_dir() for name in _CARD_FOLDERS)]
        cards = [card for card in cards if not Path.home().is_relative_to(card)]
        is_filed = any(given.relative_to(card).parts[0] in _CARD_FOLDERS for card in cards)
        if (given.is_dir() and here.is_relative_to(given)) or (is_filed and here.is_relative_to(cards[0])):
            raise UserError("the current folder is among the recordings, which are left untouched; name an output")
    one = inputs[0].stem if len(inputs) == 1 and inputs[0].is_file() else ""
    return unused_path(Path(f"{one}.{name}" if one else name))


def per_source_paths(
    target: Path, sources: Sequence[Source], suffixes: Sequence[str], file_suffixes: Collection[str]
) -> list[Path]:
    """The target itself for one source; or, if it is a folder, a name in it for each."""
    if target.suffix.lower() in file_suffixes and not target.is_dir():
        if len(sources) > 1:
            raise UserError(f"cannot write {len(sources)} inputs to the one file {target}; name a folder")
        paths = [target]
    elif len(sources) == 1 and sources[0].named and target.suffix and not target.is_dir():
        raise UserError(f"cannot write {target}: the name must end in {', '.join(sorted(file_suffixes))}")
    else:
        names = output_names(sources, suffixes)
        inputs = {os.path.realpath(source.path) for source in sources}
        if clash := next((name for name in names if os.path.realpath(target / name) in inputs), None):
            raise UserError(f"cannot write {target / clash}: it is an input")
        if any(not source.named and real_path(source.path.parents[len(source.name.parts) - 1]) == real_path(target)
               for source in sources):  # fmt: skip
            raise UserError(f"cannot write to {target}: it is the input folder")
        folder = OutputFolder(target)
        paths = [folder.claim(name) for name in names]
    return paths


class _Nowhere:
    def write(self, rows: Iterable[object]) -> None:
        """No table of tracks was asked for."""


@dataclass
class Outputs:
    sources: Sequence[Source]
    tracks: Path | None = None
    format: str = "csv"
    video: Path | None = None
    summary: Path | None = None
    crops: Path | None = None
    on_vehicle: Callable[[Vehicle], None] | None = None
    resume_folder: Path | None = None
    other_inputs: Sequence[Path] = ()
    """Models and settings files, which must not be written over either."""

    def __post_init__(self) -> None:
        count, suffix = len(self.sources), PER_CLIP_SUFFIXES.get(self.format)
        self._clip_paths: Sequence[Path] = []
        if self.tracks == STDOUT and suffix:
            if count > 1 or self.format == "cvat":
                raise UserError(f"--format {self.format} writes a file for each clip, so name a file or folder, not -")
            self._clip_paths = [STDOUT]
        elif self.tracks and suffix:
            self._clip_paths = per_source_paths(self.tracks, self.sources, [suffix] * count, {suffix, ".csv"})
        if self.video == STDOUT or self.tracks == self.summary == STDOUT:
            raise UserError("standard output can take one table, and no video")
        self._videos = per_source_paths(self.video, self.sources, [".mp4"] * count, FORMATS) if self.video else []
        for path in self._videos:
            container_format(path)
        check_outputs(
            [None if suffix else self.tracks, self.summary, *self._videos, *self._clip_paths],
            [*(source.path for source in self.sources), *self.other_inputs],
        )
        self._crops = OutputFolder(self.crops) if self.crops else None
        for path in filter(None, (self.tracks, self.summary, self.video, self.crops)):
            if path != STDOUT and not (self.resume_folder or path.is_char_device() or path.is_fifo()):
                inside = path.is_dir() or path == self.crops
                self.resume_folder = path / ".resume" if inside else path.with_name(f"{path.name}.resume")
        self._table: Export[TrackRow] = _Nowhere()
        self._summary: Export[Vehicle] = _Nowhere()

    @contextmanager
    def opened(self, with_text: bool) -> Iterator[None]:
        with ExitStack() as stack:
            if self.tracks and not self._clip_paths:
                file = stack.enter_context(growing_file(self.tracks))
                self._table = table_export(self.format, file, TRACKS.given(read=with_text))
            if self.summary:
                file = stack.enter_context(growing_file(self.summary))
                self._summary = CsvExport(file, SUMMARY.given(read=with_text, crops=bool(self.crops)))
            yield
        if self._crops:
            self._crops.remove_stale("*.jpg")

    def clip_rows(self, index: int) -> AbstractContextManager[Export[TrackRow]]:
        return clip_export(self.format, self._clip_paths[index]) if self._clip_paths else nullcontext(self._table)

    def video_path(self, index: int) -> Path | None:
        return self._videos[index] if self._videos else None

    def has_video(self, index: int) -> bool:
        """Whether the clip's video, if one is wanted, is there."""
        return not self._videos or self._videos[index].exists()

    def write_vehicles(self, vehicles: Sequence[Vehicle]) -> None:
        for vehicle in vehicles:
            if not vehicle.portrait:
                continue
            if self._crops:
                for kind in CROP_KINDS:
                    vehicle.crops[kind] = str(path := self._crops.claim(f"{vehicle.track_id:06}_{kind}.jpg"))
                    with whole_file(path) as draft:
                        draft.write_bytes(vehicle.portrait.pictures[kind])
            self._summary.write([vehicle])
            if self.on_vehicle:
                self.on_vehicle(vehicle)
