"""Going through a finished run's clips again, for pictures and texts. Nothing is tracked, and the ids are kept."""

from collections import Counter, defaultdict
from collections.abc import Collection, Generator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial

from ..base.errors import FileFailed, UserError
from ..base.packing import PackedList
from ..batch.executor import Executor
from ..batch.outcome import Outcome
from ..batch.resume import ResumeStore
from ..batch.runner import Runner
from ..batch.tasks import Task
from ..core import FrameResult, Mark
from ..core.spans import Span
from ..files.paths import is_there
from ..footage.clips import Clip
from ..footage.gps.locator import Locator
from ..loop.chronicle import Chronicle
from ..loop.events import Update
from ..loop.recipe import Recipe
from ..results.vehicles import Vehicle
from ..video.reader import VideoFile
from .analysis import ClipAnalysis
from .destination import Destination
from .finished import FinishedRun, TimedPlate
from .records import ClipRecord
from .spots import SpotCheck


@dataclass(frozen=True, kw_only=True)
class ClipReplay(ClipAnalysis):
    rows: PackedList[TimedPlate]

    def _updates(self, video: VideoFile) -> Generator[list[Update]]:
        by_frame = defaultdict(list)
        for index, _, plate in self.rows:
            by_frame[index].append(plate)
        marks = ((index, Mark(p.box, p.confidence, p.state)) for index, plates in by_frame.items() for p in plates)
        spots = SpotCheck(self.path, marks, self.recipe.target())
        chronicle, last = Chronicle(self.recipe.settings, self.recipe.reader()), max(by_frame)
        for frame in video.frames():
            plates = tuple(by_frame.get(frame.index, ()))
            if not all(plate.box.clipped(*frame.size).area for plate in plates):
                raise UserError(f"{self.path}: the tracks lie outside its picture, so they are another video's")
            spots.see(frame)
            yield [chronicle.add([FrameResult(frame, plates)])]
            if frame.index == last:
                spots.finish()
                yield [chronicle.finish()]
                return
        raise UserError(f"{self.path}: the tracks run past its end, so they are another video's")


def replay(
    run: FinishedRun, recipe: Recipe, destination: Destination, executor: Executor, ids: Collection[int] | None = None
) -> Outcome:
    """For these vehicles, or all. One whose clips have gone, or are not its own, is handed over with no portrait."""
    vehicles, locator = run.vehicles(ids), Locator(run.clips)
    clips_left = Counter({i: len(run.clips_of(i)) for i in (run.texts if ids is None else ids)})

    def hand_over(complete: list[Vehicle]) -> None:
        for vehicle in complete:
            if (stored := run.texts[vehicle.track_id].reading()) is not None:
                vehicle.reading = stored
            destination.add_vehicle(vehicle)

    def take(clip: Clip, record: ClipRecord) -> None:
        _check_texts(run, clip, record)
        destination.add_clip(clip := locator.located(clip))
        vehicles.take_best(clip, record, {track_id: track_id for track_id in record.portraits})
        clips_left.subtract(record.portraits.keys())
        hand_over([vehicles.pop(track_id) for track_id in record.portraits if not clips_left[track_id]])

    tasks, gone, kinds = [], [], destination.portraits or ()
    for clip, rows in run.rows(ids):
        if is_there(clip.path):
            span = Span(max(min(row.time_s for row in rows) - 1, 0))  # with room for a time that was rounded
            job = ClipReplay(clip.path.absolute(), recipe, portraits=kinds, span=span, rows=rows)
            tasks.append(Task(clip.path, job, partial(take, clip)))
        else:
            gone.append(clip.path)
    store = ResumeStore(destination.resume_folder if len(tasks) > 1 else None, ClipRecord, recipe.fingerprint)
    with store.until_done(), destination.opened():
        outcome = Runner(tasks, executor, store, "reading").run() if tasks else Outcome()
        hand_over(vehicles.close())
    outcome.notes += locator.notes
    if gone:
        others = f", nor are {len(gone) - 1:,} more" if gone[1:] else ""
        outcome.notes.append(f"{gone[0]} is no longer there{others}; its vehicles are listed from the table")
    return outcome


def _check_texts(run: FinishedRun, clip: Clip, record: ClipRecord) -> None:
    """Another clip can have plates in the same places, as the car ahead is always in the middle."""
    pairs = [(run.texts[i].guess, new.text) for i, new in record.readings.items() if new.text and run.texts[i].guess]
    unlike = [(old, new) for old, new in pairs if SequenceMatcher(None, old, new).ratio() < 0.3]
    if 2 * len(unlike) > len(pairs):
        old, new = unlike[0]
        raise FileFailed(f"{clip.path}: it shows {new} where the tracks have {old}, so they are another video's")
