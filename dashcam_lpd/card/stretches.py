"""Telling which rows of a table are one vehicle's. Ids alone do not, in tables of several runs joined together."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from ..core import Box
from ..core.places import Place
from ..files.tables import TableRow
from ..footage.clips import Clip
from ..reading.text import folded
from ..results.corrections import TrackText
from ..results.schema import read_position
from .reunions import HIDDEN_S

STRETCH_S = 2
_LOST_S = 3.5  # a plate keeps its id for 2 s unseen, and the clock in a name can be over a second out
_CLOCK_SLACK_S = 2


class End(NamedTuple):
    frame: int
    time_s: float
    box: Box
    row: TableRow


@dataclass
class Stretch:
    """The rows of one id in `STRETCH_S` of one source, in whatever order they come."""

    first: End
    last: End
    frames: int = 0
    text: TrackText = field(default_factory=TrackText)

    def see(self, end: End) -> None:
        if end.frame == self.first.frame and not end.box.iou(self.first.box) > 0.3:
            raise end.row.error(
                f"line {self.first.row.line} gives its id to another plate in the same frame; "
                "if the table joins two runs of one clip, keep only one"
            )
        self.first = end if end.frame < self.first.frame else self.first
        self.last = end if end.frame > self.last.frame else self.last
        self.frames += 1
        self.text.see(end.row)


class Leg(NamedTuple):
    """A stretch with its clip, whose camera and start are those of the rows."""

    stretch: Stretch
    clip: Clip
    first: Place
    last: Place

    @classmethod
    def of(cls, stretch: Stretch, clip: Clip) -> "Leg":
        # A live log's clock starts anew with each run, so is taken for each stretch.
        recorded = _as_recorded(clip, stretch.first.row)
        first, last = (
            replace(recorded.place(end.frame, end.time_s), position=read_position(end.row))
            for end in (stretch.first, stretch.last)
        )
        return cls(stretch, recorded, first, last)

    def follows(self, before: "Leg") -> bool:
        """Whether one run could have given them the same id."""
        gap, is_same_clip = before.last.seconds_to(self.first), self.first.source == before.last.source
        if self.first.camera != before.last.camera or not -_CLOCK_SLACK_S <= gap <= HIDDEN_S + _CLOCK_SLACK_S:
            return False
        old, new = before.stretch.last.box, self.stretch.first.box
        if gap <= _LOST_S and (is_same_clip or math.dist((old.cx, old.cy), (new.cx, new.cy)) < 4 * max(old.w, new.w)):
            return True
        guess = folded(self.stretch.text.guess)
        return guess == folded(before.stretch.text.guess) and (is_same_clip or bool(guess))


def linked(legs: Iterable[Leg]) -> list[list[Leg]]:
    """The legs of one id, as those of each vehicle. The vehicle that the table has first comes first."""
    chains: list[list[Leg]] = []
    for leg in sorted(legs, key=lambda leg: (leg.first.captured_at or datetime.max, leg.first.source, leg.first.frame)):
        if chain := next((chain for chain in reversed(chains) if leg.follows(chain[-1])), None):
            chain.append(leg)
        else:
            chains.append([leg])
    return sorted(chains, key=lambda chain: chain[0].stretch.first.row.line)


def _as_recorded(clip: Clip, row: TableRow) -> Clip:
    """The row's own time goes first: it was settled among clips that had no plates, and so have no rows."""
    clip = replace(clip, camera=row.text("camera") or clip.camera)
    origin = row.text("captured_at_from").lower()
    if "captured_at_from" in row.cells and not (row.text("captured_at") or clip.time_lapse):
        return replace(clip, started_at=None, started_at_from="")
    if clip.started_at_from == "name" and origin in ("", "name"):
        return clip
    try:
        # Rows cut their times to the millisecond, which would put a start in the second before its own.
        at = datetime.fromisoformat(row.text("captured_at")) - timedelta(seconds=row.number("time_s") - 0.0011)
    except (ValueError, OverflowError):
        return clip  # a spreadsheet has respelled the date, so the clip itself is asked
    at = at.replace(tzinfo=None)
    agrees = clip.started_at and abs(at - clip.started_at) < timedelta(seconds=1)
    return replace(clip, started_at=at, started_at_from=origin or (clip.started_at_from if agrees else ""))
