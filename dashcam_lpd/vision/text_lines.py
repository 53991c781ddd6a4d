"""Finding level rows of character-like marks, as a camera burns them into its picture."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..core import Box, Image

_LEAST_HEIGHT = 5
_CONTRASTS = (150, 90, 45)  # the higher ones part a character from clutter that touches it
_FAINT, _WHITE = 12, 240  # white text on a pale sky
_MOST_MARKS = 1500
_LEAST_LENGTH = 2.5  # in heights, as the next
_WIDEST_GAP = 1.6


class Word(NamedTuple):
    box: Box
    contrast: float


def find_words(shades: Image, tallest: int) -> list[Word]:
    """Of `shades`, in which ink is lighter than what is round it. The longest is first, and no two overlap."""
    side = max(tallest // 4, 3) | 1
    ink = cv2.morphologyEx(shades, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    masks = *(ink > contrast for contrast in _CONTRASTS), (ink > _FAINT) & (shades > _WHITE)
    rows = [box for is_ink in masks for box in _rows(_marks(is_ink, tallest))]
    words: list[Word] = []
    for box in sorted(rows, key=lambda box: -box.w):
        if all(box.overlap(word.box) < 0.5 * min(box.area, word.box.area) for word in words):
            words.append(Word(box, float(np.percentile(ink[box.slices(*ink.shape[::-1])], 92))))
    return words


def _marks(is_ink: NDArray[np.bool_], tallest: int) -> NDArray[np.int32]:
    """Left, top, width and height of each blot that may be a character, or several that touch; from left to right."""
    if not is_ink.any():
        return np.zeros((0, 4), np.int32)
    blots = cv2.connectedComponentsWithStats(is_ink.view(np.uint8))[2][1:]
    _, _, w, h, area = blots.T
    marks = blots[(h >= _LEAST_HEIGHT) & (h <= tallest) & (w <= 8 * h) & (area >= 0.2 * w * h), :4]
    marks = marks[np.argsort(-marks[:, 3], kind="stable")[:_MOST_MARKS]]
    return np.asarray(marks[np.argsort(marks[:, 0], kind="stable")], np.int32)


def _rows(marks: NDArray[np.int32]) -> Iterator[Box]:
    """Runs of marks that share a top and a bottom with one of them."""
    left, top, width, height = marks.T
    right, bottom, slack = left + width, top + height, np.maximum(0.13 * height, 1)[:, None]
    is_level = (np.abs(top - top[:, None]) <= slack) & (np.abs(bottom - bottom[:, None]) <= slack)
    is_done = np.zeros(len(marks), bool)
    for seed in np.argsort(-is_level.sum(1), kind="stable")[: np.count_nonzero(is_level.sum(1) >= 3)]:
        if is_done[seed]:
            continue
        row, tall = np.flatnonzero(is_level[seed]), int(height[seed])
        is_done[row] = True
        for run in np.split(row, 1 + np.flatnonzero(left[row[1:]] - right[row[:-1]] > _WIDEST_GAP * tall)):
            length = int(right[run].max() - left[run[0]])
            if len(run) >= 3 and length >= _LEAST_LENGTH * tall and width[run].sum() >= 0.35 * length:
                yield Box(int(left[run[0]]), float(np.median(top[run])), length, float(np.median(height[run])))
