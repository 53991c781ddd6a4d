"""Following boxes that a user drew, both ways through a clip."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from ..core import Box, Detection, Frame, Mark
from ..detection.targets import Target
from ..tracking.pursuit import Pursuit

FramesFrom = Callable[[int, int], Generator[Frame]]
"""Takes the first frame's number, and 1 or -1. `Shuttle.frames_from` is one."""

_WORTH_A_JUMP = 60  # frames


class DrawnBox(NamedTuple):
    frame: int
    box: Box
    track_id: int = 0
    after: int = -1
    before: int | None = None
    """It is followed only between these two frames."""

    def reaches(self, index: int) -> bool:
        return self.after < index and (self.before is None or index < self.before)


class Trace(NamedTuple):
    """Where a drawn box is in one frame."""

    drawn: DrawnBox
    frame: Frame
    mark: Mark
    """Its state is `added` where it was drawn, then `followed`, and `extended` just after it was lost."""
    hit: Detection | None
    """A detector's own box and corners, in `frame.square_luma`, if one knows the thing."""


def follow_drawn(frames_from: FramesFrom, boxes: Sequence[DrawnBox], targets: Sequence[Target]) -> Iterator[Trace]:
    """Forwards and then backwards, decoding only while there is something to follow. No frame is kept."""
    for step in (1, -1):
        due = [drawn for drawn in boxes if step > 0 or drawn.reaches(drawn.frame - 1)]
        due.sort(key=lambda drawn: -step * drawn.frame)
        while due:
            count = len(due)
            with closing(frames_from(due[-1].frame, step)) as frames:
                yield from _sweep(frames, due, step, targets)
            del due[count - 1 :]  # it lay beyond the frames, if it is still there


def _sweep(frames: Iterator[Frame], due: list[DrawnBox], step: int, targets: Sequence[Target]) -> Iterator[Trace]:
    """Takes boxes from the end of `due` as their frames come."""
    running: list[tuple[DrawnBox, Pursuit]] = []
    for frame in frames:
        for drawn, pursuit in running:
            if mark := pursuit.step(frame):
                yield Trace(drawn, frame, mark._replace(box=mark.box.scaled(1 / frame.pixel_aspect, 1)), pursuit.hit)
        while due and step * due[-1].frame <= step * frame.index:
            drawn = due.pop()
            if drawn.frame == frame.index and drawn.box.clipped(*frame.size).area:
                pursuit = Pursuit(frame, drawn.box.scaled(frame.pixel_aspect, 1), targets)
                running.append((drawn, pursuit))
                if step > 0:
                    yield Trace(drawn, frame, Mark(drawn.box, 0.0, "added"), pursuit.hit)
        running = [(drawn, own) for drawn, own in running if drawn.reaches(frame.index + step) and not own.is_over]
        if not running and not (due and abs(due[-1].frame - frame.index) < _WORTH_A_JUMP):
            return
