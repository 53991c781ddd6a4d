"""Turning the recogniser's outputs into text, and fusing several looks at one plate character by character."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import Plate
from .text import ALPHABET, Pattern

MIN_CONFIDENCE = 0.92
_LEAST = 1e-4  # no one look may rule a character out for good
_MIN_LENGTH = 3
# Most plate fonts draw 0 and O alike, so doubt between the two is not held against a reading.
_ALIKE = np.eye(len(ALPHABET), dtype=np.float32)
_ALIKE[ALPHABET.index("0"), ALPHABET.index("O")] = _ALIKE[ALPHABET.index("O"), ALPHABET.index("0")] = 1


@dataclass(frozen=True)
class Look:
    characters: NDArray[np.float32]
    """For each character, a probability for each letter of the alphabet."""
    whole: float
    """The probability that no character was missed or invented."""
    detail: float = 1.0
    """How much the look counts for its size. A small plate is sometimes misread with great confidence."""

    @property
    def weight(self) -> float:
        return self.detail * self.confidence + 1e-9

    @cached_property
    def confidence(self) -> float:
        return self.whole * _certainty(self.characters, self.characters.argmax(1))


class Reading(NamedTuple):
    text: str = ""
    confidence: float = 0.0

    def written_on(self, plate: Plate) -> Plate:
        return replace(plate, text=self.text, text_confidence=self.confidence)


def character_starts(best: NDArray[np.intp]) -> NDArray[np.intp]:
    """The steps at which a character begins, given the best CTC class of each. Class 0 is the blank."""
    begins = best > 0
    begins[1:] &= best[1:] != best[:-1]
    return begins.nonzero()[0]


def decode(logits: NDArray[np.float32], detail: float = 1.0) -> Look:
    """From CTC logits, in which class 0 is the blank."""
    steps = np.exp(logits - logits.max(1, keepdims=True))
    steps /= steps.sum(1, keepdims=True)
    best = steps.argmax(1)
    inked = best > 0
    starts = character_starts(best)
    if not len(starts):
        return Look(np.zeros((0, len(ALPHABET)), np.float32), 0.0)
    # A character's blurred edge spills into the steps beside it, and is no sign of a missed one.
    beside = np.convolve(inked, [1, 1, 1], "same") > 0
    present = np.minimum(np.add.reduceat((1 - steps[:, 0]) * beside, starts), 1)
    characters = np.add.reduceat(steps[:, 1:] * inked[:, None], starts)
    return Look(characters / characters.sum(1, keepdims=True), float(steps[~beside, 0].prod() * present.prod()), detail)


def _certainty(characters: NDArray[np.float32], chosen: NDArray[np.intp]) -> float:
    return float((characters * _ALIKE[chosen]).sum(1).prod())


@cache
def _mask(allowed: tuple[str, ...]) -> NDArray[np.bool_]:
    return np.array([[letter in letters for letter in ALPHABET] for letters in allowed])


def _pooled(characters: NDArray[np.float32], weights: NDArray[np.float64]) -> NDArray[np.float32]:
    """The weighted geometric mean. A product would be far too sure, as frames of one plate share their mistakes."""
    shares = weights / weights.sum()
    logs = np.einsum("l,lca->ca", shares, np.log(characters @ _ALIKE + _LEAST))
    shapes = np.maximum(np.exp(logs) - _LEAST, 1e-9)
    mean = np.einsum("l,lca->ca", shares, characters) + 1e-12
    return np.asarray(shapes * mean / (mean @ _ALIKE), np.float32)


def fuse(looks: Sequence[Look], pattern: Pattern | None = None, min_confidence: float = MIN_CONFIDENCE) -> Reading:
    """The text that the looks agree on, or none if it would be a guess."""
    weights = np.array([look.weight for look in looks])
    best = Reading()
    for length in sorted({len(look.characters) for look in looks} - set(range(_MIN_LENGTH))):
        group = [index for index, look in enumerate(looks) if len(look.characters) == length]
        characters = _pooled(np.array([looks[index].characters for index in group]), weights[group])
        whole = sum(weights[index] * looks[index].whole for index in group) / weights.sum()
        for allowed in pattern.formats if pattern else [(ALPHABET,) * length]:
            if len(allowed) == length:
                mask = _mask(allowed)
                # What the format rules out still counts against the reading, but far less.
                narrowed = characters * np.where(mask, 1, 0.02)
                narrowed /= narrowed.sum(1, keepdims=True)
                chosen = (narrowed * mask).argmax(1)
                reading = Reading("".join(ALPHABET[i] for i in chosen), float(whole) * _certainty(narrowed, chosen))
                best = max(best, reading, key=lambda reading: reading.confidence)
    return best if best.confidence >= min_confidence else Reading()
