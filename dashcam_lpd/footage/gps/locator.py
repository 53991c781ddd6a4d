"""Giving each clip of a run its route."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, lru_cache
from pathlib import Path

from ...base.errors import UserError
from ...core.routes import Route
from ...video.containers import open_container, read_length_s
from ..clips import Clip, card_of
from .exiftool import read_with_exiftool
from .logs import CardLog, log_key
from .signs import Signs
from .tesla import read_tesla
from .texts import read_texts
from .timing import Unreadable, timed

_SIDECARS = (".gps", ".GPS", ".nmea", ".NMEA")
_BLACKVUE = re.compile(r"\d{8}_\d{6}_[A-Z]")  # its sidecar has no channel mark
_LOG_DEPTH = 3  # the log is at the card's root, above such as Normal/Front


class Locator:
    def __init__(self, clips: Sequence[Clip]) -> None:
        self._by_start: dict[datetime, list[Clip]] = defaultdict(list)
        for clip in clips:
            if clip.started_at:
                self._by_start[clip.started_at.replace(microsecond=0)].append(clip)
        self._troubles: dict[str, dict[Path, None]] = defaultdict(dict)
        self._own_route, self._log = lru_cache(1024)(self._read), cache(CardLog)

    @property
    def notes(self) -> list[str]:
        """One for each kind of trouble, however many clips have it."""
        return [
            f"{first}{f' and {len(others):,} more' if others else ''}: no position, as {trouble}"
            for trouble, (first, *others) in self._troubles.items()
        ]

    def located(self, clip: Clip) -> Clip:
        """Often only the front camera's clips hold positions, so the others take them from there."""
        routes = map(self._own_route, (clip, *self._beside(clip)))
        return replace(clip, route=next(filter(None, routes), None))

    def _beside(self, clip: Clip) -> Iterator[Clip]:
        for step_s in (0, -1, 1) if clip.started_at else ():
            assert clip.started_at
            for other in self._by_start.get(clip.started_at.replace(microsecond=0) + timedelta(seconds=step_s), ()):
                if other.camera != clip.camera and card_of(other.path) == card_of(clip.path):
                    yield other

    def _read(self, clip: Clip) -> Route | None:
        """A time-lapse's fixes cannot be matched with its frames."""
        try:
            return None if clip.time_lapse else self._from_sidecar(clip) or _from_inside(clip)
        except Unreadable as trouble:
            self._troubles[str(trouble)][clip.path] = None
        except UserError:
            pass  # tracking says what is wrong with the clip
        except OSError as error:
            self._troubles[f"they could not be read ({error.strerror})"][clip.path] = None
        return None

    def _from_sidecar(self, clip: Clip) -> Route | None:
        stems = [clip.path.stem, *_BLACKVUE.findall(clip.path.stem)]
        for path in (clip.path.parent / f"{stem}{suffix}" for stem in stems for suffix in _SIDECARS):
            if path.is_file():
                return timed(read_texts(path), _length_s(clip), clip.started_at)
        if key := log_key(clip.path.name):
            for log in map(self._log, clip.path.absolute().parents[:_LOG_DEPTH]):
                if key in log:
                    return log.route(key, _length_s(clip), clip.started_at)
        return None


def _length_s(clip: Clip) -> float:
    if not (length_s := read_length_s(clip.path)):
        raise Unreadable("its length is unknown, so its fixes cannot be matched with its frames")
    return length_s


def _from_inside(clip: Clip) -> Route | None:
    signs = Signs(clip.path)
    if signs.is_tesla:
        with open_container(clip.path) as container:
            return read_tesla(container)
    if not (signs.has_gps or signs.has_data):
        return None
    length_s, trouble = _length_s(clip), None
    try:
        if (route := read_with_exiftool(clip.path, length_s, clip.started_at)) is not None:
            return route
    except Unreadable as error:
        trouble = error
    if signs.has_gps and (records := read_texts(clip.path)):
        return timed(records, length_s, clip.started_at)
    if trouble or signs.has_gps:
        raise trouble or Unreadable("its GPS had no lock, or wrote a format that this exiftool cannot read")
    return None
