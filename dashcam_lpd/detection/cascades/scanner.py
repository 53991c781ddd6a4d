"""Sliding a window over a pyramid."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ...base.threads import map_on_threads
from ...core import Box, Image
from ...vision.preprocess import halved
from .cascade import Cascade, Floats, Ints
from .methods import Method

SCALE_STEP = 1.18
STRIDE = 2


class LevelHits(NamedTuple):
    level: Image
    scale: float
    """The picture's pixels for one of the level's."""
    xs: Ints
    ys: Ints
    scores: Floats


def pyramid(picture: Image, first_scale: float, window: tuple[int, int]) -> Iterator[tuple[Image, float]]:
    """Each level is made from the nearest octave above it, so that it is neither aliased nor blurred twice."""
    octave, octave_scale, scale = picture, 1, first_scale
    while picture.shape[1] >= window[0] * scale and picture.shape[0] >= window[1] * scale:
        while scale >= 2 * octave_scale:
            octave, octave_scale = halved(octave), 2 * octave_scale
        shrink = octave_scale / scale
        yield octave if shrink == 1 else cv2.resize(octave, None, fx=shrink, fy=shrink), scale
        scale *= SCALE_STEP


@dataclass(frozen=True)
class Scanner:
    method: Method
    window: tuple[int, int]
    plate: Box
    """Where in the window a plate lies."""
    cascades: tuple[Cascade, ...]
    map_weights: Floats

    def sift(self, level: Image, xs: Ints, ys: Ints) -> tuple[np.ndarray, Floats]:
        """Which of the windows at these even corners pass every cascade, and their scores."""
        alive, scores = np.arange(len(xs)), np.zeros(len(xs), np.float32)
        for channel, cascade in zip(self.method.channels, self.cascades, strict=False):
            if len(alive):
                picture = np.ascontiguousarray(channel.make(level, self.map_weights))
                corners = (xs, ys) if channel.shrink == 1 else (xs // channel.shrink, ys // channel.shrink)
                passed, scores = cascade.sift(picture, *corners, scores)
                alive, xs, ys = alive[passed], xs[passed], ys[passed]
        return alive, scores

    def scan(self, picture: Image, first_scale: float = 1.0, on_all_cores: bool = False) -> Iterator[LevelHits]:
        levels = pyramid(picture, first_scale, self.window)
        return map_on_threads(self._scan_level, levels) if on_all_cores else map(self._scan_level, levels)

    def _scan_level(self, scaled: tuple[Image, float]) -> LevelHits:
        level, scale = scaled
        across, down = (
            np.arange(0, side - window + 1, STRIDE, dtype=np.int32)
            for side, window in zip(level.shape[::-1], self.window, strict=True)
        )
        xs, ys = np.tile(across, len(down)), np.repeat(down, len(across))
        passed, scores = self.sift(level, xs, ys)
        return LevelHits(level, scale, xs[passed], ys[passed], scores)

    def boxes(self, hits: LevelHits) -> np.ndarray:
        """Rows of x, y, w, h of the plates, in the picture's pixels."""
        sides = np.broadcast_to(self.plate[2:], (len(hits.xs), 2))
        return np.column_stack([hits.xs + self.plate.x, hits.ys + self.plate.y, sides]) * hits.scale
