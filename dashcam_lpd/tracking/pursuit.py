"""Following a box that a user drew, round anything at all.

KCF carries it. Its own picture, matched at three sizes, then corrects its place, gives its size and tells when it is
lost. A detector that knows the thing has the last word.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ..core import Box, Detection, Frame, Image, Mark
from ..detection.targets import Target
from ..vision.preprocess import resample
from .kcf import Kcf

_SIDE = 40  # the longer side of a likeness, in its own pixels
_NEAR, _FAR = 6, 40  # how far from where it is expected it is looked for, in those
_SCALE_STEP = 1.05
_ALIKE, _ALIKE_ELSEWHERE, _STALE = 0.5, 0.7, 0.85
_SURE = 0.8  # a detector's confidence
_FLAT = 1.5  # grey levels
_LEAST_IN_VIEW = 0.25
_COAST_S, _SEARCH_S = 0.5, 2.0


class _Likeness:
    """A picture of the box and a little of its surroundings."""

    def __init__(self, luma: Image, box: Box) -> None:
        region = _surroundings(box)
        self._size = round(region.w / region.size * _SIDE), round(region.h / region.size * _SIDE)
        self._pixels = resample(luma, region, self._size)

    def find(self, luma: Image, near: Box, reach: int) -> tuple[float, Box]:
        """The best match, and how well it correlates."""
        score, box = self._match(luma, near, reach)
        less, more = (self._match(luma, box.grown(scale, scale), 2)[0] for scale in (1 / _SCALE_STEP, _SCALE_STEP))
        scale = _SCALE_STEP ** _peak(less, self._match(luma, box, 2)[0], more)
        return score, box.grown(scale, scale)

    def _match(self, luma: Image, box: Box, reach: int) -> tuple[float, Box]:
        """Only the part that is in the picture is compared, so a thing can be followed while it is half outside."""
        region = _surroundings(box)
        across, down = region.w / self._size[0], region.h / self._size[1]
        seen = region.clipped(*luma.shape[::-1]).moved(-region.x, -region.y).scaled(1 / across, 1 / down)
        left, top, right, bottom = (max(round(edge), 0) for edge in seen.edges)
        part = self._pixels[top:bottom, left:right]
        if part.size < _LEAST_IN_VIEW * self._pixels.size or part.std() < _FLAT:
            return 0.0, box
        size = part.shape[1] + 2 * reach, part.shape[0] + 2 * reach
        window = Box(left - reach, top - reach, *size).scaled(across, down).moved(region.x, region.y)
        scores = np.pad(cv2.matchTemplate(resample(luma, window, size), part, cv2.TM_CCOEFF_NORMED), 1, "edge")
        x, y = cv2.minMaxLoc(scores[1:-1, 1:-1])[3]
        dx, dy = x - reach + _peak(*scores[y + 1, x : x + 3]), y - reach + _peak(*scores[y : y + 3, x + 1])
        return float(scores[y + 1, x + 1]), box.moved(dx * across, dy * down)


def _surroundings(box: Box) -> Box:
    return Box.around(box.cx, box.cy, box.w + 0.2 * box.size + 4, box.h + 0.2 * box.size + 4)


def _peak(before: float, at: float, after: float) -> float:
    """Where, from -1 to 1, a parabola through three scores is highest."""
    bend = 2 * at - before - after
    return float(np.clip((after - before) / (2 * bend), -1, 1) if bend > 1e-6 else np.sign(after - before))


class Pursuit:
    """Time may run either way. Boxes are in the pixels of a frame's `square_luma`."""

    def __init__(self, frame: Frame, box: Box, targets: Sequence[Target]) -> None:
        self._targets, self._box = targets, box
        self._velocity, self._steps = (0.0, 0.0), 0
        self._time_s = self._seen_s = frame.time_s
        self._kcf: Kcf | None = Kcf(frame.square_luma, box)
        self._likeness = _Likeness(frame.square_luma, box)
        self._round_hit: Box | None = None
        """The box in shares of the detector's, once that has seen the thing: users draw wider than it does."""
        self.is_over = False
        self.hit = self._look(frame, box)
        """What a detector made of it in the last frame."""
        if self.hit:
            self._box_round(self.hit.box, box)

    def step(self, frame: Frame) -> Mark | None:
        """None while it is hidden."""
        luma, step_s, self._time_s = frame.square_luma, abs(frame.time_s - self._time_s), frame.time_s
        expected = self._box.moved(self._velocity[0] * step_s, self._velocity[1] * step_s)
        score, found = self._find(luma, expected)
        self.hit = self._look(frame, found or expected)
        if self.hit:
            found = self._box_round(self.hit.box, found or expected)
        unseen_s = abs(frame.time_s - self._seen_s)
        if found:
            self._learn(luma, found, expected, score, unseen_s)
            self._seen_s = frame.time_s
        self._box = found or expected
        self.is_over = not self._box.clipped(*luma.shape[::-1]).area or (not found and unseen_s > _SEARCH_S)
        if self.is_over or (not found and unseen_s > max(_COAST_S, step_s)):
            return None
        if not found:
            doubt = 1 + 0.5 * min(unseen_s / _COAST_S, 1)
            return Mark(expected.grown(doubt, doubt), 0.0, "extended")
        return Mark(found, self.hit.confidence if self.hit else 0.0, "followed")

    def _find(self, luma: Image, expected: Box) -> tuple[float, Box | None]:
        carried = self._kcf.find(luma, expected) if self._kcf else None
        score, box = self._likeness.find(luma, carried or expected, _NEAR)
        if not carried or math.dist(carried[:2], box[:2]) > 0.1 * box.size:
            self._kcf = None
        if score < _STALE:
            far_score, far_box = self._likeness.find(luma, expected, _FAR)
            if far_score >= max(_ALIKE_ELSEWHERE, score + 0.1):
                self._kcf = None
                return far_score, far_box
        return score, box if score >= (_ALIKE if carried else _ALIKE_ELSEWHERE) else None

    def _learn(self, luma: Image, found: Box, expected: Box, score: float, unseen_s: float) -> None:
        self._steps += 1
        rate = max(1 / self._steps, 1 - math.exp(-unseen_s / 0.1)) / max(unseen_s, 1e-3)
        vx, vy = self._velocity
        self._velocity = vx + rate * (found.cx - expected.cx), vy + rate * (found.cy - expected.cy)
        if not self._kcf or self._kcf.is_spent:
            self._kcf = Kcf(luma, found)
        # Each renewal lets it drift a little. A sudden change is something in front of it, and is not learnt.
        if self.hit or _ALIKE_ELSEWHERE <= score < _STALE:
            self._likeness = _Likeness(luma, found)

    def _look(self, frame: Frame, box: Box) -> Detection | None:
        if inner := self._round_hit:
            w, h = box.w / inner.w, box.h / inner.h
            box = Box(box.x - inner.x * w, box.y - inner.y * h, w, h)
        hits = (hit for target in self._targets for hit in target.inspect(frame, [box]))
        fitting = (hit for hit in hits if hit.confidence >= _SURE and hit.box.iou(box) > (0.5 if inner else 0.3))
        return max(fitting, key=lambda hit: hit.confidence, default=None)

    def _box_round(self, hit: Box, box: Box) -> Box:
        """The first hit fixes how the two lie. The box takes in all of it."""
        self._round_hit = self._round_hit or box.hull(hit).moved(-hit.x, -hit.y).scaled(1 / hit.w, 1 / hit.h)
        return self._round_hit.scaled(hit.w, hit.h).moved(hit.x, hit.y)
