"""Events from frames as they come."""

from dataclasses import replace
from datetime import timedelta

from ..card.vehicles import Vehicles
from ..core import Plate
from ..core.places import Place
from ..loop.events import Update
from ..reading.fusion import SURE, Reading
from ..results.portraits import Portrait, PortraitPicker
from ..results.vehicles import Vehicle
from .register import Register

_UNREAD_WAIT = 3  # times as long; one in a queue may yet come near enough to be read


class Spotter:
    """Tells a register when each of one camera's vehicles is read, stops and leaves."""

    def __init__(self, register: Register, pictures: tuple[str, ...]) -> None:
        self._register, self._picker, self._vehicles = register, PortraitPicker(pictures), Vehicles()
        self._matched: dict[int, str] = {}
        self._stood: set[int] = set()

    def see(self, update: Update, now: Place) -> None:
        """`now` is the place of the update's one frame."""
        self._picker.see(update)
        for result in update.results:
            self._vehicles.see(now, result.plates)
            for plate in result.plates:
                self._follow(self._vehicles[plate.track_id], plate)
        self._end(update)
        self._register.release(now, self._vehicles)

    def finish(self, update: Update) -> None:
        """Takes the update that ends every track. More frames may come."""
        self._picker.see(update)
        self._end(update)
        self._register.release()

    def _follow(self, vehicle: Vehicle, plate: Plate) -> None:
        assert vehicle.course
        track_id, register = vehicle.track_id, self._register
        # A text stays on show as doubt about it grows, but an event takes only a sure one.
        vehicle.reading = Reading.on(plate) if plate.text_confidence >= SURE else Reading(candidates=plate.candidates)
        text = vehicle.reading.text
        if self._matched.get(track_id) != text and register.entry_for(text):
            self._matched[track_id] = text
            register.match(_portrayed(vehicle, self._picker.so_far(track_id)))
        has_stopped = vehicle.course.still_s >= register.still_s * (1 if text else _UNREAD_WAIT)
        if has_stopped and track_id not in self._stood:
            self._stood.add(track_id)
            register.stand(_portrayed(vehicle, self._picker.so_far(track_id)))

    def _end(self, update: Update) -> None:
        for ending in update.ended:
            vehicle = self._vehicles.pop(track_id := ending.plate.track_id)
            vehicle.reading = ending.reading
            self._matched.pop(track_id, None)
            self._stood.discard(track_id)
            self._register.leave(_portrayed(vehicle, self._picker.portraits.pop(track_id)))


def _portrayed(vehicle: Vehicle, portrait: Portrait) -> Vehicle:
    last = vehicle.last
    captured_at = last.captured_at and last.captured_at - timedelta(seconds=last.time_s - portrait.time_s)
    vehicle.portrait = portrait
    vehicle.best = replace(last, frame=portrait.frame, time_s=portrait.time_s, captured_at=captured_at)
    return vehicle
