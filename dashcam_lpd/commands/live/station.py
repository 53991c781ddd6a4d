"""One camera's frame loop, on a thread of its own, so that no camera waits for another."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain

from ...base.errors import UserError
from ...base.threads import usable_cores
from ...core import FrameResult
from ...core.places import Place
from ...events.spotter import Spotter
from ...loop.follower import Follower
from ...loop.frame_loop import FrameLoop
from ...loop.recipe import Recipe
from ...loop.scanners import BackgroundScanner
from ...loop.schedule import RegularScans
from ...tracking.policy import Policy
from ...window.panes import Pane
from .cameras import CameraPlan
from .feed import Arrival, Feed
from .sources import PacedFile

_POLL_S = 0.05
_STALLED_S = 1.0


class Station:
    """Give it its spotter, writers and pane before it starts."""

    def __init__(self, camera: CameraPlan, recipe: Recipe, say: Callable[[str], None]) -> None:
        self.name, self.source, self._say = camera.name, camera.open(say), say
        self._settings = replace(recipe.settings, ignore=recipe.settings.ignore + camera.ignore)
        self._target, self._reader = recipe.target(), recipe.reader()
        self.spotter: Spotter | None = None
        self.writers: list[Callable[[FrameResult, Place], None]] = []
        self.pane: Pane | None = None
        self.frames = self.plates = 0
        self.first_frame_at = math.inf
        self.error: Exception | None = None
        self._stop = threading.Event()
        self._last_frame_at = self._noticed_at = self._counted_at = time.monotonic()
        self._counted = 0

    def start(self, ids: Iterator[int], cameras: int) -> None:
        """One of several `cameras` is tried again even if it has never worked."""
        self._policy = Policy.for_live(self._settings, share=usable_cores() / (2 * cameras) if cameras > 1 else 1)
        self.feed = Feed(self.source, self._say, is_patient=cameras > 1)
        self._thread = threading.Thread(target=self._run, args=[ids], daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()

    def join(self, timeout_s: float) -> bool:
        """Whether it has ended, and given its last events."""
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def health(self) -> str:
        """Its rate is that since the last call."""
        now, frames = time.monotonic(), self.frames
        fps, idle_s = (frames - self._counted) / (now - self._counted_at), now - self._last_frame_at
        self._counted, self._counted_at = frames, now
        state = f"no picture for {idle_s:.0f} s" if idle_s > 2 * _STALLED_S else f"{fps:.1f} fps"
        counts = f"{self.feed.dropped:,} dropped, {self.feed.reconnections:,} reconnected, {self.plates:,} tracked"
        return f"{self.name or self.source.name}: {'ended' if self.feed.is_done else state}, {counts}"

    def _run(self, ids: Iterator[int]) -> None:
        try:
            with closing(self.feed):
                arrivals = self._arrivals()
                if first := next(filter(None, arrivals), None):  # only now is a stream's rate known
                    self._follow(first, arrivals, ids)
        except Exception as error:  # raised again on the main thread
            self.error = error

    def _follow(self, first: Arrival, arrivals: Iterator[Arrival | None], ids: Iterator[int]) -> None:
        self.first_frame_at = time.monotonic()
        target, policy = self._target, self._policy
        with closing(BackgroundScanner(target, policy, RegularScans(policy, self.source.fps))) as scanner:
            loop, connection = FrameLoop(Follower.scanned_by(scanner, target, policy, self._reader, ids)), 1
            try:
                for arrival in chain([first], arrivals):
                    if not arrival or arrival.connection != connection:
                        self._end_tracks(loop)
                    if arrival:
                        connection = arrival.connection
                        self._step(loop, arrival)
            except UserError:  # the source's own failure, after which its vehicles are still owed their events
                self._end_tracks(loop)
                raise
            self._end_tracks(loop)

    def _step(self, loop: FrameLoop, arrival: Arrival) -> None:
        [update] = loop.step(frame := arrival.frame)
        [result] = update.results
        place = Place(self.source.name, frame.index, frame.time_s, self.name, frame.captured_at, "computer")
        self.frames += 1
        self.plates += sum(event.kind == "started" for event in update.events)
        if self.pane:
            self.pane.post(result, arrival.decoded_at, self.feed.dropped)
        if self.spotter:
            self.spotter.see(update, place)
        for write in self.writers:
            write(result, place)

    def _end_tracks(self, loop: FrameLoop) -> None:
        [update] = loop.finish()
        if self.spotter:
            self.spotter.finish(update)

    def _arrivals(self) -> Iterator[Arrival | None]:
        """None comes once for a stall that no track outlasts, so that events do not wait for the camera's return."""
        feed, pane, is_file, is_stalled = self.feed, self.pane, isinstance(self.source, PacedFile), False
        while not (feed.is_done or self._stop.is_set()):
            # A camera goes on while the picture is paused, but a file waits.
            feed.held = bool(pane and pane.paused and is_file)
            if pane and feed.held and pane.is_waiting:
                time.sleep(_POLL_S)
            elif arrival := feed.take(_POLL_S):
                self._last_frame_at, is_stalled = time.monotonic(), False
                yield arrival
            elif not is_file:
                now = time.monotonic()
                if pane and now > max(self._last_frame_at, self._noticed_at) + _STALLED_S:
                    self._noticed_at = now
                    pane.notify("No picture: waiting for the camera")
                if not is_stalled and now > self._last_frame_at + self._settings.gone_after_s:
                    is_stalled = True
                    yield None
