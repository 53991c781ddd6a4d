"""What the recogniser makes of one crop."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..core import Guess
from .ctc import Steps, character_starts, likeliest
from .text import ALPHABET, TWINS

if TYPE_CHECKING:
    from .outline import Outline

LENGTHS = range(3, 12)
"""Of the texts that may be a plate's."""

_CLASSES, _ROW_STEPS = len(ALPHABET) + 1, 32
_DIGITS, _LETTERS = ([ALPHABET.index(twin) + 1 for twin in twins] for twins in (TWINS, TWINS.values()))


class Flip(IntEnum):
    NONE = 0
    MIRRORED = 1
    MIRRORED_AND_UPSIDE_DOWN = 2
    UPSIDE_DOWN = 3

    @property
    def signs(self) -> tuple[int, int]:
        """What it multiplies x and y by."""
        return (-1 if self & 1 else 1), (-1 if self & 2 else 1)


class Subject(IntEnum):
    WHOLE_PLATE = 0
    PART_OF_A_PLATE = 1
    NO_PLATE = 2


OUTPUTS = (_CLASSES, _CLASSES + len(Flip) + len(Subject))
"""The numbers that a recogniser may give for each step: its characters alone, or a verdict on the crop too."""

# What is assumed with a recogniser that gives no verdict.
_USUAL_FLIPS, _ALWAYS_WHOLE = np.array([0.85, 0.07, 0.03, 0.05], np.float32), np.array([1, 0, 0], np.float32)
_FULL_DETAIL_WIDTH = 100
_CUT = 0.3  # the most that a plate at the picture's edge can be believed whole


@dataclass(frozen=True)
class Look:
    steps: Steps
    """With each twin letter's probability given to its digit."""
    texts: dict[str, float]
    """The likeliest, best first, with twins as digits."""
    letter_odds: NDArray[np.float32]
    """For each character of the plainest reading: if it is a twin, the log odds that it is the letter."""
    span: tuple[float, float]
    """Where the first and last characters are, in a crop that runs from -0.5 to 0.5."""
    flips: NDArray[np.float32]
    """The probability of each `Flip`."""
    subjects: NDArray[np.float32]
    """The probability of each `Subject`."""
    framed: float
    """The probability that the crop is the right way round, and that no character is beyond the picture."""
    outline: "Outline"
    cut: bool = False
    """Whether the plate touches the picture's edge. Such a look gives way to any other."""

    @classmethod
    def of(cls, logits: NDArray[np.float32], outline: "Outline") -> "Look":
        flips, subjects, framed = _USUAL_FLIPS, _ALWAYS_WHOLE, 1.0
        if logits.shape[1] > _CLASSES:
            verdict = logits[0, _CLASSES:]
            flips, subjects = _softmax(verdict[: len(Flip)]), _softmax(verdict[len(Flip) :])
            framed = float(flips[Flip.NONE])
        steps = _softmax(logits[:, :_CLASSES])
        digits, letters = steps[:, _DIGITS].sum(1), steps[:, _LETTERS].sum(1)
        steps[:, _DIGITS] += steps[:, _LETTERS]
        steps[:, _LETTERS] = 0
        starts = character_starts(steps.argmax(1))
        odds = np.log((letters[starts] + 1e-6) / (digits[starts] + 1e-6))
        places = (starts % _ROW_STEPS + 0.5) / _ROW_STEPS - 0.5 if len(starts) else np.zeros(1)
        blank = steps[:, 0] > 0.9995
        steps = steps[np.append(True, ~(blank[1:] & blank[:-1]))]  # a run of blanks says no more than one does
        texts = {text: chance for text, chance in likeliest(steps).items() if len(text) in LENGTHS}
        return cls(steps, texts, odds, (float(places.min()), float(places.max())), flips, subjects, framed, outline)

    def as_cut(self) -> "Look":
        return self if self.cut else replace(self, framed=self.framed * _CUT, cut=True)

    @cached_property
    def best(self) -> Guess:
        return Guess(*next(iter(self.texts.items()), ("", 0.0)))

    @property
    def whole(self) -> float:
        """The probability that the crop shows all of a plate, the right way round."""
        return self.framed * float(self.subjects[Subject.WHOLE_PLATE])

    @property
    def detail(self) -> float:
        """How much the look counts for its size. A small plate is sometimes misread with great confidence."""
        return min(self.outline.width / _FULL_DETAIL_WIDTH, 1) ** 2

    @property
    def confidence(self) -> float:
        return self.whole * self.best.probability

    @cached_property
    def weight(self) -> float:
        return (0.01 if self.cut else 1) * self.detail * self.whole * self.best.probability**0.5 + 1e-12


def _softmax(logits: NDArray[np.floating]) -> NDArray[np.float32]:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True), np.float32)
