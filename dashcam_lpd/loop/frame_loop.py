"""The frame loop: find cuts, scan the frames that are due, and track on all."""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace

from ..base.threads import run_ahead
from ..core import Detection, Frame
from ..vision.cuts import CutDetector
from .events import Update
from .follower import Follower

_SCANS_AHEAD = 8  # frames; enough that tracking goes on through one scan


class FrameLoop:
    """Shows each frame to every follower, and gives their updates in the followers' order."""

    def __init__(self, *followers: Follower) -> None:
        self._followers = followers
        self._cuts = CutDetector()

    def run(self, frames: Iterable[Frame]) -> Generator[list[Update]]:
        """For a recording. Scanning runs ahead on a thread, with no effect on the results."""
        with closing(run_ahead(map(self._scan, frames), _SCANS_AHEAD)) as scanned:
            for frame, hits in scanned:
                yield self._track(frame, hits)
        yield self.finish()

    def step(self, frame: Frame) -> list[Update]:
        """For frames that come one at a time."""
        return self._track(*self._scan(frame))

    def finish(self) -> list[Update]:
        """End every track. If more frames come, ids go on counting."""
        return [follower.finish() for follower in self._followers]

    def _scan(self, frame: Frame) -> tuple[Frame, list[list[Detection]]]:
        if self._cuts.is_cut(frame.luma):
            frame = replace(frame, after_cut=True)
        return frame, [follower.scanner.hits(frame) for follower in self._followers]

    def _track(self, frame: Frame, hits: list[list[Detection]]) -> list[Update]:
        return [follower.track(frame, own) for follower, own in zip(self._followers, hits, strict=True)]
