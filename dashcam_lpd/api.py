"""The Python API."""

import math
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from datetime import datetime
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from .base.errors import UserError
from .base.limits import STILL_S
from .batch.local import LocalExecutor
from .card.destination import Destination
from .card.run import CardRun
from .core import Detection, Detector, FrameResult, Image, Plate
from .core.places import Place
from .core.settings import Settings, check_number
from .detection import load_detector
from .events.listener import Listener
from .events.recorded import RecordedEvents
from .events.spotter import Spotter
from .footage.clips import Clip, find_clips, is_time_lapse
from .loop.events import Update
from .loop.follower import Follower
from .loop.frame_loop import FrameLoop
from .loop.plates import plate_target
from .loop.recipe import Recipe
from .loop.stills import find_plates
from .reading.fusion import Reading
from .reading.reader import PlateReader, shipped_reader
from .results.exports import Export
from .results.schema import TrackRow
from .results.vehicles import Vehicle
from .tracking.policy import Policy
from .video.frames import frame_from_array
from .video.reader import VideoFile


def track_video(
    path: str | Path,
    settings: Settings | None = None,
    *,
    detector: Detector | None = None,
    reader: PlateReader | None = None,
) -> Iterator[FrameResult]:
    """One result for each frame of a video file, in order. Damage that cost frames is reported by a warning."""
    target, policy = plate_target(detector or load_detector()), Policy.for_recordings(settings or Settings())
    with VideoFile(Path(path)) as video:
        loop = FrameLoop(Follower.of(target, policy, video.fps, reader))
        with closing(loop.run(video.frames(), is_time_lapse=is_time_lapse(video))) as updates:
            held: list[FrameResult] = []  # the tracks that are open at the end of the video go with its last frame
            for [update] in updates:
                held += update.results
                yield from held[:-1]
                held = [_with_endings(last, update) for last in held[-1:]]
            yield from held
        for note in video.notes:
            warnings.warn(f"{path}: {note}", stacklevel=2)


class _Gathering(Destination):
    def __init__(self, on_plate: Callable[[Place, Plate], object] | None, listener: Listener | None) -> None:
        self._on_plate, self.portraits = on_plate, listener.pictures if listener else ()
        self.events = RecordedEvents(listener.register) if listener else None
        self.vehicles: list[Vehicle] = []

    def rows_of(self, clip: Clip) -> AbstractContextManager[Export[TrackRow]]:
        return nullcontext(self)

    def write(self, rows: Iterable[TrackRow]) -> None:
        if self._on_plate:
            for row in rows:
                self._on_plate(row.place, row.plate)

    def add_vehicle(self, vehicle: Vehicle) -> None:
        self.vehicles.append(vehicle)
        if self.events:
            self.events.add(vehicle)


def track_clips(
    paths: str | Path | Iterable[str | Path],
    settings: Settings | None = None,
    *,
    read: bool = False,
    pattern: str | None = None,
    detector: str | Path = "conv",
    on_plate: Callable[[Place, Plate], object] | None = None,
    on_event: Callable[[dict[str, Any]], object] | None = None,
    watch: str | Path | None = None,
    embed_crops: bool = False,
) -> list[Vehicle]:
    """The vehicles in clips and folders, as the `track` command finds them. `on_plate` is given each of its rows.

    A clip that is damaged or unreadable is reported by a warning.
    """
    clips = find_clips([Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)])
    listener = Listener.of(on_event, watch, embed_crops)
    read = read or pattern is not None or bool(listener)
    recipe = Recipe(settings or Settings(), str(detector), read=read, pattern=pattern)
    gathering = _Gathering(on_plate, listener)
    # Worker processes would run the caller's script again.
    outcome = CardRun(clips, recipe, gathering).run(LocalExecutor(), here=True)
    if gathering.events:
        gathering.events.finish()
    for message in outcome.notes + outcome.errors:
        warnings.warn(message, stacklevel=2)
    return sorted(gathering.vehicles, key=lambda vehicle: vehicle.track_id)


def live_events(
    sources: str | int | Path | Iterable[str | int | Path] | Mapping[str, str | int | Path],
    settings: Settings | None = None,
    *,
    watch: str | Path | None = None,
    seconds: float | None = None,
    pattern: str | None = None,
    detector: str | Path = "conv",
    embed_crops: bool = False,
    still_seconds: float = STILL_S,
) -> Generator[dict[str, Any]]:
    """The events of the `live` command. Cameras are tracked on threads of their own while you handle each."""
    from .commands.live.stream import event_stream  # only now, as the rest of the API has no use for it

    listed = [sources] if isinstance(sources, str | int | Path) else sources
    pairs = listed.items() if isinstance(listed, Mapping) else [("", source) for source in listed]
    recipe = Recipe(settings or Settings(), str(detector), read=True, pattern=pattern)
    seconds = None if seconds is None else check_number("seconds", seconds, 0.001)
    listen = partial(Listener, watch=watch, embed_crops=embed_crops, still_s=still_seconds)
    return event_stream([(name, str(source)) for name, source in pairs], recipe, listen, seconds)


def detect_plates(picture: Image, min_confidence: float = 0.5, *, detector: Detector | None = None) -> list[Detection]:
    """The plates in one BGR or grey picture, best first."""
    return find_plates(picture, detector or load_detector(), check_number("min_confidence", min_confidence, 0, 1))


def read_plates(
    picture: Image, min_confidence: float = 0.5, *, detector: Detector | None = None, reader: PlateReader | None = None
) -> list[tuple[Detection, Reading]]:
    """The plates in one BGR or grey picture, best first, each with what it says."""
    reader = reader or shipped_reader()
    return [(hit, reader.read_hit(picture, hit)) for hit in detect_plates(picture, min_confidence, detector=detector)]


class PlateTracker:
    """Tracks plates in frames that you supply. Each frame's result comes at once, and so without hindsight."""

    def __init__(
        self,
        fps: float = 30.0,
        settings: Settings | None = None,
        *,
        detector: Detector | None = None,
        reader: PlateReader | None = None,
        on_event: Callable[[dict[str, Any]], object] | None = None,
        watch: str | Path | None = None,
        embed_crops: bool = False,
        still_seconds: float = STILL_S,
    ) -> None:
        self._listener = listener = Listener.of(on_event, watch, embed_crops, still_seconds)
        self._spotter = Spotter(listener.register(), listener.pictures) if listener else None
        reader = reader or (shipped_reader() if listener else None)
        self._fps = check_number("fps", fps, 0.001, 100_000)
        target, policy = plate_target(detector or load_detector()), Policy.for_live(settings or Settings())
        self._loop = FrameLoop(Follower.of(target, policy, self._fps, reader))
        self._index, self._time_s = 0, -math.inf

    def update(self, picture: Image, time_s: float | None = None) -> FrameResult:
        """Take the next BGR or grey frame. Give `time_s` if frames come unevenly."""
        if time_s is None:
            time_s = self._time_s + 1 / self._fps if self._index else 0.0
        if not (isinstance(time_s, Real) and math.isfinite(time_s)):
            raise UserError(f"time_s must be a number of seconds, not {time_s!r}")
        if not time_s > self._time_s:
            raise UserError(f"time_s must keep rising, but {time_s} follows {self._time_s}")
        [update] = self._loop.step(frame_from_array(picture, self._index, time_s))
        place = Place("", self._index, time_s, "", datetime.now().astimezone(), "computer")
        self._index, self._time_s = self._index + 1, time_s
        if self._listener and self._spotter:
            self._listener.refresh()
            self._spotter.see(update, place)
        return _with_endings(update.results[0], update)

    def finish(self) -> tuple[Plate, ...]:
        """End every track. Gives the last plate of each, with its final reading."""
        [update] = self._loop.finish()
        if self._spotter:
            self._spotter.finish(update)
        return _endings(update)


def _endings(update: Update) -> tuple[Plate, ...]:
    return tuple(event.reading.written_on(event.plate) for event in update.ended)


def _with_endings(result: FrameResult, update: Update) -> FrameResult:
    return replace(result, ended=result.ended + _endings(update))
