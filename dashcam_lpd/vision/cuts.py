"""Finding where one scene gives way to another, or leaps ahead as in a time-lapse, from the frames alone.

Thumbnails are reduced to their local pattern of light and dark, which exposure does not change, and compared block by
block. The median block decides, so a wiper, a glare or a passing lorry is outvoted.
"""

from collections import deque
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from ..core import Image

_SIZE = (64, 36)
_BLOCKS = (8, 6)
_TEXTURED = 0.25  # a block's mean squared pattern; a detailed one has about 1
_MIN_BLOCKS = 5
_MAX_SHAKE = 6  # thumbnail pixels
_ALIKE = 0.8
_UNRELATED = 0.3
_DROP = 0.4
_CHANGED = 0.5  # a block's correlation
_JUMP, _USUAL_JUMP = 0.3, 0.2  # shares of blocks; at speed, ordinary video changes about a twentieth of them


class _Thumbnail(NamedTuple):
    pattern: Image
    is_exposed: Image
    """For each block, whether it is neither black nor burnt out."""


def _by_block(values: Image) -> Image:
    return cv2.resize(values, _BLOCKS, interpolation=cv2.INTER_AREA)


def _thumbnail(luma: Image) -> _Thumbnail:
    samples = cv2.resize(luma, (2 * _SIZE[0], 2 * _SIZE[1]), interpolation=cv2.INTER_NEAREST)
    small = cv2.GaussianBlur(cv2.resize(samples, _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32), (3, 3), 0)
    detail, brightness = small - cv2.blur(small, (7, 7)), _by_block(small)
    return _Thumbnail(detail / (cv2.blur(np.abs(detail), (9, 9)) + 1.5), (brightness > 18) & (brightness < 230))


def _correlations(a: Image, b: Image, is_exposed: Image) -> Image:
    """Of the blocks that show something, in order."""
    power_a, power_b = _by_block(a * a), _by_block(b * b)
    counts = is_exposed & (np.maximum(power_a, power_b) > _TEXTURED)
    return np.sort((_by_block(a * b) / np.sqrt(power_a * power_b + 1e-3))[counts])


def _median(scores: Image) -> float | None:
    return float(scores[len(scores) // 2]) if len(scores) >= _MIN_BLOCKS else None


def _shaken_likeness(before: _Thumbnail, now: _Thumbnail) -> float:
    """From -1 to 1, with the earlier frame moved to where it fits best."""
    inner = before.pattern[_MAX_SHAKE:-_MAX_SHAKE, _MAX_SHAKE:-_MAX_SHAKE]
    x, y = cv2.minMaxLoc(cv2.matchTemplate(now.pattern, inner, cv2.TM_CCORR))[3]
    moved = np.roll(before.pattern, (y - _MAX_SHAKE, x - _MAX_SHAKE), (0, 1))
    return _median(_correlations(moved, now.pattern, before.is_exposed & now.is_exposed)) or 0.0


class Change(NamedTuple):
    is_cut: bool = False
    """The frame is unlike the last, or far less like it than has been usual."""
    is_jump: bool = False
    """Many of its blocks have changed outright, or have been doing so."""


class CutDetector:
    """Takes a video's frames in order."""

    def __init__(self) -> None:
        self._last: _Thumbnail | None = None
        self._recent: deque[float] = deque(maxlen=4)
        self._changed = deque([0.0] * 8, maxlen=8)

    def change(self, luma: Image) -> Change:
        now = _thumbnail(luma)
        if np.count_nonzero(now.is_exposed & (_by_block(now.pattern**2) > _TEXTURED)) < _MIN_BLOCKS:
            return Change()  # a blank frame or a flash, so the frames on either side of it are compared
        before, self._last = self._last or now, now
        scores = _correlations(before.pattern, now.pattern, before.is_exposed & now.is_exposed)
        if before is now or (likeness := _median(scores)) is None:
            return Change()
        self._changed.append(np.count_nonzero(scores < _CHANGED) / len(scores))
        is_jump = self._changed[-1] >= _JUMP or median(self._changed) >= _USUAL_JUMP
        return Change(
            self._is_cut(likeness if likeness >= _ALIKE else max(likeness, _shaken_likeness(before, now))), is_jump
        )

    def _is_cut(self, likeness: float) -> bool:
        if likeness < max(_UNRELATED, min(self._recent, default=0.0) - _DROP):
            self._recent.clear()  # or the start of fast motion would make every later frame a cut
            return True
        self._recent.append(likeness)
        return False
