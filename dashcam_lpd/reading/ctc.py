"""Texts and their probabilities from the recogniser's steps, by connectionist temporal classification.

Each step along a row has a probability for the blank, class 0, and for each character. A path through the steps spells
a text once its repeats and then its blanks are dropped.
"""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from .text import ALPHABET

Steps = NDArray[np.float32]

_BEAM = 8
_NEGLIGIBLE = 2e-3
_CLASS = {character: number for number, character in enumerate(ALPHABET, 1)}


def character_starts(best: NDArray[np.intp]) -> NDArray[np.intp]:
    """The steps at which a character begins, given the best class of each."""
    begins = best > 0
    begins[1:] &= best[1:] != best[:-1]
    return begins.nonzero()[0]


def likeliest(steps: Steps) -> dict[str, float]:
    """The few most probable texts, best first, by a beam search."""
    options: dict[int, list[tuple[str, float]]] = defaultdict(list)
    places, classes = (steps > _NEGLIGIBLE).nonzero()
    for place, number, chance in zip(places.tolist(), classes.tolist(), steps[places, classes].tolist(), strict=True):
        options[place].append((ALPHABET[number - 1] if number else "", chance))
    paths = [(("", ""), 1.0)]  # the text so far and the last step's character, with their probability
    for choices in options.values():
        longer: dict[tuple[str, str], float] = defaultdict(float)
        for character, chance in choices if len(choices) <= 5 else nlargest(5, choices, itemgetter(1)):
            for (text, last), so_far in paths:
                longer[text if character == last else text + character, character] += so_far * chance
        paths = sorted(longer.items(), key=itemgetter(1), reverse=True)[: 2 * _BEAM]
    texts: dict[str, float] = defaultdict(float)
    for (text, _), chance in paths:
        texts[text] += chance
    return dict(nlargest(_BEAM, texts.items(), itemgetter(1)))


def likelihoods(rows: Sequence[Steps], texts: Sequence[str]) -> NDArray[np.float64]:
    """The probability of each text by each of the rows, as texts × rows."""
    padded = np.zeros((max(map(len, rows)), len(ALPHABET) + 1, len(rows)))
    padded[:, 0] = 1
    for number, steps in enumerate(rows):
        padded[: len(steps), :, number] = steps
    lengths = np.array([len(text) for text in texts])
    states = np.zeros((2 * lengths.max() + 1, len(texts)), np.intp)  # blanks, with the characters between them
    for number, text in enumerate(texts):
        states[1 : 2 * len(text) : 2, number] = [_CLASS[character] for character in text]
    may_skip = (states[2:] != states[:-2])[:, :, None].astype(np.float64)
    reached = np.zeros((*states.shape, len(rows)))
    reached[0] = 1
    for step in padded:
        onward = reached.copy()
        onward[1:] += reached[:-1]
        onward[2:] += reached[:-2] * may_skip
        reached = onward * step[states]
    each = np.arange(len(texts))
    return np.asarray(reached[2 * lengths, each] + reached[2 * lengths - 1, each])
