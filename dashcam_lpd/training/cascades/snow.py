"""The split-up SNoW classifier: two Winnow units over every pixel's code, merged into one table and cut into stages."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...core import Image
from ...detection.cascades.cascade import Cascade, Floats
from ...detection.cascades.channels import CODES
from ...vision.jit import compiled
from .lookup import pixel_classifiers

PROMOTION, DEMOTION, THRESHOLD = 1.005, 0.995, 200.0
SPLITS = (20, 50, 100, 200)

_MARGIN = 0.025  # of the threshold; without one, training stops as soon as the samples are barely apart
_MAX_EPOCHS = 25
_GAIN = 4.0  # it puts the scores on about the boosted cascades' scale
_MISS_RATE = 0.015  # of the plates, at each stage


def ellipse(width: int, height: int) -> NDArray[np.intp]:
    """The pixels of the paper's circular mask, stretched to the window."""
    ys, xs = np.mgrid[:height, :width] + 0.5
    return np.flatnonzero((2 * xs / width - 1) ** 2 + (2 * ys / height - 1) ** 2 <= 1)


@compiled
def _epoch(codes: NDArray[np.uint16], is_plate: NDArray[np.bool_], order: NDArray[np.intp], units: Floats) -> int:
    changes = 0
    for sample in order:
        row, for_other, for_plate = codes[sample], np.float32(0), np.float32(0)
        for pixel in range(len(row)):
            for_other += units[pixel, row[pixel], 0]
            for_plate += units[pixel, row[pixel], 1]
        for unit, total in enumerate((for_other, for_plate)):
            should_fire = is_plate[sample] == (unit == 1)
            if total <= THRESHOLD * (1 + _MARGIN) if should_fire else total > THRESHOLD * (1 - _MARGIN):
                factor = np.float32(PROMOTION if should_fire else DEMOTION)
                for pixel in range(len(row)):
                    units[pixel, row[pixel], unit] *= factor
                changes += 1
    return changes


def winnow(codes: NDArray[np.uint16], is_plate: NDArray[np.bool_], seed: int) -> Floats:
    """Pixel × code: the plate unit's weights less the other's. `codes` is sample × pixel."""
    units = np.full((codes.shape[1], CODES, 2), THRESHOLD / codes.shape[1], np.float32)
    rng, summed, epochs = np.random.default_rng(seed), np.zeros_like(units), 0
    while epochs < _MAX_EPOCHS:
        changes = _epoch(codes, is_plate, rng.permutation(len(codes)), units)
        summed, epochs = summed + units, epochs + 1  # the average is steadier than wherever the last sample left them
        if not changes:
            break
    return (summed[..., 1] - summed[..., 0]) / epochs


def split_up_snow(windows: Image, is_plate: NDArray[np.bool_], seed: int) -> Cascade:
    """The most relevant pixels come first, and each stage carries on the sum of the one before."""
    height, width = windows.shape[1:]
    pixels = ellipse(width, height)
    codes = np.ascontiguousarray(windows.reshape(len(windows), -1)[:, pixels], np.uint16)
    tables = _GAIN * winnow(codes, is_plate, seed)
    order = np.argsort(-np.abs(tables).sum(1), kind="stable")
    cascade, plates = Cascade.empty((width, height), on_codes=True), codes[is_plate]
    scores = np.zeros(len(plates), np.float32)
    for first, last in pairwise([0, *(split for split in SPLITS if split < len(order)), len(order)]):
        chosen = order[first:last]
        weak = pixel_classifiers(pixels[chosen].tolist(), tables[chosen], width)
        scores += weak.tables[np.arange(len(chosen)), plates[:, chosen]].sum(1)
        threshold = float(np.quantile(scores, _MISS_RATE, method="lower")) - 1e-3
        cascade = cascade.with_stage(weak, threshold)
        plates, scores = plates[scores >= threshold], scores[scores >= threshold]
    return cascade
