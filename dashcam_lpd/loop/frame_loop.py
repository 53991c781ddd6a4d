"""The frame loop: find cuts, scan the frames that are due, glance at the rest, and track on all."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

from ..base.threads import run_ahead
from ..core import Frame
from ..vision.cuts import CutDetector
from .events import Update
from .follower import Follower
from .scanners import Finds, FindSource

_SCANS_AHEAD = 16  # frames; enough that scanning goes on while a new car is traced back

_Scanned = tuple[Frame, list[Finds]]


class FrameLoop:
    """Shows each frame to every follower, and gives their updates in the followers' order."""

    def __init__(self, *followers: Follower) -> None:
        self._followers = followers
        self._cuts = CutDetector()

    def run(self, frames: Iterable[Frame], *, is_time_lapse: bool = False) -> Generator[list[Update]]:
        """For a recording. Each follower's scanning runs ahead on a thread, with no effect on the results."""
        scanned: Iterator[_Scanned] = map(self._begin, _marked(frames, is_time_lapse))
        ahead = _SCANS_AHEAD // min(len(self._followers), 2)
        with ExitStack() as stages:
            for follower in self._followers:
                stage = run_ahead(map(partial(_scan, follower.scanner), scanned), ahead)
                scanned = stages.enter_context(closing(stage))
            for frame, finds in scanned:
                yield self._track(frame, finds)
        yield self.finish()

    def step(self, frame: Frame) -> list[Update]:
        """For frames that come one at a time."""
        frame, _ = self._begin(frame)
        return self._track(frame, [follower.scanner.search(frame) for follower in self._followers])

    def finish(self) -> list[Update]:
        """End every track. If more frames come, ids go on counting."""
        return [follower.finish() for follower in self._followers]

    def _begin(self, frame: Frame) -> _Scanned:
        is_cut, is_jump = self._cuts.change(frame.luma)
        return replace(frame, after_cut=is_cut, after_jump=is_jump or frame.after_jump), []

    def _track(self, frame: Frame, finds: list[Finds]) -> list[Update]:
        return [follower.track(frame, own) for follower, own in zip(self._followers, finds, strict=True)]


def _scan(scanner: FindSource, scanned: _Scanned) -> _Scanned:
    frame, finds = scanned
    return frame, [*finds, scanner.search(frame)]


def _marked(frames: Iterable[Frame], is_time_lapse: bool) -> Iterator[Frame]:
    """With what a recording can tell in advance."""
    for frame, following in pairwise(chain(frames, [None])):
        assert frame
        yield replace(frame, after_jump=is_time_lapse, is_last=following is None)
