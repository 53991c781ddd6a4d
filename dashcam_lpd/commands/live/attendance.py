"""What the `live` command's main thread sees to: the window and the status line."""

import math
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate

from ...base.errors import WindowClosed
from ...window.viewer import Viewer
from .outputs import LiveOutputs
from .run import POLL_S, LiveRun
from .station import Station


def percentile(counts: Counter[int], share: float) -> int:
    values = sorted(counts)
    return values[bisect_left(list(accumulate(counts[value] for value in values)), share * counts.total())]


def attend(
    stations: Sequence[Station],
    outputs: LiveOutputs,
    viewer: Viewer | None,
    seconds: float | None,
    status_s: float,
    say: Callable[[str], None],
) -> None:
    """Track until the sources end, the time is up, the window closes or the process is interrupted."""
    for station, pane in zip(stations, viewer.panes if viewer else (), strict=False):
        station.pane = pane
    run, status_s = LiveRun(stations, seconds), status_s or math.inf
    with run.started(outputs.last_id + 1):
        status_at, wait = time.monotonic() + status_s, viewer.refresh if viewer else time.sleep
        try:
            while run.goes_on():
                outputs.check()
                wait(POLL_S)
                if time.monotonic() >= status_at:
                    status_at = time.monotonic() + status_s
                    say(f"status: {' | '.join([*(station.health() for station in stations), *outputs.health])}")
        except (KeyboardInterrupt, WindowClosed):
            outputs.hurry()
