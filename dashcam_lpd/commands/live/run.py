"""Feeding the frame loop from a live source."""

import math
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import accumulate, count

from ...base.errors import WindowClosed
from ...loop.chronicle import Chronicle
from ...loop.follower import Follower
from ...loop.frame_loop import FrameLoop
from ...loop.recipe import Recipe
from ...loop.scanners import BackgroundScanner
from ...loop.schedule import RegularScans
from ...tracking.policy import Policy
from ...tracking.tracker import CarTracker
from ...window.viewer import Viewer
from .feed import Arrival, Feed
from .recorder import Recorder
from .sources import LiveSource, PacedFile

_POLL_S = 0.05
_STALLED_S = 1.0


@dataclass
class LiveOutcome:
    frames: int = 0
    dropped: int = 0
    plates: int = 0
    reconnections: int = 0


def percentile(counts: Counter[int], share: float) -> int:
    values = sorted(counts)
    return values[bisect_left(list(accumulate(counts[value] for value in values)), share * counts.total())]


def run_live(
    source: LiveSource,
    recipe: Recipe,
    recorder: Recorder,
    viewer: Viewer | None,
    seconds: float | None,
    say: Callable[[str], None],
) -> LiveOutcome:
    """Track until the source ends, the time is up, the window closes or the process is interrupted."""
    target, policy = recipe.target(), Policy.for_live(recipe.settings)
    scanner = BackgroundScanner(target, policy, RegularScans(policy, source.fps))
    tracker = CarTracker(target, policy, count(recorder.last_id + 1))
    loop = FrameLoop(Follower(scanner, tracker, Chronicle(recipe.settings, recipe.reader())))
    outcome, connection = LiveOutcome(), 1
    with closing(scanner), closing(Feed(source, say)) as feed, suppress(KeyboardInterrupt, WindowClosed):
        for arrival in _arrivals(feed, source, viewer, seconds or math.inf):
            if arrival.connection != connection:
                loop.finish()
                connection = arrival.connection
            [update] = loop.step(arrival.frame)
            [result] = update.results
            outcome.frames += 1
            outcome.plates += sum(event.kind == "started" for event in update.events)
            recorder.write(result)
            if viewer:
                viewer.show(result, arrival.decoded_at, feed.dropped)
    outcome.dropped = feed.dropped + (viewer.window.skipped if viewer else 0)
    outcome.reconnections = max(0, feed.connections - 1)
    return outcome


def _arrivals(feed: Feed, source: LiveSource, viewer: Viewer | None, seconds: float) -> Iterator[Arrival]:
    """The newest frames, for `seconds` from the first. The window is answered while there are none."""
    deadline = last_news = math.inf
    while not feed.is_done and time.monotonic() < deadline:
        # A camera goes on while the picture is paused, but a file waits.
        feed.held = bool(viewer and viewer.paused and isinstance(source, PacedFile))
        if viewer and feed.held and viewer.is_waiting:
            viewer.listen(_POLL_S)
        elif arrival := feed.take(_POLL_S):
            last_news = time.monotonic()
            deadline = min(deadline, last_news + seconds)
            yield arrival
        elif viewer:
            if time.monotonic() - last_news > _STALLED_S:
                viewer.notify("No picture: waiting for the camera")
                last_news = time.monotonic()
            viewer.listen(0)
