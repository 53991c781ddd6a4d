"""A cascade as flat arrays, and the one kernel that runs it, in detection and in training alike.

A weak classifier is a look-up table. A Haar feature picks one of two entries by a threshold, and a pixel's code picks
one of 512. A window's score runs on through the stages, and it is dropped at the first whose threshold it misses.
"""

from collections import Counter
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core import Image
from ...vision.jit import compiled
from ...vision.modelfile import ModelFile
from .channels import CODES, integrals

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

RECTANGLES = 4
_BLOCK = 1024  # windows; their data stays in the cache while each weak classifier goes over them
_MIN_SPREAD = 10  # grey levels; OpenCV drops flatter windows, so an exported cascade would too


class Weak(NamedTuple):
    """Some weak classifiers."""

    rectangles: Ints
    """Classifier × rectangle × (x, y, w, h, weight). For a code, the first rectangle is its pixel."""
    splits: Floats
    tables: Floats


def taps_of(rectangles: Ints, on_codes: bool) -> tuple[Ints, Ints]:
    """Each feature as the (y, x, weight) of the points that it reads, and where each feature's points end."""
    taps, ends = [], []
    for feature in rectangles.tolist():
        points = Counter[tuple[int, int]]()
        for x, y, w, h, weight in feature:
            points[y, x] += weight
            if not on_codes:
                points[y, x + w] -= weight
                points[y + h, x] -= weight
                points[y + h, x + w] += weight
        taps += [(*point, weight) for point, weight in points.items() if weight]
        if not on_codes:  # the kernel reads three points at a time
            taps += [(0, 0, 0)] * (-len(taps) % 3)
        ends.append(len(taps))
    return np.array(taps, np.int32).reshape(-1, 3), np.array(ends, np.int32)


@dataclass(frozen=True)
class Cascade:
    window: tuple[int, int]
    rectangles: Ints
    splits: Floats
    tables: Floats
    stage_ends: Ints
    stage_thresholds: Floats

    @classmethod
    def empty(cls, window: tuple[int, int], on_codes: bool) -> "Cascade":
        none, tables = np.zeros(0, np.float32), np.zeros((0, CODES if on_codes else 2), np.float32)
        return cls(window, np.zeros((0, RECTANGLES, 5), np.int32), none, tables, np.zeros(0, np.int32), none)

    @classmethod
    def stored(cls, model: ModelFile, prefix: str, window: tuple[int, int], on_codes: bool) -> "Cascade":
        """Checked so that the kernel, which checks nothing, cannot read outside its arrays."""
        rectangles = model.array(f"{prefix}rectangles", np.int32, None, RECTANGLES, 5)
        splits = model.array(f"{prefix}splits", np.float32, len(rectangles))
        tables = model.array(f"{prefix}tables", np.float32, len(rectangles), CODES if on_codes else 2)
        ends = model.array(f"{prefix}stage_ends", np.int32, None)
        thresholds = model.array(f"{prefix}stage_thresholds", np.float32, len(ends))
        x, y, w, h, weight = rectangles.astype(np.int64).T
        inside = (rectangles[..., :4] >= 0).all() and (x + w <= window[0]).all() and (y + h <= window[1]).all()
        if on_codes:
            inside = inside and (w[0] * h[0] == 1).all() and (weight[0] == 1).all() and not weight[1:].any()
        if not (
            inside and len(ends) and ends[-1] == len(rectangles) and (np.diff(ends.astype(int), prepend=0) > 0).all()
        ):
            raise model.damaged("its features or stages are out of range")
        return cls(window, rectangles, splits, tables, ends, thresholds)

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)[1:]}

    @property
    def on_codes(self) -> bool:
        return self.tables.shape[1] == CODES

    def with_stage(self, weak: Weak, threshold: float) -> "Cascade":
        return Cascade(
            self.window,
            np.concatenate([self.rectangles, weak.rectangles]),
            np.concatenate([self.splits, weak.splits]),
            np.concatenate([self.tables, weak.tables]),
            np.append(self.stage_ends, np.int32(len(self.splits) + len(weak.splits))),
            np.append(self.stage_thresholds, np.float32(threshold)),
        )

    @cached_property
    def _taps(self) -> tuple[Ints, Ints]:
        return taps_of(self.rectangles, self.on_codes)

    def sift(self, channel: Image, xs: Ints, ys: Ints, scores: Floats) -> tuple[NDArray[np.intp], Floats]:
        """Which of the windows at these corners pass every stage, and their scores, carried on from `scores`."""
        plane, squares = (channel, channel) if self.on_codes else integrals(channel)
        (taps, tap_ends), stride = self._taps, plane.shape[1]
        corners = (ys * stride + xs).astype(np.uint32)
        norms = np.ones(len(xs), np.float32) if self.on_codes else window_norms(plane, squares, corners, *self.window)
        offsets = (taps[:, 0] * stride + taps[:, 1]).astype(np.uint32)
        weak = offsets, np.ascontiguousarray(taps[:, 2]), tap_ends, self.splits, self.tables
        return _sift(plane.ravel(), corners, norms, scores, *weak, self.stage_ends, self.stage_thresholds)


@compiled
def window_norms(sums: Ints, squares: Ints, corners: NDArray[np.uint32], width: int, height: int) -> Floats:
    """Area times spread inside each window's border, as OpenCV normalises Haar features; 0 for a flat window."""
    stride, area = sums.shape[1], (width - 2) * (height - 2)
    a, b = np.uint32(stride + 1), np.uint32(stride + width - 1)
    c, d = np.uint32((height - 1) * stride + 1), np.uint32((height - 1) * stride + width - 1)
    s, q, norms = sums.ravel(), squares.ravel(), np.empty(len(corners), np.float32)
    for i in range(len(corners)):
        at = corners[i]
        total = np.int64(np.int32(s[at + a] - s[at + b] - s[at + c] + s[at + d]))
        spread = area * np.int64(np.uint32(q[at + a] - q[at + b] - q[at + c] + q[at + d])) - total * total
        norms[i] = np.sqrt(np.float32(spread)) if spread > (_MIN_SPREAD * area) ** 2 else 0
    return norms


@compiled
def _sift(
    plane: Ints,
    corners: NDArray[np.uint32],
    norms: Floats,
    start_scores: Floats,
    offsets: NDArray[np.uint32],
    weights: Ints,
    tap_ends: Ints,
    splits: Floats,
    tables: Floats,
    stage_ends: Ints,
    stage_thresholds: Floats,
) -> tuple[NDArray[np.intp], Floats]:
    passed, passed_scores, count = np.empty(len(corners), np.intp), np.empty(len(corners), np.float32), 0
    index, at, value = np.empty(_BLOCK, np.intp), np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.int32)
    norm, score = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for first in range(0, len(corners), _BLOCK):
        alive, weak, tap = 0, 0, 0
        for i in range(first, min(first + _BLOCK, len(corners))):
            index[alive], at[alive], norm[alive], score[alive] = i, corners[i], norms[i], start_scores[i]
            alive += norms[i] > 0
        for stage in range(len(stage_ends)):
            while weak < stage_ends[stage] and alive:
                table = tables[weak]
                if len(table) > 2 and weak + 4 <= stage_ends[stage]:  # four at a time saves trips to the scores
                    p0, p1, p2 = plane[offsets[tap] :], plane[offsets[tap + 1] :], plane[offsets[tap + 2] :]
                    p3, t1, t2, t3 = plane[offsets[tap + 3] :], tables[weak + 1], tables[weak + 2], tables[weak + 3]
                    for i in range(alive):
                        here = at[i]
                        partial = score[i] + table[np.uint32(p0[here])] + t1[np.uint32(p1[here])]
                        score[i] = partial + t2[np.uint32(p2[here])] + t3[np.uint32(p3[here])]
                    weak += 3
                elif len(table) > 2:
                    p0 = plane[offsets[tap] :]
                    for i in range(alive):
                        score[i] += table[np.uint32(p0[at[i]])]
                else:
                    value[:alive] = 0
                    for k in range(tap, tap_ends[weak], 3):
                        p0, p1, p2 = plane[offsets[k] :], plane[offsets[k + 1] :], plane[offsets[k + 2] :]
                        w0, w1, w2 = weights[k], weights[k + 1], weights[k + 2]
                        for i in range(alive):
                            here = at[i]
                            value[i] += np.int32(w0 * p0[here] + w1 * p1[here] + w2 * p2[here])
                    split, below, above = splits[weak], table[0], table[1]
                    for i in range(alive):
                        score[i] += below if np.float32(value[i]) < split * norm[i] else above
                weak, tap = weak + 1, tap_ends[weak]
            kept = np.uintp(0)
            for i in range(alive):
                index[kept], at[kept], norm[kept], score[kept] = index[i], at[i], norm[i], score[i]
                kept += np.uintp(score[i] >= stage_thresholds[stage])
            alive = int(np.intp(kept))
        passed[count : count + alive], passed_scores[count : count + alive] = index[:alive], score[:alive]
        count += alive
    return passed[:count].copy(), passed_scores[:count].copy()
