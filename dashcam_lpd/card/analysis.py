"""Tracking one clip, on its own. This is the work that is sent to other cores and machines."""

import math
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import UserError
from ..batch.workers import decoder_threads, report_progress
from ..core import FrameResult, Plate
from ..loop.chronicle import Chronicle
from ..loop.events import Update
from ..loop.frame_loop import FrameLoop
from ..loop.recipe import Recipe
from ..results.portraits import PortraitPicker
from ..video.reader import VideoFile
from .joins import thumbnail
from .records import ClipRecord, Moment


@dataclass(frozen=True)
class ClipAnalysis:
    path: Path
    recipe: Recipe
    joinable: bool
    """Whether there are other clips, and so a use for thumbnails and for keeping the moments."""
    known: Mapping[int, tuple[Plate, ...]] | None = None
    """An earlier run's plates by frame, to use instead of tracking."""
    portraits: tuple[str, ...] | None = None
    """The pictures to cut from each track's best frame. None means that no best frame is needed."""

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
        picker = PortraitPicker(self.portraits) if self.portraits is not None else None
        record.portraits = picker.portraits if picker else {}
        share = 1 / (video.expected_frames or math.inf)
        try:
            with closing(self._updates(video)) as updates:
                for [update] in updates:
                    if picker:
                        picker.see(update)
                    record.readings |= {
                        end.plate.track_id: end.reading for end in update.ended if end.reading.candidates
                    }
                    for result in update.results:
                        frame = result.frame
                        record.frames += 1
                        report_progress(share)
                        mark = thumbnail(frame.luma) if self.joinable else b""
                        yield Moment(frame.index, frame.time_s, result.plates, mark, result)
        except UserError as error:
            record.error = str(error)

    def _updates(self, video: VideoFile) -> Generator[list[Update]]:
        if self.known is None:
            yield from FrameLoop(self.recipe.follower(video.fps)).run(video.frames())
            return
        chronicle = Chronicle(self.recipe.settings, self.recipe.reader())
        last = max(self.known)
        for frame in video.frames():
            plates = self.known.get(frame.index, ())
            if not all(plate.box.clipped(*frame.size).area for plate in plates):
                raise UserError(f"{self.path}: the tracks lie outside its picture, so they are another video's")
            yield [chronicle.add([FrameResult(frame, plates)])]
            if frame.index == last:
                yield [chronicle.finish()]
                return
        raise UserError(f"{self.path}: the tracks run past its end, so they are another video's")
