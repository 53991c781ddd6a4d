"""Gathering each vehicle's record across the clips of a run."""

from collections.abc import Collection, Iterable

from ..core import Plate
from ..core.places import Place
from ..footage.clips import Clip
from ..reading.fusion import Reading
from ..results.vehicles import Vehicle
from .records import ClipRecord


class Vehicles:
    """Holds only the vehicles that a later clip may continue."""

    def __init__(self) -> None:
        self._open: dict[int, Vehicle] = {}

    def see(self, place: Place, plates: Iterable[Plate]) -> None:
        for plate in plates:
            vehicle = self._open.setdefault(plate.track_id, Vehicle(plate.track_id, place, place))
            if vehicle.last.source == place.source:
                vehicle.duration_s += place.time_s - vehicle.last.time_s
            else:  # the step over a join is one of its own frames long
                vehicle.duration_s += vehicle.duration_s / max(vehicle.frames - 1, 1)
            vehicle.last, vehicle.frames = place, vehicle.frames + 1

    def end_clip(self, clip: Clip, record: ClipRecord, ids: dict[int, int], open_ids: Collection[int]) -> list[Vehicle]:
        """Take the clip's portraits and texts. Returns the vehicles that are now complete."""
        for own_id, track_id in ids.items():
            if vehicle := self._open.get(track_id):
                portrait, reading = record.portraits.get(own_id), record.readings.get(own_id, Reading())
                if portrait and (not vehicle.portrait or portrait.quality > vehicle.portrait.quality):
                    vehicle.best, vehicle.portrait = clip.place(portrait.frame, portrait.time_s), portrait
                vehicle.reading = vehicle.reading.or_better(reading)
        return self.close(keep=open_ids)

    def close(self, keep: Collection[int] = ()) -> list[Vehicle]:
        return [self._open.pop(track_id) for track_id in sorted(self._open) if track_id not in keep]
