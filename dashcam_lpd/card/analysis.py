"""Tracking one clip, on its own. This is the work that is sent to other cores and machines."""

import hashlib
import math
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from ..assets import MODELS
from ..core import FrameResult, Plate
from ..detection import load_detector, model_path
from ..errors import UserError
from ..pipeline import track_frames
from ..reading.reader import PlateReader, TrackReader
from ..settings import Settings
from ..sinks.portraits import PortraitPicker
from ..video.reader import VideoFile
from .joins import thumbnail
from .records import ClipRecord, Moment
from .workers import decoder_threads, report_progress

_cached_reader = lru_cache(maxsize=2)(PlateReader)


@dataclass(frozen=True)
class Recipe:
    """Everything but the clip itself that decides a clip's results."""

    settings: Settings = field(default_factory=Settings)
    detector: str = "conv"
    stream: int = 0
    read: bool = False
    pattern: str | None = None
    reader_model: Path | None = None
    portraits: tuple[str, ...] | None = None
    """The pictures to cut from each track's best frame. None means that no best frame is needed."""

    def reader(self) -> PlateReader | None:
        return _cached_reader(self.pattern, self.reader_model) if self.read else None

    def load(self) -> None:
        """Load the models now, so that a bad one is reported before any work starts."""
        load_detector(self.detector)
        self.reader()

    @property
    def models(self) -> list[Path]:
        return [model_path(self.detector), *([self.reader_model or MODELS / "reader.npz"] if self.read else [])]

    @property
    def fingerprint(self) -> str:
        """Changes with any setting, and with the content of any model."""
        return hashlib.sha256(ascii(self).encode() + b"".join(path.read_bytes() for path in self.models)).hexdigest()


@dataclass(frozen=True)
class ClipAnalysis:
    path: Path
    recipe: Recipe
    joinable: bool
    """Whether there are other clips, and so a use for thumbnails and for keeping the moments."""
    known: Mapping[int, tuple[Plate, ...]] | None = None
    """An earlier run's plates by frame, to use instead of tracking."""

    def __call__(self) -> ClipRecord:
        record = ClipRecord()
        with self.running(record) as (_, moments):
            record.moments = [moment._replace(result=None) for moment in moments]
        return record

    @contextmanager
    def running(self, record: ClipRecord) -> Iterator[tuple[VideoFile | None, Iterator[Moment]]]:
        """The open clip, and its frames as they are tracked. All else, a bad clip's error too, goes into `record`."""
        try:
            video = VideoFile(self.path, self.recipe.stream, threads=decoder_threads())
        except UserError as error:
            record.error, video = str(error), None
        if video is None:
            yield None, iter(())
            return
        record.notes = video.notes
        with video, closing(self._moments(video, record)) as moments:
            yield video, moments

    def _moments(self, video: VideoFile, record: ClipRecord) -> Generator[Moment]:
        recipe, forget_s = self.recipe, self.recipe.settings.gone_after_s
        reader = recipe.reader()
        texts = TrackReader(reader, forget_s) if reader else None
        picker = PortraitPicker(recipe.portraits, forget_s) if recipe.portraits is not None else None
        share = 1 / (video.expected_frames or math.inf)
        try:
            with closing(self._results(video)) as results:
                for result in map(texts.annotate, results) if texts else results:
                    if picker:
                        picker.write(result)
                    frame = result.frame
                    record.frames += 1
                    report_progress(share)
                    mark = thumbnail(frame.luma) if self.joinable else b""
                    yield Moment(frame.index, frame.time_s, result.plates, mark, result)
        except UserError as error:
            record.error = str(error)
        finally:
            record.readings = texts.finish() if texts else {}
            record.portraits = picker.finish() if picker else {}

    def _results(self, video: VideoFile) -> Generator[FrameResult]:
        if self.known is None:
            yield from track_frames(
                video.frames(), video.fps, load_detector(self.recipe.detector), self.recipe.settings
            )
            return
        last = max(self.known)
        for frame in video.frames():
            plates = self.known.get(frame.index, ())
            if not all(plate.box.clipped(*frame.size).area for plate in plates):
                raise UserError(f"{self.path}: the tracks lie outside its picture, so they are another video's")
            yield FrameResult(frame, plates)
            if frame.index == last:
                return
        raise UserError(f"{self.path}: the tracks run past its end, so they are another video's")
