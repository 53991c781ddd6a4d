"""A clip's frames from any one of them, forwards or backwards."""

import math
from bisect import bisect
from collections.abc import Generator
from pathlib import Path

from ..base.errors import UserError
from ..core import Frame
from ..core.spans import WHOLE, Span
from .reader import VideoFile
from .skipping import SpanDecoder

_HELD_PIXELS = 128_000_000  # two seconds of 1080p, in about 200 MB
_FIRST_STRETCH = 16  # frames; most things are lost soon


class Shuttle:
    """Frames keep the numbers and times of the whole clip. They stop at the end of `span` that they go towards."""

    def __init__(self, path: Path, stream: int = 0, span: Span = WHOLE) -> None:
        self._path, self._stream, self._span = path, stream, span
        with VideoFile(path, stream, span=Span(math.inf)) as video:
            assert isinstance(video.decoder, SpanDecoder)
            self.times = video.decoder.all_times()
            self._period_s, codec = 1 / video.fps, video.stream.codec_context
            self._most_held = max(_HELD_PIXELS // max(codec.width * codec.height, 1), 4)
        if not self.times:
            raise UserError(f"{path}: no frame could be decoded")

    def index_at(self, time_s: float) -> int:
        """Of the nearest frame."""
        times = self.times
        if not 0 <= time_s <= times[-1] + 2 * self._period_s:
            raise UserError(f"{self._path} has no frame at {time_s:g} s: its last is at {times[-1]:.2f} s")
        after = bisect(times, time_s)
        return min(range(max(after - 1, 0), min(after + 1, len(times))), key=lambda i: abs(times[i] - time_s))

    def frames_from(self, index: int, step: int) -> Generator[Frame]:
        """`step` is 1 or -1. Backwards, a stretch at a time is decoded and held."""
        if index >= len(self.times):
            return
        if step > 0:
            yield from self._between(self.times[index], self._span.end_s)
            return
        end, count = index + 1, _FIRST_STRETCH
        while end and not self._span.begins_after(self.times[end - 1]):
            start = max(end - min(count, self._most_held), 0)
            end_s = self.times[end] if end < len(self.times) else math.inf
            yield from reversed(list(self._between(max(self.times[start], self._span.start_s), end_s)))
            end, count = start, 2 * count

    def _between(self, start_s: float, end_s: float) -> Generator[Frame]:
        if start_s < end_s:
            with VideoFile(self._path, self._stream, span=Span(start_s, end_s)) as video:
                yield from video.frames()
