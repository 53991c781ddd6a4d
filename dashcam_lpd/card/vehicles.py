"""Gathering each vehicle's record across the clips of a run."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from ..core import Plate
from ..core.places import Place
from ..footage.clips import Clip
from ..reading.fusion import Reading
from ..results.courses import Course
from ..results.vehicles import Vehicle

if TYPE_CHECKING:
    from .records import ClipRecord


class Vehicles:
    """Holds only the vehicles that a later clip may continue."""

    def __init__(self) -> None:
        self._open: dict[int, Vehicle] = {}

    def see(self, place: Place, plates: Iterable[Plate]) -> None:
        for plate in plates:
            self.add(Vehicle(plate.track_id, place, place, frames=1, course=Course.at(plate.box)))

    def add(self, part: Vehicle) -> None:
        """The next stretch of a vehicle's track."""
        vehicle = self._open.setdefault(part.track_id, part)
        if vehicle is part:
            return
        if vehicle.last.source == part.first.source:
            step_s = part.first.time_s - vehicle.last.time_s
        else:  # the step over a join is one of its own frames long
            step_s = vehicle.duration_s / max(vehicle.frames - 1, 1)
        vehicle.duration_s += step_s + part.duration_s
        vehicle.last, vehicle.frames = part.last, vehicle.frames + part.frames
        if vehicle.course and part.course:
            vehicle.course = vehicle.course.then(part.course, step_s)

    def take_best(self, clip: Clip, record: "ClipRecord", ids: Mapping[int, int]) -> None:
        """The clip's portraits and texts, where they are the best so far. `ids` gives the run's for the clip's own."""
        for own_id, track_id in ids.items():
            if vehicle := self._open.get(track_id):
                portrait, reading = record.portraits.get(own_id), record.readings.get(own_id, Reading())
                if portrait and (not vehicle.portrait or portrait.quality > vehicle.portrait.quality):
                    vehicle.best, vehicle.portrait = clip.place(portrait.frame, portrait.time_s), portrait
                vehicle.reading = vehicle.reading.or_better(reading)

    def __getitem__(self, track_id: int) -> Vehicle:
        return self._open[track_id]

    def __iter__(self) -> Iterator[Vehicle]:
        return iter(self._open.values())

    def pop(self, track_id: int) -> Vehicle:
        return self._open.pop(track_id)

    def close(self, keep: Collection[int] = ()) -> list[Vehicle]:
        """The vehicles that are now complete: all but those to `keep`."""
        return [self.pop(track_id) for track_id in sorted(self._open) if track_id not in keep]
