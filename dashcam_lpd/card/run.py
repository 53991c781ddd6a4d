"""A run of `track`: every clip analysed, joined to the one before, and written out in order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from ..batch.outcome import Outcome, showing_progress
from ..batch.resume import ResumeStore
from ..batch.workers import Crash, Workers
from ..core import Plate, Sink
from ..footage.clips import Clip
from ..loop.recipe import Recipe
from ..reading.fusion import Reading
from ..results.overlay import AnnotatedVideo
from ..results.schema import TrackRow
from ..video.writer import write_copy
from .analysis import ClipAnalysis
from .joins import Splicer
from .outputs import Outputs
from .records import ClipRecord, Moment
from .vehicles import Vehicles


class _ClipFailedError(Exception):
    """Unwinds a bad clip's own output files, so that they are not kept."""


@dataclass
class CardRun:
    clips: Sequence[Clip]
    recipe: Recipe
    outputs: Outputs
    workers: Workers
    window: Sink | None = None
    known: Mapping[Path, Mapping[int, tuple[Plate, ...]]] | None = None
    """An earlier run's plates, by clip and frame, to use with their ids instead of tracking."""
    portraits: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        self.outcome = Outcome()
        self._splicer, self._vehicles = Splicer(), Vehicles()
        self._many = len(self.clips) > 1
        self._known_ids = {p.track_id for clip in (self.known or {}).values() for ps in clip.values() for p in ps}
        self._store = ResumeStore(self.outputs.resume_folder if self._many else None, self.recipe.fingerprint)

    def __call__(self) -> Outcome:
        jobs = [self._job(clip) for clip in self.clips]
        keys = self._keys(jobs)
        missing = [i for i, key in enumerate(keys) if not (self._store.has(key) and self.outputs.has_video(i))]
        # Pictures show the run's ids, so need their clips in order. Otherwise only the first clip is tracked here,
        # which gives rows at once and hides the workers' start-up.
        here = self.outputs.video or self.window or not self.workers.is_parallel
        away = [] if here else missing if self.workers.is_cluster else missing[1:]
        with (
            self._store.until_done(),
            self.workers,
            self.outputs.opened(self.recipe.read),
            showing_progress("tracking", len(jobs), self.outcome, self.workers),
            closing(self.workers.run([jobs[index] for index in away])) as results,
        ):
            is_missing, is_away = set(missing), set(away)
            for index, (clip, key) in enumerate(zip(self.clips, keys, strict=True)):
                stored = None if index in is_missing else self._store.load(key)
                if stored or index in is_away:
                    result = ClipRecord.from_json(stored) if stored else next(results)
                    record = ClipRecord(error=f"{clip.path}: {result.reason}") if isinstance(result, Crash) else result
                    self._write(index, record, record.moments)
                else:
                    record = self._track_here(index, jobs[index])
                if self._many and not stored and not record.error:
                    self._store.save(key, record.to_json())
                self.outcome.add(clip.path, record.frames, record.notes, record.error, resumed=bool(stored))
            self.outcome.raise_if_all_failed()
            self.outputs.write_vehicles(self._vehicles.close())
        return self.outcome

    def _job(self, clip: Clip) -> ClipAnalysis:
        known = self.known[clip.path] if self.known else None
        return ClipAnalysis(clip.path.absolute(), self.recipe, self._many and not known, known, self.portraits)

    def _keys(self, jobs: Sequence[ClipAnalysis]) -> list[str]:
        keys: list[str] = []
        for job in jobs:
            # A video shows ids that depend on every clip before it.
            video = (str(self.outputs.video), keys[-1:]) if self.outputs.video else None
            keys.append(self._store.key(job.path, job.known, job.portraits, video) if self._many else "")
        return keys

    def _track_here(self, index: int, job: ClipAnalysis) -> ClipRecord:
        record = ClipRecord()

        def remembered(moments: Iterable[Moment]) -> Iterator[Moment]:
            for moment in moments:
                record.moments.append(moment._replace(result=None))
                yield moment

        with suppress(_ClipFailedError), job.running(record) as (video, moments), ExitStack() as stack:
            sinks: list[Sink] = [self.window] if self.window else []
            if video and (path := self.outputs.video_path(index)):
                sinks.append(AnnotatedVideo(stack.enter_context(write_copy(path, video))))
            self._write(index, record, remembered(moments) if self._many else moments, sinks)
            if record.error:
                raise _ClipFailedError
        return record

    def _write(self, index: int, record: ClipRecord, moments: Iterable[Moment], sinks: Sequence[Sink] = ()) -> None:
        clip = self.clips[index]
        if not self.known:
            joinable = self._many and not clip.time_lapse
            moments = self._splicer.splice(moments, clip.recorder, clip.started_at if joinable else None)
        with suppress(_ClipFailedError), self.outputs.clip_rows(index) as export:

            def write_rows(moment: Moment) -> None:
                place = clip.place(moment.frame, moment.time_s)
                export.write(TrackRow(place, plate) for plate in moment.plates)

            # Rows wait for the end of the clip if they are to carry each track's final text.
            waiting: list[Moment] = []
            try:
                for moment in moments:
                    for sink in sinks:
                        assert moment.result
                        sink.write(moment.result)
                    self._vehicles.see(clip.place(moment.frame, moment.time_s), moment.plates)
                    if moment.plates and self.recipe.read:
                        waiting.append(moment._replace(result=None))
                    elif moment.plates:
                        write_rows(moment)
                ids = self._ids(record)
                final = {ids.get(own_id): reading for own_id, reading in record.readings.items()}
                waiting = [_with_texts(moment, final) for moment in waiting]
            finally:
                for moment in waiting:
                    write_rows(moment)
            if record.error:
                raise _ClipFailedError
        self.outcome.repeated += self._splicer.repeated
        open_ids = self._known_ids or self._splicer.open_ids
        self.outputs.write_vehicles(self._vehicles.end_clip(clip, record, self._ids(record), open_ids))
        self.outcome.plates = max(self.outcome.plates, len(self._known_ids), *self._splicer.ids.values())

    def _ids(self, record: ClipRecord) -> dict[int, int]:
        return {track_id: track_id for track_id in record.portraits} if self.known else self._splicer.ids


def _with_texts(moment: Moment, readings: Mapping[int | None, Reading]) -> Moment:
    plates = (readings.get(plate.track_id, Reading()).written_on(plate) for plate in moment.plates)
    return moment._replace(plates=tuple(plates))
