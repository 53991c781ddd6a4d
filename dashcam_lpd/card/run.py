"""Tracking a card: every clip analysed, and written to the journal in order."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..batch.executor import Executor
from ..batch.outcome import Outcome
from ..batch.resume import ResumeStore
from ..batch.runner import Runner
from ..batch.tasks import Task
from ..core import FrameResult, Sink
from ..footage.clips import Clip
from ..footage.gps.locator import Locator
from ..loop.recipe import Recipe
from ..results.overlay import AnnotatedVideo
from ..video.writer import write_copy
from .analysis import ClipAnalysis
from .destination import Destination
from .journal import Journal
from .records import ClipRecord, Moment


class CardRun:
    def __init__(
        self, clips: Sequence[Clip], recipe: Recipe, destination: Destination, window: Sink | None = None
    ) -> None:
        self._clips, self._recipe, self._destination, self._window = clips, recipe, destination, window
        self._has_many = len(clips) > 1
        self._locator = Locator(clips)
        self._journal = Journal(destination, has_texts=recipe.read, is_joined=self._has_many)

    def run(
        self,
        executor: Executor,
        first: Mapping[Path, Callable[[ClipRecord], None]] | None = None,
        *,
        here: bool = False,
    ) -> Outcome:
        """`first` is as for the runner. `here` keeps all the work in this process."""
        tasks = [self._task(clip) for clip in self._clips]
        folder = self._destination.resume_folder if self._has_many else None
        store = ResumeStore(folder, ClipRecord, self._recipe.fingerprint)
        runner = Runner(tasks, executor, store, "tracking")
        # Pictures show the run's ids, which are known only once the clips before are done.
        has_pictures = self._window or any(task.outputs for task in tasks)
        with store.until_done(), self._destination.opened():
            outcome = runner.run_here() if here or has_pictures else runner.run(first)
            self._journal.close()
        outcome.plates, outcome.repeated = self._journal.plates, self._journal.repeated
        outcome.notes += self._locator.notes
        return outcome

    def _task(self, clip: Clip) -> Task[ClipRecord]:
        job = ClipAnalysis(clip.path.absolute(), self._recipe, self._has_many, self._destination.portraits, clip.span)
        video = self._destination.video_of(clip)
        return Task(
            clip.path, job, partial(self._take, clip), [video] if video else [], partial(self._stream, clip, job)
        )

    def _take(self, clip: Clip, record: ClipRecord) -> None:
        self._journal.write(self._locator.located(clip), record.moments, record)

    def _stream(self, clip: Clip, job: ClipAnalysis) -> ClipRecord:
        """Rows and pictures go out as the clip is tracked."""
        record, unshown = ClipRecord(), deque[FrameResult]()
        sinks = [self._window] if self._window else []

        def moments(tracked: Iterator[tuple[Moment, FrameResult]]) -> Iterator[Moment]:
            for moment, result in tracked:
                unshown.append(result)
                if self._has_many:  # only then is the record kept, to resume from
                    record.moments.append(moment)
                yield moment

        def show(moment: Moment) -> None:
            result = replace(unshown.popleft(), plates=moment.plates)
            for sink in sinks:
                sink.write(result)

        with job.open() as video, ExitStack() as stack:
            if path := self._destination.video_of(clip):
                sinks.append(AnnotatedVideo(stack.enter_context(write_copy(path, video))))
            tracked = stack.enter_context(closing(job.track(video, record)))
            self._journal.write(self._locator.located(clip), moments(tracked), record, show)
        return record
