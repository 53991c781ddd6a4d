"""Going through a finished run's clips again, for pictures and texts. Nothing is tracked, and the ids are kept."""

from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass
from functools import partial

from ...base.errors import UserError
from ...base.packing import PackedList
from ...batch.executor import Executor
from ...batch.outcome import Outcome
from ...batch.resume import ResumeStore
from ...batch.runner import Runner
from ...batch.tasks import Task
from ...card.analysis import ClipAnalysis
from ...card.destination import Destination
from ...card.records import ClipRecord
from ...core import FrameResult, Plate
from ...footage.clips import Clip
from ...loop.chronicle import Chronicle
from ...loop.events import Update
from ...loop.recipe import Recipe
from ...results.vehicles import Vehicle
from ...video.reader import VideoFile
from .finished import FinishedRun


@dataclass(frozen=True, kw_only=True)
class ClipReplay(ClipAnalysis):
    plates: PackedList[tuple[int, Plate]]

    def _updates(self, video: VideoFile) -> Generator[list[Update]]:
        by_frame = defaultdict(list)
        for index, plate in self.plates:
            by_frame[index].append(plate)
        chronicle, last = Chronicle(self.recipe.settings, self.recipe.reader()), max(by_frame)
        for frame in video.frames():
            plates = tuple(by_frame.get(frame.index, ()))
            if not all(plate.box.clipped(*frame.size).area for plate in plates):
                raise UserError(f"{self.path}: the tracks lie outside its picture, so they are another video's")
            yield [chronicle.add([FrameResult(frame, plates)])]
            if frame.index == last:
                yield [chronicle.finish()]
                return
        raise UserError(f"{self.path}: the tracks run past its end, so they are another video's")


def replay(run: FinishedRun, recipe: Recipe, destination: Destination, executor: Executor) -> Outcome:
    vehicles, last_clips = run.vehicles(), run.last_clips()

    def hand_over(complete: list[Vehicle]) -> None:
        for vehicle in complete:
            vehicle.reading = run.readings.get(vehicle.track_id, vehicle.reading)  # the user may have corrected it
            if vehicle.portrait:
                destination.add_vehicle(vehicle)

    def take(clip: Clip, record: ClipRecord) -> None:
        vehicles.take_best(clip, record, {track_id: track_id for track_id in record.portraits})
        hand_over([vehicles.pop(track_id) for track_id in record.portraits if last_clips[track_id] is clip])

    tasks = [
        Task(
            clip.path,
            ClipReplay(clip.path.absolute(), recipe, portraits=destination.portraits or (), plates=plates),
            partial(take, clip),
        )
        for clip, plates in run.clips()
    ]
    store = ResumeStore(destination.resume_folder if len(tasks) > 1 else None, ClipRecord, recipe.fingerprint)
    with store.until_done(), destination.opened():
        outcome = Runner(tasks, executor, store, "reading").run()
        hand_over(vehicles.close())
    return outcome
