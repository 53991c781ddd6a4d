"""From an excerpt: the copy with the box drawn, and the stills."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import cv2

from ...core import Box, Frame
from ...results.overlay import draw_label, draw_outline
from ...video.canvas import Canvas
from ...video.reader import VideoFile
from ...video.writer import write_copy

Cover = Callable[[Frame, Canvas, Sequence[Box]], None]
"""Hides every plate but those in the boxes."""
T = TypeVar("T")

_YELLOW = (0, 212, 255)


class ByTime(Generic[T]):
    """An excerpt counts its frames anew and may round their times, so things are matched with the nearest frame."""

    def __init__(self, timed: Iterable[tuple[float, T]]) -> None:
        self._timed = sorted(timed, key=lambda pair: pair[0])

    def near(self, time_s: float, reach_s: float) -> list[T]:
        first, last = (bisect_left(self._timed, time_s + side * reach_s, key=lambda pair: pair[0]) for side in (-1, 1))
        return [thing for _, thing in self._timed[first:last]]


def write_copies(
    excerpt: Path, copy: Path, label: str, boxes: ByTime[Box], stills: ByTime[Path], cover: Cover | None
) -> None:
    """Nothing is drawn on a still, apart from covers."""
    with VideoFile(excerpt, exact=True) as video, write_copy(copy, video) as writer:
        reach_s = 0.45 / video.fps
        for frame in video.frames():
            canvas, own = Canvas.of(frame), boxes.near(frame.time_s, reach_s)
            if cover:
                cover(frame, canvas, own)
            for box in own:
                outline = draw_outline(canvas, box.grown(1.15, 1.3), _YELLOW)
                if label:
                    draw_label(canvas, label, outline.x, outline.y - 2, _YELLOW)
            writer.write(frame, canvas)
            for path in stills.near(frame.time_s, reach_s):
                picture = frame.bgr()
                if cover:
                    cover(frame, Canvas([picture]), own)
                path.write_bytes(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 97])[1].tobytes())
