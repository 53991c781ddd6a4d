"""Choosing the footage between two times."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path

from ..base.errors import UserError
from ..core.spans import Span
from ..video.containers import read_length_s
from .clips import Clip, find_clips
from .typed_times import TypedTime

_DAY = timedelta(days=1)
_LOOP = timedelta(minutes=30)  # a clip that began longer ago than this is opened only if its camera began none since
_LISTED = 6

Period = tuple[datetime, datetime]


@dataclass(frozen=True)
class Selection:
    start: TypedTime | None = None
    end: TypedTime | None = None
    clock_offset: timedelta = timedelta()

    def __str__(self) -> str:
        return " ".join(map(str, self._typed))

    def __bool__(self) -> bool:
        return bool(self._typed or self.clock_offset)

    @property
    def _typed(self) -> list[TypedTime]:
        return [typed for typed in (self.start, self.end) if typed]

    def clips(self, inputs: Sequence[Path], say: Callable[[str], None]) -> list[Clip]:
        """Those with footage in the period, each with its span."""
        clips = list(map(self._corrected, find_clips(inputs)))
        if not self._typed:
            return clips
        if len(clips) == 1:
            return [self._of_one(clips[0])]
        if offsets := [typed for typed in self._typed if not typed.is_on_clock]:
            raise UserError(f"{offsets[0]} is an offset into one clip, and there are {len(clips):,}; give a time")
        timeline = _Timeline(clips)
        if not (chosen := self._on_clock(timeline)):
            raise UserError(f"there is no footage for {self}; {timeline}")
        for clip in timeline.undated:
            say(f"warning: {clip.path}: its time is not known, so it was left out")
        return chosen

    def _corrected(self, clip: Clip) -> Clip:
        if not (self.clock_offset and clip.started_at):
            return clip
        return replace(clip, started_at=clip.started_at + self.clock_offset, started_at_from="corrected")

    def _of_one(self, clip: Clip) -> Clip:
        """12:30 may be the time of day or an offset, and is whichever the clip holds."""
        length_s, timeline = read_length_s(clip.path), _Timeline([clip])
        readings = self._on_clock(timeline) if all(typed.is_on_clock for typed in self._typed) else []
        offsets = [typed.offset_s if typed else unset for typed, unset in ((self.start, 0.0), (self.end, math.inf))]
        start_s, end_s = offsets
        if start_s is not None and end_s is not None and start_s < min(end_s, length_s or math.inf):
            readings.append(replace(clip, span=Span(start_s, end_s)))
        # A reading that cuts nothing off, as 0:30 on the clock does of a clip from noon, was hardly meant.
        cutting = [one for one in readings if one.span.start_s or one.span.end_s < (length_s or math.inf)]
        if len({one.span for one in cutting}) > 1:
            raise UserError(f"{self} is ambiguous: write + before an offset into the clip, or the date before a time")
        if readings:
            return (cutting or readings)[0]
        if None in offsets and not all(typed.is_on_clock for typed in self._typed):
            raise UserError(f"{self}: give two times on the clock, or two offsets into the clip")
        length = f"it is {length_s:.1f} s long, and " if length_s else ""
        raise UserError(f"{clip.path}: there is no footage for {self}; {length}{timeline}")

    def _on_clock(self, timeline: "_Timeline") -> list[Clip]:
        """A time with no date is on the one day that has footage then."""
        days = {day - _DAY * before for day in timeline.days for before in range(len(self._typed))}
        periods = sorted({period for day in days if (period := self._period_on(day))})
        found = {period: clips for period in periods if (clips := timeline.within(*period))}
        if len(found) > 1 and len(self._typed) == 1:  # as for a drive over midnight
            found = {period: found[period] for period in found if any(map(timeline.spans, period))} or found
        if len({tuple(clips) for clips in found.values()}) > 1:
            dates = [f"{start if self.start else end:%Y-%m-%d}" for start, end in found]
            listed = ", ".join(dates[:_LISTED]) + ", …" * (len(dates) > _LISTED)
            raise UserError(f"{self} is ambiguous: it may be on {listed}; give the date too")
        return next(iter(found.values()), [])

    def _period_on(self, day: date) -> Period | None:
        start = self.start.on(day) if self.start else datetime.min
        end = self.end.on(start.date() if self.start else day) if start and self.end else datetime.max
        if not (start and end):
            return None
        if self.end and end <= start:  # it may run over midnight, but 14:35 to 14:30 is a slip
            end = self.end.on(start.date() + _DAY) or end
            if not start < end < start + _DAY / 2:
                return None
        return start, end


class _Timeline:
    """The clips by their starts. One is opened only if its length matters, so a full card costs next to nothing."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.undated = [clip for clip in clips if not clip.started_at]
        self._dated = [(clip, clip.started_at) for clip in clips if clip.started_at]
        self._starts: dict[str, list[datetime]] = {}
        for clip, at in sorted(self._dated, key=lambda dated: dated[1]):
            self._starts.setdefault(clip.recorder, []).append(at)
        self._length_s = cache(read_length_s)
        lasts = [(clip, at) for clip, at in self._dated if at == self._starts[clip.recorder][-1]]
        ends = [at + timedelta(seconds=self._length_s(clip.path) or 0) for clip, at in lasts]
        self._bounds = (min(at for _, at in self._dated), max(ends)) if ends else None
        self.days = {at.date() for _, at in self._dated} | {end.date() for end in ends}

    def __str__(self) -> str:
        if not self._bounds:
            return "no time of day is known from a name or a header"
        return "the footage runs from {:%Y-%m-%d %H:%M:%S} to {:%Y-%m-%d %H:%M:%S}".format(*self._bounds)

    def spans(self, moment: datetime) -> bool:
        return bool(self._bounds and self._bounds[0] <= moment <= self._bounds[1])

    def within(self, start: datetime, end: datetime) -> list[Clip]:
        """A time-lapse is taken whole, as only its first frame's time is known."""
        chosen = []
        for clip, at in self._dated:
            if at < end and (at >= start or self._reaches(clip, at, start)):
                end_s = math.inf if end == datetime.max else (end - at).total_seconds()
                span = Span(max((start - at).total_seconds(), 0.0), end_s)
                chosen.append(clip if clip.time_lapse else replace(clip, span=span))
        return chosen

    def _reaches(self, clip: Clip, at: datetime, moment: datetime) -> bool:
        """Whether a clip that began before the moment may go on past it."""
        starts = self._starts[clip.recorder]
        is_latest = at == starts[bisect_left(starts, moment) - 1]
        if not (is_latest or moment - at < _LOOP):
            return False
        length_s = None if clip.time_lapse else self._length_s(clip.path)
        return (moment - at).total_seconds() < length_s if length_s else is_latest and moment - at < _DAY
