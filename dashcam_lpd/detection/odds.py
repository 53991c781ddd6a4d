"""Confidences as log odds, in which evidence adds."""

import math


def logit(chance: float) -> float:
    return math.log((chance + 1e-9) / (1 - chance + 1e-9))


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
