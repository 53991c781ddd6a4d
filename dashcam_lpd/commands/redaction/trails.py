"""Judging an eager tracker's tracks, each as a whole.

The less chance a thing had to prove itself, the less proof is asked: of a small one, which shows little, and of a
glimpse. A large one that stayed in view and never convinced is a sign or a lamp.
"""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from ...core import Box, Detection, Frame, FrameResult, Image, Mark
from ...core.tracks import Kind
from ...detection.targets import Target
from ...vision.preprocess import resample
from .plan import Track, is_cut, mark_of


class _Bars(NamedTuple):
    """The confidence that a track's best hits must have."""

    small: float
    glimpsed: float
    lasting: float

    @property
    def huge(self) -> float:
        """The highest of them all."""
        return (1 + self.lasting) / 2


_BARS = {"plate": _Bars(0.5, 0.55, 0.85), "face": _Bars(0.45, 0.45, 0.75)}
_SIZES = (24, 56, 160)
"""Small, large, and so large that half the doubt must go."""
_GLIMPSED_TO_LASTING_S = (0.2, 0.45)
_PATCH, _SLACK = (36, 16), 3
_ALIKE = 0.75
_GRACE_S = 0.04  # beyond where a thing was last seen


class Trail:
    """One track, and the evidence for it."""

    def __init__(self, target: Target, kind: Kind) -> None:
        self._target, self._kind = target, kind
        self.marks: Track = {}
        self.hits: list[Mark] = []
        self._in_view: list[int] = []
        """Frames with a hit, or that look like the nearest one."""
        self._is_vouched = False
        self._last_hit: Image | None = None
        self._before_first: dict[int, Image] = {}

    def add(self, frame: Frame, mark: Mark) -> None:
        self.marks[frame.index] = mark
        box = mark.box.scaled(frame.pixel_aspect, 1)
        patch = _patch(frame.square_luma, box)
        if mark.state == "detected":
            self._ask_opinion(frame.square_luma, mark._replace(box=box))
            self.hits.append(mark)
            self._in_view += [frame.index, *(i for i, early in self._before_first.items() if _is_alike(early, patch))]
            self._last_hit, self._before_first = patch, {}
        elif self._last_hit is None:
            self._before_first[frame.index] = patch
        elif _is_alike(patch, self._last_hit):
            self._in_view.append(frame.index)

    def _ask_opinion(self, luma: Image, mark: Mark) -> None:
        """It is dear, so after the first hits it is asked at every fourth, and only while there is doubt."""
        count = len(self.hits)
        is_due = count < 4 or count % 4 == 0
        is_proven = self._is_vouched or (count >= 4 and self.confidence >= _BARS[self._kind].huge)
        if is_due and mark.box.size >= self._target.clear_size and not is_proven:
            self._is_vouched = self._target.vouches(luma, Detection(mark.box, mark.confidence, mark.corners))

    @property
    def confidence(self) -> float:
        """Of its best hits. With many, one may be luck."""
        best = sorted((hit.confidence for hit in self.hits), reverse=True)
        return float(np.mean(best[: min(1 + len(best) // 5, 3)]))

    def is_real(self, fps: float) -> bool:
        if not self.hits:
            return False
        bars, size = _BARS[self._kind], np.median([hit.box.size for hit in self.hits])
        in_view_s = len(self._in_view) / fps
        if_large = np.interp(in_view_s, _GLIMPSED_TO_LASTING_S, (bars.glimpsed, bars.lasting))
        if_huge = np.interp(in_view_s, _GLIMPSED_TO_LASTING_S, (bars.glimpsed, bars.huge))
        return self._is_vouched or bool(self.confidence >= np.interp(size, _SIZES, (bars.small, if_large, if_huge)))

    def trimmed(self, fps: float, size: tuple[int, int]) -> Track:
        """Without the ends in which the tracker went on following something that had gone.

        The edge spoils the look of what it cuts, so a sure thing is followed right out of the picture.
        """
        grace, is_sure = round(_GRACE_S * fps), self.confidence >= _BARS[self._kind].lasting
        first, last = min(self._in_view) - grace, max(self._in_view) + grace
        return {i: m for i, m in self.marks.items() if first <= i <= last or (is_sure and is_cut(m.box, size))}


class Trails:
    """Those of one follower."""

    def __init__(self, target: Target, kind: Kind) -> None:
        self._target, self._kind = target, kind
        self.all: list[Trail] = []
        self._current: dict[int, Trail] = {}
        self._before_cut: set[int] = set()

    def add(self, results: Iterable[FrameResult]) -> None:
        for result in results:
            if result.frame.after_cut:
                self._before_cut = set(self._current)
            for plate in result.plates:
                # After a cut, a hit in the same place is on something else, which must be judged afresh.
                key = plate.track_id
                if key not in self._current or (key in self._before_cut and plate.state == "detected"):
                    self._current[key] = Trail(self._target, self._kind)
                    self._before_cut.discard(key)
                    self.all.append(self._current[key])
                self._current[key].add(result.frame, mark_of(plate, plate.state, self._kind, result.frame.size))


def _patch(luma: Image, box: Box) -> Image:
    width, height = (side + 2 * _SLACK for side in _PATCH)
    return resample(luma, box.grown(1.1 * width / _PATCH[0], 1.2 * height / _PATCH[1]), (width, height))


def _is_alike(patch: Image, hit: Image) -> bool:
    """By either half, as the other may be hidden."""
    middle, inner = patch.shape[1] // 2, hit[_SLACK:-_SLACK, _SLACK:-_SLACK]
    halves = zip((patch[:, : middle + _SLACK], patch[:, middle - _SLACK :]), np.hsplit(inner, 2), strict=True)
    return any(cv2.matchTemplate(area, half, cv2.TM_CCOEFF_NORMED).max() >= _ALIKE for area, half in halves)
