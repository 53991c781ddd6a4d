"""Choosing Haar stumps: by fast AdaBoost or by forward feature selection, either with feature ranking."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core import Image
from ...detection.cascades.cascade import Floats, Weak
from ...vision.jit import compiled
from .boosting import histograms, sample_weights
from .haar_features import BINS, draw_features, measure

_RANKED_SHARE, _RANK_EVERY = 20, 10
_RANKED_FROM = 40  # a short list's features are much alike, which a small stage cannot afford
_SHRINKAGE = 0.75
_VOTE = 0.2  # what one unweighted vote adds to a score that boosted stages may carry on


class Stump(NamedTuple):
    feature: int
    last_low_bin: int
    low: float
    high: float


Bins = NDArray[np.uint8]
Classes = NDArray[np.bool_]


@compiled
def _best_splits(counts: Floats) -> tuple[Floats, NDArray[np.intp], Floats]:
    """For each feature's histograms: the most squared error that a stump removes, its last low bin and its values."""
    gains, splits = np.zeros(len(counts), np.float32), np.zeros(len(counts), np.intp)
    values = np.zeros((len(counts), 2), np.float32)
    for feature in range(len(counts)):
        others, plates = counts[feature, 0], counts[feature, 1]
        all_weight, all_lean = plates.sum() + others.sum(), plates.sum() - others.sum()
        weight, lean = 0.0, 0.0
        for split in range(counts.shape[2] - 1):
            weight, lean = weight + plates[split] + others[split], lean + plates[split] - others[split]
            low, high = lean / (weight + 1e-4), (all_lean - lean) / (all_weight - weight + 1e-4)
            gain = low * lean + high * (all_lean - lean)
            if gain > gains[feature]:
                gains[feature], splits[feature], values[feature, 0], values[feature, 1] = gain, split, low, high
    return gains, splits, values


def _shortlist(gains: Floats) -> NDArray[np.intp]:
    return np.argsort(-gains, kind="stable")[: max(len(gains) // _RANKED_SHARE, _RANK_EVERY)]


def adaboost(bins: Bins, is_plate: Classes, scores: Floats, rounds: int, ranking: bool) -> list[Stump]:
    """Gentle AdaBoost. It is the paper's fast kind: features are measured once, and a round only reweighs them."""
    stumps, scores = [], scores.copy()
    pool = everything = np.arange(len(bins))
    for number in range(rounds):
        pool = everything if number % _RANK_EVERY == 0 else pool
        gains, splits, values = _best_splits(histograms(bins, pool, sample_weights(scores, is_plate), is_plate, BINS))
        best = int(gains.argmax())
        stump = Stump(int(pool[best]), int(splits[best]), *(values[best] * _SHRINKAGE).tolist())
        scores += np.where(bins[stump.feature] <= stump.last_low_bin, np.float32(stump.low), np.float32(stump.high))
        stumps.append(stump)
        if ranking and pool is everything:
            pool = _shortlist(gains)
    return stumps


def forward_selection(bins: Bins, is_plate: Classes, scores: Floats, rounds: int, ranking: bool) -> list[Stump]:
    """Every stump is trained once. Each round adds the one that most lowers the error of an equal vote."""
    weights, everything = sample_weights(np.zeros_like(scores), is_plate), np.arange(len(bins))
    _, splits, values = _best_splits(histograms(bins, everything, weights, is_plate, BINS))
    high_is_plate = values[:, 1] > values[:, 0]
    says_plate = ((bins > splits[:, None].astype(np.uint8)) == high_is_plate[:, None]).view(np.uint8)
    stumps: list[Stump] = []
    votes, pool = np.zeros(len(is_plate), np.uint8), everything
    for number in range(rounds):
        pool = everything if number % _RANK_EVERY == 0 else pool
        counts = histograms(says_plate[pool] + votes, np.arange(len(pool)), weights, is_plate, number + 2)
        # The error at each number of votes that could be required. Its mean breaks the many near-ties in its minimum.
        errors = counts[:, 1].cumsum(1) + counts[:, 0].sum(1, keepdims=True) - counts[:, 0].cumsum(1)
        merit = -errors.min(1) - 0.25 * errors.mean(1)
        merit[np.isin(pool, [stump.feature for stump in stumps])] = -np.inf  # a repeat never hurts, so would win
        best = int(pool[merit.argmax()])
        votes += says_plate[best]
        stumps.append(Stump(best, int(splits[best]), *((-_VOTE, _VOTE) if high_is_plate[best] else (_VOTE, -_VOTE))))
        if ranking and pool is everything:
            pool = _shortlist(merit)
    return stumps


@dataclass(frozen=True)
class StumpLearner:
    choose: Callable[[Bins, Classes, Floats, int, bool], list[Stump]] = adaboost
    ranking: bool = True
    skewed: bool = False
    pool: int = 12_000

    def __call__(self, windows: Image, is_plate: Classes, scores: Floats, size: int, rng: Random) -> Weak:
        features = draw_features(windows.shape[:0:-1], self.pool, rng, self.skewed)
        bins, ranges = measure(features, windows)
        stumps = self.choose(bins, is_plate, scores, size, self.ranking and size >= _RANKED_FROM)
        chosen = [stump.feature for stump in stumps]
        splits = ranges[chosen, 0] + ranges[chosen, 1] * np.array(
            [stump.last_low_bin + 1 for stump in stumps], np.float32
        )
        return Weak(features[chosen], splits, np.array([stump[2:] for stump in stumps], np.float32))
