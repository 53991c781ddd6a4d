"""A few frames from all through a clip, for little decoding."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..core import Frame
from ..core.spans import Span
from .reader import VideoFile

_MOST_DECODED = 60
_UNKNOWN_LENGTH_S = 60


def sample_frames(path: Path, stream: int, span: Span, count: int) -> Iterator[Frame]:
    """Key frames, up to `count`. Where those are few, some of the first frames too."""
    with VideoFile(path, stream, span=span) as video:
        frames = video.expected_frames or round(_UNKNOWN_LENGTH_S * video.fps)
        step_s = frames / video.fps / count
    given = 0
    with VideoFile(path, stream, threads=1, span=replace(span, is_skim=True, least_step_s=step_s)) as video:
        for frame in islice(video.frames(), count):
            given += 1
            yield frame
    if given < count / 2:
        step = max(min(frames, _MOST_DECODED) // (count - given), 1)
        with VideoFile(path, stream, span=span) as video:
            yield from islice(video.frames(), step - 1, step * (count - given), step)
