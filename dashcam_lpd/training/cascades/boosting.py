"""What the boosting learners share: sample weights, and weighted histograms of every feature at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.threads import map_on_threads, usable_cores
from ...detection.cascades.cascade import Floats
from ...vision.jit import compiled

_MAX_EXPONENT = 8.0  # mislabelled samples would otherwise take all the weight


def sample_weights(scores: Floats, is_plate: NDArray[np.bool_]) -> Floats:
    """AdaBoost's exponential weights, with half of the total on each class."""
    exponents = np.where(is_plate, -scores, scores)
    weights = np.zeros(len(scores), np.float32)
    for members in (is_plate, ~is_plate):
        own = np.exp(np.minimum(exponents[members] - np.median(exponents[members]), _MAX_EXPONENT))
        weights[members] = own / (2 * own.sum())
    return weights


def histograms(
    values: NDArray[Any], features: NDArray[np.intp], weights: Floats, is_plate: NDArray[np.bool_], bins: int
) -> Floats:
    """Feature × class × bin, with non-plates first. `values` is feature × sample."""
    # The lightest samples, which together hold a hundredth of the weight, are most of them and change nothing.
    ordered = np.sort(weights)
    samples = np.flatnonzero(weights >= ordered[np.searchsorted(ordered.cumsum(), 0.01 * ordered.sum())])
    arguments = samples.astype(np.uint32), weights[samples], (is_plate[samples] * bins).astype(np.uint32), bins
    parts = np.array_split(features, usable_cores())
    return np.concatenate(list(map_on_threads(lambda part: _histograms(values, part, *arguments), parts)))


@compiled
def _histograms(
    values: NDArray[Any],
    features: NDArray[np.intp],
    samples: NDArray[np.uint32],
    weights: Floats,
    class_offsets: NDArray[np.uint32],
    bins: int,
) -> Floats:
    out = np.zeros((len(features), 2 * bins), np.float32)
    for row in range(len(features)):
        feature, histogram = values[features[row]], out[row]
        for i in range(len(samples)):
            histogram[class_offsets[i] + feature[samples[i]]] += weights[i]
    return out.reshape(len(features), 2, bins)
