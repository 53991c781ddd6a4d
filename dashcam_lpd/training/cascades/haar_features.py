"""Haar features: drawing a pool of them, and measuring each on every training window."""

from random import Random

import numpy as np
from numpy.typing import NDArray

from ...core import Image
from ...detection.cascades.cascade import RECTANGLES, Floats, Ints, taps_of, window_norms
from ...detection.cascades.channels import integrals
from ...vision.jit import compiled
from ..augment import log_uniform

BINS = 64

# Cells across and down; then the cells that are set against the whole, each with the weight that balances it.
_PROTOTYPES = [
    (2, 1, [(1, 0, 2)]),
    (1, 2, [(0, 1, 2)]),
    (3, 1, [(1, 0, 3)]),
    (1, 3, [(0, 1, 3)]),
    (3, 3, [(1, 1, 9)]),
    (2, 2, [(0, 0, 2), (1, 1, 2)]),
]


def draw_features(window: tuple[int, int], count: int, rng: Random, skewed: bool = False) -> Ints:
    """A random part of the millions that a window holds, favouring small ones."""
    features = np.zeros((count, RECTANGLES, 5), np.int32)
    for feature in features:
        across, down, cells = rng.choice(_PROTOTYPES)
        rise = rng.choice([-2, -1, 1, 2]) if skewed and across == 1 and rng.random() < 0.4 else 0
        w = int(log_uniform(rng, 1, window[0] // across // (2 if rise else 1) + 0.99))
        h = int(log_uniform(rng, 1, (window[1] - abs(rise)) // down + 0.99))
        x = rng.randint(0, window[0] - across * w * (2 if rise else 1))
        y = rng.randint(max(0, -rise), window[1] - down * h - max(0, rise))
        parts = [(x, y, across * w, down * h, -1), *((x + i * w, y + j * h, w, h, weight) for i, j, weight in cells)]
        if rise:  # a skewed band, as two steps of a stair
            parts += [(left + w, top + rise, *rest) for left, top, *rest in parts]  # type: ignore[misc]
        feature[: len(parts)] = parts
    return features


def measure(features: Ints, windows: Image) -> tuple[NDArray[np.uint8], Floats]:
    """Each feature's bin on each window; and for each feature its lowest bin's start and the bins' width."""
    count, height, width = windows.shape
    sums, squares = integrals(np.ascontiguousarray(windows).reshape(-1, width))
    corners = np.arange(count) * height * (width + 1)
    norms = window_norms(sums, squares, corners.astype(np.uint32), width, height)
    # With the windows along the last axis, one feature is a few whole rows added up.
    by_point = sums.ravel()[np.arange((height + 1) * (width + 1))[:, None] + corners]
    taps, ends = taps_of(features, on_codes=False)
    points = taps[:, 0] * (width + 1) + taps[:, 1]
    return _measure(by_point, 1 / norms.clip(1), points, np.ascontiguousarray(taps[:, 2]), ends)


@compiled
def _measure(
    by_point: Ints, scales: Floats, points: Ints, weights: Ints, ends: Ints
) -> tuple[NDArray[np.uint8], Floats]:
    count = by_point.shape[1]
    bins, ranges = np.empty((len(ends), count), np.uint8), np.empty((len(ends), 2), np.float32)
    total, value = np.empty(count, np.int32), np.empty(count, np.float32)
    for feature in range(len(ends)):
        total[:] = 0
        for tap in range(ends[feature - 1] if feature else 0, ends[feature]):
            row, weight = by_point[points[tap]], weights[tap]
            for i in range(count):
                total[i] += weight * row[i]
        for i in range(count):
            value[i] = np.float32(total[i]) * scales[i]
        some = value[:: max(1, count // 512)]
        step = np.float32(max(6 * some.std(), 1e-6) / BINS)
        low = np.float32(some.mean() - step * BINS / 2)
        out, per_step = bins[feature], np.float32(1) / step
        for i in range(count):
            out[i] = np.int32(min(max((value[i] - low) * per_step, np.float32(0)), np.float32(BINS - 1)))
        ranges[feature] = low, step
    return bins, ranges
