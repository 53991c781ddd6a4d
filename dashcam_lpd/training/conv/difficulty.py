"""Drawing examples more often the more a network gets them wrong."""

from collections.abc import Sequence
from random import Random

import numpy as np
from torch import Tensor


class Difficulty:
    def __init__(self, errors: Tensor, least_error: float, weights: Sequence[float] = (1.0,)) -> None:
        """`errors` are first guesses. With `least_error`, the easy examples are not forgotten."""
        self.errors, self._least_error, self._weights = errors, least_error, np.array(weights, np.float64)

    def draw(self, count: int, rng: Random) -> list[int]:
        cumulative = np.cumsum((self.errors.numpy() + self._least_error) * self._weights)
        return np.searchsorted(cumulative, [rng.random() * cumulative[-1] for _ in range(count)]).tolist()

    def learn(self, numbers: Tensor | list[int], errors: Tensor) -> None:
        """What is always judged quite wrong is usually labelled wrong, so it is not drawn more for that."""
        self.errors[numbers] = 0.6 * self.errors[numbers] + 0.4 * (errors * (1 - errors**3)).cpu()
