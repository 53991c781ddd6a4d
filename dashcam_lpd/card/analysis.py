"""Tracking one clip, on its own. This is the job that is sent to other cores and machines."""

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import failing_alone
from ..batch.workers import decoder_threads, report_progress
from ..core import FrameResult
from ..core.spans import WHOLE, Span
from ..footage.clips import is_time_lapse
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
    joinable: bool = False
    """Whether there are other clips, and so a use for thumbnails."""
    portraits: tuple[str, ...] | None = None
    """The pictures to cut from each track's best frame. None means that no best frame is needed."""
    span: Span = WHOLE

    def __call__(self) -> ClipRecord:
        record = ClipRecord()
        with self.open() as video, closing(self.track(video, record)) as tracked:
            record.moments = [moment for moment, _ in tracked]
        return record

    def open(self) -> VideoFile:
        with failing_alone():
            return VideoFile(self.path, self.recipe.stream, threads=decoder_threads(), span=self.span)

    def track(self, video: VideoFile, record: ClipRecord) -> Generator[tuple[Moment, FrameResult]]:
        """Each frame as it is tracked. All that is not of one frame goes into `record`."""
        picker = None if self.portraits is None else PortraitPicker(self.portraits)
        with failing_alone(), closing(self._updates(video)) as updates:
            for [update] in updates:
                record.frames += len(update.results)
                record.readings |= {event.plate.track_id: event.reading for event in update.ended}
                if picker:
                    picker.see(update)
                for result in update.results:
                    report_progress(1 / (video.expected_frames or math.inf))
                    frame, mark = result.frame, thumbnail(result.frame.luma) if self.joinable else b""
                    yield Moment(frame.index, frame.time_s, result.plates, mark), result
        record.notes, record.portraits = video.notes, picker.portraits if picker else {}

    def _updates(self, video: VideoFile) -> Generator[list[Update]]:
        if self.span.is_skim:
            return FrameLoop(self.recipe.skimmer()).run(video.frames(), is_time_lapse=True)
        return FrameLoop(self.recipe.follower(video.fps)).run(video.frames(), is_time_lapse=is_time_lapse(video))
