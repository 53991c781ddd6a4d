"""Joining loop recordings: ids that are unique across a run, kept over a seam, and overlaps counted once.

Times in names can be a second off, so they only say where to look. The pictures decide.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, islice

import cv2
import numpy as np
from numpy.typing import NDArray

from ..core import Box, Image, Plate
from ..tracking.matching import match
from .records import Moment

_THUMBNAIL = (24, 14)
_CLOCK_SLACK_S = 1.25
_HEAD_FRAMES = 12
_SAME_FRAME = 2.0  # the RMS difference in grey levels that encoding twice can make
_CARRY_S = 0.5


def thumbnail(luma: Image) -> bytes:
    step = max(1, luma.shape[0] // (8 * _THUMBNAIL[1]))
    sparse = cv2.resize(luma[::step], (8 * _THUMBNAIL[0], 8 * _THUMBNAIL[1]), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(sparse, _THUMBNAIL, interpolation=cv2.INTER_AREA).tobytes()


def _pixels(moments: Sequence[Moment]) -> NDArray[np.float32]:
    return np.array([np.frombuffer(moment.thumbnail, np.uint8) for moment in moments], np.float32)


def _difference(a: NDArray[np.float32], b: NDArray[np.float32]) -> float:
    return float(np.sqrt(np.mean((a - b) ** 2)))


@dataclass
class _Tail:
    """The clip that reaches furthest in its camera's recording, with the run's ids."""

    recorder: str
    started_at: datetime
    moments: list[Moment]

    @property
    def period_s(self) -> float:
        return (self.moments[-1].time_s - self.moments[0].time_s) / max(len(self.moments) - 1, 1)

    def find(self, head: Sequence[Moment], started_at: datetime) -> int | None:
        """Where a new clip begins among these frames: one past the last for a seam, and None for a gap."""
        offset_s, end = (started_at - self.started_at).total_seconds() + head[0].time_s, len(self.moments)
        overlap_s = self.moments[-1].time_s + self.period_s - offset_s
        if overlap_s < -_CLOCK_SLACK_S or offset_s < -_CLOCK_SLACK_S:
            return None
        times = [moment.time_s for moment in self.moments]
        first, last = bisect_left(times, offset_s - _CLOCK_SLACK_S), bisect_left(times, offset_s + _CLOCK_SLACK_S)
        new, old = _pixels(head), _pixels(self.moments[first : last + len(head)] or self.moments[-1:])
        motion = _difference(new[1:], new[:-1]) if len(head) > 1 else 0.0
        costs = [_difference(old[at : at + len(new)], new[: len(old) - at]) for at in range(last - first)]
        if costs:
            best = min(range(len(costs)), key=lambda at: (costs[at], abs(times[first + at] - offset_s)))
            # In a still scene every alignment fits, so only the clock can show that frames repeat.
            if costs[best] < _SAME_FRAME and (costs[best] < 0.5 * motion or overlap_s > _CLOCK_SLACK_S):
                return first + best
        follows_on = _difference(_pixels(self.moments[-1:]), new[:1]) < 2.5 * motion + _SAME_FRAME
        return end if overlap_s <= _CLOCK_SLACK_S and follows_on else None

    def last_places(self) -> dict[int, tuple[float, Plate, tuple[float, float]]]:
        """For each plate still in view at the end: when it was last seen, as what, and its velocity."""
        firsts: dict[int, tuple[float, Box]] = {}
        places = {}
        for moment in self.moments:
            for plate in moment.plates if moment.time_s > self.moments[-1].time_s - _CARRY_S else ():
                then_s, then = firsts.setdefault(plate.track_id, (moment.time_s, plate.box))
                elapsed_s = moment.time_s - then_s or 1
                velocity = (plate.box.cx - then.cx) / elapsed_s, (plate.box.cy - then.cy) / elapsed_s
                places[plate.track_id] = moment.time_s, plate, velocity
        return places


class Splicer:
    """Takes a run's clips in order."""

    def __init__(self) -> None:
        self.last_id = 0
        self._tail: _Tail | None = None
        self.ids: dict[int, int] = {}
        """The current clip's own ids, and the run's for them."""
        self.repeated = 0
        """The current clip's frames that an earlier clip had already shown."""

    @property
    def open_ids(self) -> set[int]:
        """The ids that a later clip may yet continue."""
        return set(self._tail.last_places()) if self._tail else set()

    def splice(self, moments: Iterable[Moment], recorder: str, started_at: datetime | None) -> Iterator[Moment]:
        """A clip's moments, one for one, with the run's ids. The first `repeated` were shown by an earlier clip."""
        self.ids, self.repeated = {}, 0
        tail = self._tail if self._tail and self._tail.recorder == recorder else None
        moments = iter(moments)
        head = list(islice(moments, _HEAD_FRAMES if tail and started_at else 0))
        start = tail.find(head, started_at) if tail and started_at and head else None
        old = tail.moments[start:] if tail and start is not None else []
        carried = tail.last_places() if tail and start is not None else {}
        # When this clip's first frame was, on the old clip's clock.
        origin_s = old[0].time_s if old else tail.moments[-1].time_s + tail.period_s if tail else 0.0
        kept = []
        for number, moment in enumerate(chain(head, moments)):
            repeats = self.repeated == number < len(old)
            if repeats and _difference(_pixels([moment]), _pixels([old[number]])) < 2 * _SAME_FRAME:
                self.repeated += 1
                self._inherit(moment.plates, {plate.track_id: plate.box for plate in old[number].plates})
            elif carried:
                now_s = origin_s + moment.time_s - head[0].time_s
                carried = {i: place for i, place in carried.items() if now_s - place[0] < 2 * _CARRY_S}
                ahead = {i: p.box.moved(vx * (now_s - t), vy * (now_s - t)) for i, (t, p, (vx, vy)) in carried.items()}
                self._inherit(moment.plates, ahead)
            is_new = self.repeated <= number
            plates = tuple(sorted(self._renumbered(moment.plates, is_new), key=lambda plate: plate.track_id))
            renumbered = moment._replace(plates=plates)
            if started_at:
                kept.append(renumbered)
            yield renumbered
        if self.repeated < len(kept) or not started_at:
            self._tail = _Tail(recorder, started_at, kept) if started_at else None

    def _inherit(self, plates: Sequence[Plate], earlier: dict[int, Box]) -> None:
        new = [plate for plate in plates if plate.track_id not in self.ids]
        free = [track_id for track_id in earlier if track_id not in self.ids.values()] if new else []
        for old, plate in match([earlier[track_id] for track_id in free], [plate.box for plate in new]).items():
            self.ids[new[plate].track_id] = free[old]

    def _renumbered(self, plates: Sequence[Plate], give_ids: bool) -> Iterator[Plate]:
        for plate in plates:
            if give_ids and plate.track_id not in self.ids:
                self.last_id = self.ids[plate.track_id] = self.last_id + 1
            if plate.track_id in self.ids:
                yield replace(plate, track_id=self.ids[plate.track_id])
