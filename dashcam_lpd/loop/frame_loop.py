"""The frame loop: find cuts, scan the frames that are due, glance at the rest, and track on all."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, pairwise

from ..base.threads import run_ahead
from ..core import Frame
from ..vision.cuts import CutDetector
from .events import Update
from .follower import Follower
from .scanners import Finds

_SCANS_AHEAD = 16  # frames; enough that scanning goes on while a new car is traced back


class FrameLoop:
    """Shows each frame to every follower, and gives their updates in the followers' order."""

    def __init__(self, *followers: Follower) -> None:
        self._followers = followers
        self._cuts = CutDetector()

    def run(self, frames: Iterable[Frame], *, is_time_lapse: bool = False) -> Generator[list[Update]]:
        """For a recording. Scanning runs ahead on a thread, with no effect on the results."""
        with closing(run_ahead(map(self._scan, _marked(frames, is_time_lapse)), _SCANS_AHEAD)) as scanned:
            for frame, finds in scanned:
                yield self._track(frame, finds)
        yield self.finish()

    def step(self, frame: Frame) -> list[Update]:
        """For frames that come one at a time."""
        return self._track(*self._scan(frame))

    def finish(self) -> list[Update]:
        """End every track. If more frames come, ids go on counting."""
        return [follower.finish() for follower in self._followers]

    def _scan(self, frame: Frame) -> tuple[Frame, list[Finds]]:
        is_cut, is_jump = self._cuts.change(frame.luma)
        frame = replace(frame, after_cut=is_cut, after_jump=is_jump or frame.after_jump)
        return frame, [follower.scanner.search(frame) for follower in self._followers]

    def _track(self, frame: Frame, finds: list[Finds]) -> list[Update]:
        return [follower.track(frame, own) for follower, own in zip(self._followers, finds, strict=True)]


def _marked(frames: Iterable[Frame], is_time_lapse: bool) -> Iterator[Frame]:
    """With what a recording can tell in advance."""
    for frame, following in pairwise(chain(frames, [None])):
        assert frame
        yield replace(frame, after_jump=is_time_lapse, is_last=following is None)
