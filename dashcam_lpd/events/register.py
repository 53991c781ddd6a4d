"""Telling a new vehicle from one that is seen again, so that each gets one event. It serves live and recordings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from ..base.limits import STILL_S
from ..card.reunions import HIDDEN_S
from ..card.vehicles import Vehicles
from ..core.places import Place
from ..reading.fusion import Reading
from ..reading.text import folded
from ..results.courses import Course, is_in_place
from ..results.vehicles import Vehicle
from .event import Event
from .watch_file import Watched
from .watch_list import WatchList

_MOMENT_S = 5.0  # for which a plate that cannot be read is known again by its place alone
_STAYED_S = 1.0  # a passing plate that is glimpsed may seem still for less
_HANDOVER_S = 0.3  # a lost track may coast on while the next has begun
_REACH = 1.5  # plate lengths
_AGREED, _LEGIBLE, _ALIKE = 0.2, 0.3, 0.6
_PARKED_S = 3600  # a parked car that is unseen for longer may well have left and come back
_UNDECIDED_S = 300  # a track is known for a continuation only once it is read, stops or ends


@dataclass(eq=False)
class _Visit:
    """One vehicle's stay, which may be several tracks."""

    track_id: int
    latest: Vehicle
    """It grows for as long as its track does."""
    earlier: Vehicle | None = None
    superseded: Vehicle | None = None
    """The track before the latest, whose own end may be yet to come."""
    told: str | None = None
    """The text in its `vehicle` event, once it has had one."""
    matched: str = ""

    @property
    def whole(self) -> Vehicle:
        """A copy. It has the best portrait."""
        parts = [part for part in (self.earlier, self.latest) if part]
        track_id, vehicles = self.track_id, Vehicles()
        for part in parts:
            vehicles.add(replace(part, track_id=track_id))
        best = max(parts, key=lambda part: part.portrait.quality if part.portrait else -1)
        return replace(
            vehicles[track_id], best=best.best, portrait=best.portrait, crops=best.crops, reading=self.reading
        )

    @property
    def reading(self) -> Reading:
        """The latest sure one, as a track that was joined on by its place may yet prove to be another vehicle."""
        latest = self.latest.reading
        return latest if latest.text or not self.earlier else latest.or_better(self.earlier.reading)


class Register:
    """For one camera. It is given vehicles with their portraits, and gives `emit` the events that are due."""

    def __init__(self, emit: Callable[[Event], object], watch: WatchList | None, still_s: float = STILL_S) -> None:
        self._emit, self._watch, self.still_s = emit, watch, still_s
        self._visits: list[_Visit] = []
        self._held: list[_Visit] = []

    def entry_for(self, text: str) -> Watched | None:
        return self._watch.find(text) if self._watch else None

    def match(self, vehicle: Vehicle) -> None:
        """For one that is in view, with a sure text."""
        self._match(self._visit_of(vehicle))

    def stand(self, vehicle: Vehicle) -> None:
        """For one that is in view, and has stopped."""
        self._tell(self._visit_of(vehicle))

    def leave(self, vehicle: Vehicle) -> None:
        """For one whose track has ended. With no text it is held back, as a next track may bring one."""
        visit = self._visit_of(vehicle)
        if visit.latest is not vehicle or self._hand_on(visit):
            return
        if visit.reading.text:
            self._tell(visit)
        elif visit not in self._held:
            self._held.append(visit)

    def release(self, now: Place | None = None, in_view: Iterable[Vehicle] = ()) -> None:
        """Report the held vehicles that cannot be continued from `now` on, nor by one in view. By default, all."""
        for visit in self._held[:]:
            is_awaited = now and visit.latest.last.seconds_to(now) <= _MOMENT_S
            heirs = (other for other in in_view if self._continues(visit, other) and not self._known(other))
            if not (is_awaited or any(heirs)):
                self._tell(visit)

    def _hand_on(self, visit: _Visit) -> bool:
        """A track ends some seconds after its last sight, and by then the next may have a visit of its own."""
        fresh = (other for other in self._visits if not other.earlier and visit.told is None is other.told)
        if heir := next((other for other in fresh if self._continues(visit, other.latest)), None):
            heir.earlier = visit.whole
            self._visits.remove(visit)
            self._held = [other for other in self._held if other is not visit]
        return bool(heir)

    def _known(self, vehicle: Vehicle) -> _Visit | None:
        return next((visit for visit in self._visits if visit.latest is vehicle or visit.superseded is vehicle), None)

    def _match(self, visit: _Visit) -> None:
        text = visit.reading.text
        if (entry := self.entry_for(text)) and folded(text) != visit.matched:
            visit.matched = folded(text)
            self._emit(Event("match", visit.whole, self._is_standing(visit), entry))

    def _tell(self, visit: _Visit) -> None:
        """A vehicle is reported again only to give a text that its first event did not have."""
        if visit in self._held:
            self._held.remove(visit)
        self._match(visit)
        text = visit.reading.text
        if visit.told is None or (text and folded(text) != folded(visit.told)):
            visit.told = text
            self._emit(Event("vehicle", visit.whole, self._is_standing(visit), self.entry_for(text)))

    def _visit_of(self, vehicle: Vehicle) -> _Visit:
        if visit := self._known(vehicle):
            return visit
        former = [visit for visit in self._visits if self._continues(visit, vehicle)]
        if visit := max(reversed(former), key=lambda each: _agreement(each.reading, vehicle.reading), default=None):
            visit.earlier, visit.superseded, visit.latest = visit.whole, visit.latest, vehicle
            self._held = [other for other in self._held if other is not visit]
            return visit
        self._forget(vehicle.last)
        self._visits.append(visit := _Visit(vehicle.track_id, vehicle))
        return visit

    def _forget(self, now: Place) -> None:
        def is_needed(visit: _Visit) -> bool:
            unseen_s = visit.latest.last.seconds_to(now) - _UNDECIDED_S
            return unseen_s <= HIDDEN_S or (unseen_s <= _PARKED_S and self._is_standing(visit))

        self._visits = list(filter(is_needed, self._visits))

    def _is_standing(self, visit: _Visit) -> bool:
        course = (visit.whole if visit.earlier else visit.latest).course
        return bool(course and course.still_s >= self.still_s)

    def _continues(self, visit: _Visit, vehicle: Vehicle) -> bool:
        before = visit.latest
        assert before.course and vehicle.course
        gap_s = before.last.seconds_to(vehicle.first)
        if not -_HANDOVER_S < gap_s <= _PARKED_S or before.last.seconds_to(vehicle.last) <= 0:
            return False
        is_back = is_in_place(before.course.last, vehicle.course.first)
        if (gap_s > HIDDEN_S and not is_back) or (agreement := _agreement(visit.reading, vehicle.reading)) < 0:
            return False
        if agreement >= _AGREED and gap_s <= HIDDEN_S:
            return True
        if gap_s <= _MOMENT_S and _carries_on(before, vehicle):
            return True
        if is_back and self._is_standing(visit):
            return agreement >= _AGREED or is_in_place(vehicle.course.first, vehicle.course.last)
        return is_back and agreement < 1 and _never_moved(before.course) and _never_moved(vehicle.course)


def _never_moved(course: Course) -> bool:
    """As with a parked car that is found only now and then, in poor light."""
    return course.still_s >= _STAYED_S and is_in_place(course.first, course.last)


def _agreement(reading: Reading, other: Reading) -> float:
    """The chance that they are of one text; or -1, if they are plainly of two."""
    if reading.text and other.text:
        return 1 if folded(reading.text) == folded(other.text) else -1
    chances = {folded(text): chance for text, chance in other.candidates}
    agreement = sum(chance * chances.get(folded(text), 0) for text, chance in reading.candidates)
    is_legible = min(reading.best.probability, other.best.probability) >= _LEGIBLE
    if is_legible and SequenceMatcher(None, folded(reading.best.text), folded(other.best.text)).ratio() < _ALIKE:
        return -1
    return agreement


def _carries_on(before: Vehicle, after: Vehicle) -> bool:
    """Whether the one starts where the other stopped, and does not go back the way that it came."""
    assert before.course and after.course
    ways = {course.direction(1 << 20) for course in (before.course, after.course)}
    is_reversed = ways in ({"towards", "away"}, {"left", "right"}, {"up", "down"})
    return is_in_place(before.course.last, after.course.first, _REACH) and not is_reversed
