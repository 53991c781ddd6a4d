"""A live run as the Python API gives it: a stream of events."""

import queue
from collections.abc import Callable, Generator, Sequence
from typing import Any

from ...events.listener import Listener, log
from ...events.spotter import Spotter
from ...loop.recipe import Recipe
from .cameras import CameraPlan, named
from .run import POLL_S, LiveRun
from .station import Station


def event_stream(
    sources: Sequence[tuple[str, str]],
    recipe: Recipe,
    listen: Callable[[Callable[[dict[str, Any]], object]], Listener],
    seconds: float | None,
) -> Generator[dict[str, Any]]:
    """`sources` come after their names, which may be empty."""
    events: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    listener = listen(events.put)
    stations = [Station(camera, recipe, log) for camera in named([CameraPlan(text, name) for name, text in sources])]
    for station in stations:
        station.spotter = Spotter(listener.register(), listener.pictures)
    run = LiveRun(stations, seconds)
    with run.started():
        while run.goes_on():
            listener.refresh()
            try:
                event = events.get(timeout=POLL_S)
            except queue.Empty:
                continue
            yield event
    while not events.empty():
        yield events.get()
