"""The frame loop on a live source."""

import math
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from ..card.analysis import Recipe
from ..core import Detection, Detector, Frame
from ..detection import as_inspector, load_detector
from ..detection.merging import keep_best
from ..errors import WindowClosed
from ..pipeline import scan
from ..reading.reader import TrackReader
from ..threads import yield_to_others
from ..tracking.tracker import CarTracker
from .feed import Feed
from .recorder import Recorder
from .sources import PacedFile, Source
from .viewer import Viewer

_POLL_S = 0.05
_STALLED_S = 1.0


@dataclass
class LiveOutcome:
    frames: int = 0
    dropped: int = 0
    plates: int = 0
    reconnections: int = 0


def percentile(counts: Counter[int], share: float) -> int:
    below = 0
    for value in sorted(counts):
        below += counts[value]
        if below >= share * counts.total():
            return value
    return 0


class _BackgroundScanner:
    """A scan can take longer than a frame lasts, so it runs beside the loop. Its hits come a frame or two late."""

    def __init__(self, detector: Detector, least_confidence: float) -> None:
        self._detector, self._least = detector, least_confidence
        self._inspector = as_inspector(detector)
        self._pool = ThreadPoolExecutor(1, initializer=yield_to_others)
        self._running: Future[list[Detection]] | None = None
        self._last_index = -math.inf

    def hits(self, frame: Frame) -> list[Detection]:
        """A finished scan's hits, found again in this frame."""
        if not (self._running and self._running.done()):
            return []
        late, self._running = self._running.result(), None
        boxes = [box for box, confidence in late if confidence >= self._least]
        return keep_best(self._inspector.inspect(frame.square_luma, boxes))

    def start_if_due(self, frame: Frame, every: int) -> None:
        if not self._running and frame.index - self._last_index >= every:
            self._running, self._last_index = self._pool.submit(scan, frame, self._detector, self._least), frame.index

    def close(self) -> None:
        self._pool.shutdown(wait=False)


def run_live(
    source: Source,
    recipe: Recipe,
    recorder: Recorder,
    viewer: Viewer | None,
    seconds: float | None,
    say: Callable[[str], None],
) -> LiveOutcome:
    """Track until the source ends, the time is up, the window closes or the process is interrupted."""
    settings, detector, reader = recipe.settings, load_detector(recipe.detector), recipe.reader()
    tracker = CarTracker(as_inspector(detector), settings)
    texts = TrackReader(reader, settings.gone_after_s) if reader else None
    outcome, connection, deadline, arrived = LiveOutcome(), 1, math.inf, math.inf
    with (
        closing(_BackgroundScanner(detector, settings.least_new)) as scanner,
        closing(Feed(source, say)) as feed,
        suppress(KeyboardInterrupt, WindowClosed),
    ):
        while not feed.is_done and time.monotonic() < deadline:
            # A camera goes on while the picture is paused, but a file waits.
            feed.held = bool(viewer and viewer.paused and isinstance(source, PacedFile))
            if viewer and feed.held and viewer.is_waiting:
                viewer.listen(_POLL_S)
                continue
            if not (arrival := feed.take(_POLL_S)):
                if viewer:
                    if time.monotonic() - arrived > _STALLED_S:
                        viewer.notify("No picture: waiting for the camera")
                        arrived = time.monotonic()
                    viewer.listen(0)
                continue
            frame, arrived = arrival.frame, time.monotonic()
            deadline = min(deadline, arrived + (seconds or math.inf))
            if arrival.connection != connection:
                tracker.finish()
                connection = arrival.connection
            [result] = tracker.update(frame, scanner.hits(frame))
            scanner.start_if_due(frame, settings.scan_interval(source.fps))
            result = texts.annotate(result) if texts else result
            outcome.frames += 1
            outcome.plates = max([outcome.plates, *(plate.track_id for plate in result.plates)])
            plates = (replace(plate, track_id=recorder.last_id + plate.track_id) for plate in result.plates)
            result = replace(result, plates=tuple(plates))
            recorder.write(result)
            if viewer:
                viewer.show(result, arrival.decoded_at, feed.dropped)
    outcome.dropped = feed.dropped + (viewer.window.skipped if viewer else 0)
    outcome.reconnections = max(0, feed.connections - 1)
    return outcome
