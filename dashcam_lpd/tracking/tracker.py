"""The life cycle of cars: hits go to known cars, then to candidates, and the rest start candidates."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from ..core import Box, Detection, Frame, FrameResult, Plate
from ..core.tracks import PlateState
from ..detection.merging import keep_best
from ..detection.targets import Target
from .car import Car
from .dismissals import Dismissals
from .eagerness import UNCONFIRMED
from .matching import match, similarity
from .policy import Policy

_CROWD = 20  # with each further this many cars, the steady ones get less attention, to stay in real time
_STEP_S, _MAX_STEP = 0.07, 4  # 15 steps a second, at 30 or 60 fps
_MAX_HELD_PIXELS = 260_000_000  # a second of 4K at 30 fps
_MIN_LIKENESS, _MIN_JUMP_LIKENESS = 0.6, 0.5
_AWAY_S = 0.25  # the least time in which one car can take the place of another
_SPARSE_S = 0.5  # between frames; a plate may then show in only one, and cannot be followed to the next


class CarTracker:
    """Results are held back for as long as the policy's hindsight asks."""

    def __init__(self, target: Target, policy: Policy, ids: Iterator[int] | None = None) -> None:
        """Trackers that are given the same `ids` never share one."""
        self._target, self._policy = target, policy
        self._settings, self._eagerness = policy.settings, policy.eagerness
        self._ids = ids or count(1)
        self._held: deque[Frame] = deque()
        self._size = (0, 0)
        self._time_s: float | None = None
        self._steps_s: deque[float] = deque(maxlen=3)
        self._scene_frames = 0
        self.known: list[Car] = []
        self.candidates: list[Car] = []
        self._ended: list[Car] = []
        self._dismissals = Dismissals()
        self.overflowed_at: int | None = None
        """A frame in which a hit was passed over, as no more cars could be followed."""

    def update(
        self, frame: Frame, scanned: Sequence[Detection] = (), leads: Sequence[Detection] = ()
    ) -> list[FrameResult]:
        """Take the next frame, with a scan's hits or a glance's leads. Returns the results that are now final."""
        size = frame.square_luma.shape[1], frame.square_luma.shape[0]
        results = self.finish() if self._step_to(frame) or size != self._size else []
        self._size = size
        self._held.append(frame)
        self._scene_frames += 1
        if self._is_sparse:
            in_view = [car.box for car in self.known if not car.misses]
            scanned = scanned or keep_best(self._target.inspect(frame, in_view))
            self._end(self.candidates[:])
            for car in self.known:
                car.lose()
        patience = self._eagerness.patience + len(self.known) // _CROWD
        for car in self.known + self.candidates:
            car.advance(frame, max(patience, self._frames_a_step) if car.is_settled else patience)
        self._promote_glimpsed(frame, [car for car in self.candidates if self._has_left(car.box)])
        self._end([car for car in self.known + self.candidates if self._has_left(car.box)])

        hits = [hit for hit in scanned if self._counts(frame, hit)]
        unmatched, hits = self._match(frame, [car for car in self.known if not car.is_lost], hits)
        unmatched_candidates, hits = self._match(frame, self.candidates, hits)
        self._look_for(frame, unmatched + unmatched_candidates)
        self._spawn(frame, keep_best(hits + self._follow_up(frame, leads)))

        self._promote_proven(frame, self._looks)
        self._promote_glimpsed(frame, [car for car in self.candidates if car.misses])
        self._end(
            [car for car in self.known + self.candidates if car.misses and car.ttl_s <= 0 and not car.is_clinging]
        )
        hold_s = self._policy.hindsight.hold_s
        while self._held and (
            frame.time_s - self._held[0].time_s >= hold_s or len(self._held) * frame.luma.size > _MAX_HELD_PIXELS
        ):
            results.append(self._release())
        return results

    def finish(self) -> list[FrameResult]:
        """End every track, and return the results still held. Ids go on counting."""
        if self._held:
            self._promote_proven(self._held[-1], min(self._looks, self._scene_frames))
            self._promote_glimpsed(self._held[-1], self.candidates[:])
        results = [self._release() for _ in range(len(self._held))]
        self.known, self.candidates, self._ended, self._scene_frames = [], [], [], 0
        return results

    @property
    def _period_s(self) -> float:
        """The usual time from frame to frame, which one stall does not change."""
        return min(self._steps_s, default=0.0)

    @property
    def _is_sparse(self) -> bool:
        return self._period_s > _SPARSE_S

    @property
    def _frames_a_step(self) -> int:
        """How often a settled car must be followed, where hindsight corrects the frames between."""
        is_corrected = self._policy.hindsight.hold_s and self._period_s
        return min(max(1, int(_STEP_S / self._period_s)), _MAX_STEP) if is_corrected else 1

    @property
    def _looks(self) -> int:
        """How many frames can be counted on to show a passing plate: at a low frame rate, only one or two."""
        is_low = self._period_s >= _SPARSE_S / 2
        return math.ceil(_SPARSE_S / self._period_s) if is_low else self._policy.hits_to_promote

    def _step_to(self, frame: Frame) -> bool:
        """Whether a cut or a stall parts this frame from the last, and so ends every track."""
        step_s = 0.0 if self._time_s is None else frame.time_s - self._time_s
        if step_s > 0:
            self._steps_s.append(step_s)
        if len(self._steps_s) == len(self._held) == 1:  # only now is it known how many looks the first frame's cars get
            self._promote_proven(self._held[0], self._looks)
        self._time_s = frame.time_s
        return self._eagerness.ends_tracks(frame) or step_s > max(self._settings.known_ttl_s, 2 * self._period_s)

    def _counts(self, frame: Frame, hit: Detection) -> bool:
        return (
            hit.confidence >= self._settings.hit_confidence
            and hit.box.size >= self._target.min_size
            and not self._has_left(hit.box)
            and not self._is_ignored(frame, hit.box.scaled(1 / frame.pixel_aspect, 1))
        )

    def _is_ignored(self, frame: Frame, box: Box) -> bool:
        return any(region.holds(box, *frame.size) for region in self._settings.ignore)

    def _has_left(self, box: Box) -> bool:
        return box.clipped(*self._size).area <= self._eagerness.least_in_view * box.area

    def _match(self, frame: Frame, cars: list[Car], hits: list[Detection]) -> tuple[list[Car], list[Detection]]:
        """Give hits to cars. Returns the cars and hits that are left over."""
        matched = match([car.box for car in cars], [hit.box for hit in hits])
        matched = {car: hit for car, hit in matched.items() if not self._is_another(frame, cars[car], hits[hit].box)}
        for car, hit in matched.items():
            cars[car].hit(frame, hits[hit])
        taken = set(matched.values())
        return [c for i, c in enumerate(cars) if i not in matched], [h for i, h in enumerate(hits) if i not in taken]

    def _is_another(self, frame: Frame, car: Car, box: Box) -> bool:
        """Whether the plate that is in a car's place has come there while that car was out of sight."""
        luma = frame.square_luma
        if frame.after_jump and car.likeness(luma, box) < _MIN_JUMP_LIKENESS:
            return True
        was_away = car.misses > 0 and car.unseen_s > _AWAY_S
        return was_away and car.has_other_characters(luma, box, self._target.clear_size)

    def _look_for(self, frame: Frame, cars: list[Car]) -> None:
        """Check the cars' own places, which costs far less than a scan."""
        cars = [car for car in cars if car.needs_look]
        looks = self._target.inspect(frame, [car.box for car in cars])
        hits = self._unclaimed(keep_best(hit for hit in looks if self._counts(frame, hit)), but=cars)
        missed, hits = self._match(frame, [car for car in cars if car.track_id], hits)
        missed_candidates, _ = self._match(frame, [car for car in cars if not car.track_id], hits)
        for car in missed + missed_candidates:
            car.miss(frame)

    def _follow_up(self, frame: Frame, leads: Sequence[Detection]) -> list[Detection]:
        """Confirm the leads that no car explains. Cars that were just missed get them first; returns the rest."""
        leads = self._dismissals.fresh(frame.time_s, self._unclaimed(list(leads)))
        hits = self._target.confirm(frame, leads, self._settings.least_new)
        missed = [car for car in self.known + self.candidates if car.misses and not car.is_lost]
        self._dismissals.add(frame.time_s, leads, [hit.box for hit in hits] + [car.box for car in missed])
        hits = self._unclaimed([hit for hit in hits if self._counts(frame, hit)])
        return self._match(frame, missed, hits)[1]

    def _unclaimed(self, hits: list[Detection], but: Sequence[Car] = ()) -> list[Detection]:
        """The hits that are not on a plate that some car is holding."""
        if not hits:
            return hits
        holders = [car.box for car in self.known + self.candidates if not car.misses and car not in but]
        return [hit for hit in hits if not any(self._eagerness.is_held(hit.box, box) for box in holders)]

    def _spawn(self, frame: Frame, hits: list[Detection]) -> None:
        sure = [hit for hit in hits if hit.confidence >= self._settings.least_new]
        new = self._unclaimed([hit for hit in sure if self._eagerness.may_spawn(hit, frame)])
        room = max(0, self._eagerness.max_cars - len(self.known) - len(self.candidates))
        if len(new) > room:
            self.overflowed_at = frame.index
        self.candidates += [Car(frame, hit, self._policy) for hit in new[:room]]

    def _promote_proven(self, frame: Frame, looks: int) -> None:
        """Where the footage gives a plate fewer `looks` than are usually asked for, those must do."""
        needed = min(looks, self._policy.hits_to_promote)
        for car in [car for car in self.candidates if car.box.size >= self._target.min_new_size]:
            is_due = car.born < car.last_hit == frame.index and car.hits % car.hits_between_opinions == 0
            if car.is_proven(needed) or (is_due and self._is_vouched_for(car)):
                self._promote(frame, car)

    def _is_vouched_for(self, car: Car) -> bool:
        return car.last_seen.size >= self._target.clear_size and self._target.vouches(*car.last_sight)

    def _promote_glimpsed(self, frame: Frame, gone: list[Car]) -> None:
        for car in gone:
            is_held = car.born in car.marks  # without hindsight it is too late to report it
            if not is_held or car.hits > 2 * self._policy.hits_to_promote:
                continue
            if car.was_beyond_doubt(self._target.clear_size) or (car.misses <= 1 and self._is_vouched_for(car)):
                self._promote(frame, car)

    def _promote(self, frame: Frame, car: Car) -> None:
        self.candidates.remove(car)
        former = (None if self._is_sparse else self._trace_back(car)) or self._recognise(frame, car)
        if former and _were_apart(former, car):
            former = None
        if former:
            self._end([former])
            former.marks = {i: seen for i, seen in former.marks.items() if i not in car.marks}
        car.track_id = former.track_id if former else next(self._ids)
        self.known.append(car)

    def _trace_back(self, car: Car) -> Car | None:
        """Follow a plate back through the held frames. Returns the lost car that it leads to, if any."""
        past = [frame for frame in reversed(self._held) if frame.index <= car.born]
        if len(past) < 2:
            return None
        first = car.marks[car.born]
        ghost = Car(past[0], Detection(first.box, first.confidence, first.box.corners_at(first.outline)), self._policy)
        ghost.velocity = -car.velocity[0], -car.velocity[1]
        owner = None
        for later, frame in pairwise(past):
            if later.after_jump:  # such frames have all been scanned
                break
            ghost.advance(frame, self._eagerness.patience)
            owner = next((other for other in self.known if _was_at(other, frame.index, ghost.box)), None)
            if owner or ghost.is_lost or self._has_left(ghost.box):
                ghost.marks.pop(frame.index, None)
                break
            if ghost.is_coasting:
                continue
            [look] = self._target.inspect(frame, [ghost.box])
            if self._counts(frame, look) and similarity(look.box, ghost.box):
                ghost.hit(frame, look)
            else:
                ghost.miss(frame)
        car.marks = ghost.marks | car.marks
        if not (owner and owner.misses and owner.last_hit < car.born):
            return None
        is_across_gap = ghost.misses > 0 and ghost.unseen_s > _AWAY_S
        return None if is_across_gap and self._characters_differ(owner, car) else owner

    def _characters_differ(self, former: Car, car: Car) -> bool:
        return former.has_other_characters(*car.clearest_sight, self._target.clear_size)

    def _recognise(self, frame: Frame, car: Car) -> Car | None:
        """The hidden car that this one most looks like, among those that could have got here."""

        def could_be(other: Car) -> bool:
            reach = (1 + 2 * other.unseen_s) * car.box.size
            near = any(math.dist(box[:2], car.box[:2]) < reach for box in (other.box, other.last_seen))
            resized = abs(math.log(car.box.size / other.last_seen.size)) > 0.3 + 0.3 * other.unseen_s
            is_possible = near and not resized and other.misses > 0 and other.last_hit < car.born
            return is_possible and not self._characters_differ(other, car)

        alike = [(other.likeness(frame.square_luma, car.box), other) for other in self.known if could_be(other)]
        likeness, former = max(alike, key=lambda pair: pair[0], default=(0.0, None))
        return former if likeness >= _MIN_LIKENESS else None

    def _end(self, cars: list[Car]) -> None:
        for car in cars:
            (self.known if car.track_id else self.candidates).remove(car)
        self._ended += cars

    def _release(self) -> FrameResult:
        frame = self._held.popleft()
        plates, candidates = {}, []
        for car in self._ended + self.known + self.candidates:
            if mark := car.marks.pop(frame.index, None):
                whole = mark.box.scaled(1 / frame.pixel_aspect, 1)
                box, corners = whole.clipped(*frame.size), whole.corners_at(mark.outline)
                is_wanted = self._eagerness.reports(mark) or car.unseen_s < self._policy.hindsight.coast_s
                if not is_wanted or min(box.w, box.h) < 1 or self._is_ignored(frame, box):
                    continue
                if car.track_id:
                    state: PlateState = "detected" if mark.state == "detected" else "tracked"
                    plates[car.track_id] = Plate(
                        car.track_id, box, mark.confidence, state, outline=box.outline_of(corners)
                    )
                else:
                    candidates.append(Detection(box, mark.confidence, corners))
        self._ended = [car for car in self._ended if any(index > frame.index for index in car.marks)]
        return FrameResult(frame, tuple(plates[track_id] for track_id in sorted(plates)), tuple(candidates))


def _were_apart(former: Car, car: Car) -> bool:
    """Whether the car has been traced back to a frame in which the former one was seen somewhere else."""
    shared = ((seen, car.marks[index]) for index, seen in former.marks.items() if index in car.marks)
    return any(seen.state != UNCONFIRMED and not similarity(seen.box, other.box) for seen, other in shared)


def _was_at(car: Car, index: int, box: Box) -> bool:
    seen = car.marks.get(index)
    return bool(seen and seen.state != UNCONFIRMED and similarity(seen.box, box) > 0.4)
