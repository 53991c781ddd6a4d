"""Boosting look-up tables of pixel codes: reinforced AdaBoost, and discrete AdaBoost to compare it with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

import numpy as np
from numpy.typing import NDArray

from ...core import Image
from ...detection.cascades.cascade import RECTANGLES, Floats, Weak
from ...detection.cascades.channels import CODES
from .boosting import histograms, sample_weights

_PRIOR_SAMPLES = 12  # a code seen in fewer is pulled towards 0, or 512 entries a pixel would learn the noise


def by_pixel(windows: Image) -> NDArray[np.uint16]:
    return np.ascontiguousarray(windows.reshape(len(windows), -1).T, np.uint16)


def pixel_classifiers(pixels: Sequence[int], tables: Floats, width: int) -> Weak:
    rectangles = np.zeros((len(pixels), RECTANGLES, 5), np.int32)
    rectangles[:, 0] = [(pixel % width, pixel // width, 1, 1, 1) for pixel in pixels]
    # Rounded, which changes no decision of note and makes the model file a third of the size.
    return Weak(rectangles, np.zeros(len(pixels), np.float32), (np.rint(tables * 128) / 128).astype(np.float32))


def boost_tables(
    codes: NDArray[np.uint16],
    is_plate: NDArray[np.bool_],
    scores: Floats,
    max_pixels: int,
    reinforced: bool,
    rate: float = 1.0,
) -> Iterator[tuple[int, Floats]]:
    """Each round's pixel and table, without end. Once `max_pixels` are in use, only those are chosen again."""
    scores, used = scores.copy(), set[int]()
    while True:
        pool = np.array(sorted(used)) if len(used) >= max_pixels else np.arange(len(codes))
        weights = sample_weights(scores, is_plate)
        counts = histograms(codes, pool, weights, is_plate, CODES)
        errors = np.minimum(counts[:, 0], counts[:, 1]).sum(1)
        best = int(errors.argmin())
        others, plates = counts[best]
        if reinforced:
            table = (plates - others) / (plates + others + _PRIOR_SAMPLES * (weights**2).sum())
        else:
            error = max(float(errors[best]), 1e-6)
            table = np.sign(plates - others) * np.float32(0.5 * np.log((1 - error) / error))
        pixel = int(pool[best])
        scores += rate * table[codes[pixel]]
        used.add(pixel)
        yield pixel, rate * table


@dataclass(frozen=True)
class TableLearner:
    reinforced: bool = True

    def __call__(self, windows: Image, is_plate: NDArray[np.bool_], scores: Floats, size: int, rng: Random) -> Weak:
        """A pixel that is chosen in several rounds gets the sum of their tables, and costs one look-up."""
        tables: dict[int, Floats] = {}
        rounds = boost_tables(by_pixel(windows), is_plate, scores, size, self.reinforced, rate=0.5)
        for pixel, table in islice(rounds, size + 8):
            tables[pixel] = tables.get(pixel, 0) + table
        return pixel_classifiers(list(tables), np.array(list(tables.values())), windows.shape[2])
