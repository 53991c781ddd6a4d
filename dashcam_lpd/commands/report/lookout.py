"""Telling of a wanted plate long before a full run has ended: from a skim, and then from the promising clips."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...batch.executor import Executor
from ...batch.resume import ResumeStore
from ...batch.runner import Runner
from ...batch.tasks import Task
from ...card.analysis import ClipAnalysis
from ...card.records import ClipRecord, Moment
from ...footage.clips import Clip
from ...loop.recipe import Recipe
from ...reading.fusion import Reading
from ...reading.search import search
from ...results.sightings import in_clip

_MOST_PROMISING = 20  # clips; their results wait in memory for their turn


class Lookout:
    """What it says is provisional. It changes nothing in the run that follows but the order of the work."""

    def __init__(self, query: str, say: Callable[[str], None]) -> None:
        self._query, self._say = query, say
        self._scores: dict[Clip, float] = {}
        self._told: set[tuple[str, Clip, str]] = set()

    def skim(
        self, clips: Sequence[Clip], recipe: Recipe, executor: Executor
    ) -> dict[Path, Callable[[ClipRecord], None]]:
        """Gives the promising clips, best first, each with what tells of the matches in its full result."""
        # A false plate seldom reads as the wanted one, so here any hit is believed.
        recipe = replace(recipe, settings=replace(recipe.settings, min_confidence=recipe.settings.least_new))
        tasks = []
        for clip in clips:
            job = ClipAnalysis(clip.path.absolute(), recipe, span=clip.skimmed().span)
            take = partial(self._take, "skim", clip)
            tasks.append(Task(clip.path, job, take, streamed=partial(self._stream, clip, job)))
        Runner(tasks, executor, ResumeStore(None, ClipRecord), "skimming").run()  # the full run names any bad clip
        self._say("The skim is done; now tracking every frame, as a skim can miss a small or brief plate")
        promising = sorted(self._scores, key=self._scores.__getitem__, reverse=True)[:_MOST_PROMISING]
        return {clip.path: partial(self._take, "full pass", clip) for clip in promising}

    def _take(self, stage: str, clip: Clip, record: ClipRecord) -> None:
        firsts = {plate.track_id: moment for moment in reversed(record.moments) for plate in moment.plates}
        for track_id, reading in sorted(record.readings.items()):
            self._consider(stage, clip, firsts[track_id], reading)

    def _stream(self, clip: Clip, job: ClipAnalysis) -> ClipRecord:
        """A lone clip may be hours long, so each plate is considered as soon as it has a reading."""
        record = ClipRecord()
        with job.open() as video, closing(job.track(video, record)) as tracked:
            for moment, _ in tracked:
                record.moments.append(moment)
                for plate in moment.plates:
                    self._consider("skim", clip, moment, Reading.on(plate))
        self._take("skim", clip, record)
        return record

    def _consider(self, stage: str, clip: Clip, moment: Moment, reading: Reading) -> None:
        for match in search(self._query, [reading]):
            self._scores[clip] = max(match.score, self._scores.get(clip, 0))
            if (stage, clip, match.text) not in self._told:
                self._told.add((stage, clip, match.text))
                at = clip.place(moment.frame, moment.time_s).captured_at
                when = f"{at:%Y-%m-%d %H:%M:%S}  " if at else ""
                doubt = "" if match.certain else "  (uncertain)"
                self._say(f"{stage}: {match.text:<10}  {when}{clip.path} at {in_clip(moment.time_s)}{doubt}")
