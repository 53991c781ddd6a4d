"""The formats that plates have. They settle O against 0 and I against 1, and lean on other doubts."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import UserError
from .text import CLASSES, TWINS

# A is a letter, 9 a digit and ? either; a and n are a letter and a digit that may be absent.
_ISSUED = {
    "Argentina": "AA999AA AAA999",
    "Australia": "AAA999 9AA9AA AA99AA 999AAA 999AA9 9AAA999 A999AAA AAA99A",
    "Austria": "Aa999nAa Aa99nAAA Aa99999A",
    "Belarus": "9999AA9 AA99999",
    "Belgium": "9AAA999",
    "Brazil": "AAA9999 AAA9A99",
    "Bulgaria, Ukraine": "Aa9999AA",
    "Canada": "AAAA999 A99AAA AAA9999 AA999A AAA999",
    "Chile": "AAAA99 AA9999",
    "Colombia, Finland, Lithuania, New Zealand": "AAA999",
    "Croatia, Serbia": "AA999nAa",
    "Czechia": "9A99999 9AA9999",
    "Denmark, Norway": "AA99999",
    "Estonia": "999AAA",
    "France, Italy, Slovakia": "AA999AA",
    "Germany": "AAaaa9nnn",
    "Greece, Malaysia, Philippines": "AAA9999 AAA999",
    "Hungary": "AAA999 AAAA999",
    "India": "AA99Aa9999",
    "Indonesia": "Aa9999Aaa",
    "Ireland": "99nAa999nn",
    "Latvia": "AA999n",
    "Mexico": "AAA999A AAA9999 A99AAA",
    "Netherlands": "99AAA9 9AAA99 AA999A A999AA AAA99A 99AAAA AAAA99 AA99AA",
    "Peru": "A?A999",
    "Poland": "AAa99999 AAa9999A AA999AA AAA99AA AAAA999 AAA9A99 AAA9AA9",
    "Portugal": "AA99AA 99AA99 9999AA",
    "Romania": "AA99AAA A99nAAA",
    "Russia": "A999AA99n",
    "Slovenia": "AAAA999 AA99AAA",
    "South Africa": "AAA999AA AA99AAAA AA999999",
    "Spain": "9999AAA Aa9999AA",
    "Sweden": "AAA999 AAA99A",
    "Switzerland": "AA9999nn",
    "Taiwan": "AAA9999 9999?? ??9999 ???999 999??? 999AA AA999",
    "Turkey": "99A9999 99AA999n 99AAA99n",
    "United Kingdom": "AA99AAA AA99AAA A99nAAA",
    "United States, east": "AAA9999 AAA999 999AAA AAAA99 A99AAA AA99999 999999n 9AAA99 9AA999n 999AAAA",
    "United States, west": "9AAA999 AAA9999 999AAA 9A99999 AA9A9A 99A9AA AA9A999 999A99 A999AA",
    "Vietnam": "99A9999n 99A?9999n",
}
_CHOICES = {"A": ["A"], "9": ["9"], "?": ["A", "9"], "a": ["A", ""], "n": ["9", ""]}
_SHAPE = str.maketrans(dict.fromkeys(CLASSES["A"], "A") | dict.fromkeys(CLASSES["9"], "9") | dict.fromkeys(TWINS, "?"))
_MOST_HIDDEN = 4  # characters
_UNLISTED = 0.2  # the share of plates that are personalised, or of a format not listed
_RUNS_ON = 0.75  # on such a plate, the chance that a letter follows a letter, or a digit a digit
_LETTERS_TO_DIGITS = 2.6
_LEAN, _PER_CHARACTER = 0.6, 0.3  # under 1, as the recogniser knows formats too; and a longer text is no less likely
_OFF_PATTERN = 0.02  # what the user's pattern rules out still counts against a reading, but far less


class _Spellings(NamedTuple):
    """The ways to settle a text's twins."""

    letters: NDArray[np.bool_]
    """In each way, which characters are letters."""
    priors: NDArray[np.float64]
    """As logarithms, like `total`."""
    total: float
    is_listed: bool


@dataclass(frozen=True, eq=False)
class Formats:
    shapes: tuple[tuple[str, float], ...]
    """Such as AA99AAA, each with its share of plates."""
    only: bool = False
    """Whether a plate of any other shape is taken to be misread."""

    @classmethod
    def parse(cls, pattern: str) -> "Formats":
        formats = [re.sub(r"[\s.\-]", "", part) for part in pattern.upper().split(",")]
        if not all(formats) or set("".join(formats)) - set(CLASSES):
            raise UserError(
                f"the pattern {pattern!r} is not understood: write A for a letter, 9 for a digit and ? for either, "
                "with commas between formats, such as AA99AAA,AAA9999"
            )
        return cls(tuple((marks, 1 / len(formats)) for marks in formats), only=True)

    def lists(self, text: str) -> bool:
        """Whether the text, with its twins as digits, can be spelt in one of the formats."""
        return _spellings(self, text).is_listed

    def weight(self, text: str) -> float:
        """How far to lean towards a text, with its twins as digits. Only for comparing."""
        if self.only:
            return 1 if self.lists(text) else _OFF_PATTERN
        return float(np.exp(_LEAN * _spellings(self, text).total + _PER_CHARACTER * len(text)))

    def part_odds(self, text: str) -> float:
        """How much commoner the text's shape is among plates with an end hidden than among whole ones."""
        return float(np.exp(_spellings(self._parts, text).total - _spellings(self, text).total))

    @cached_property
    def _parts(self) -> "Formats":
        shares = defaultdict[str, float](float)
        for (shape, share), hidden in product(self.shapes, range(1, _MOST_HIDDEN + 1)):
            for part in shape[hidden:], shape[:-hidden]:
                shares[part] += share / 2 / _MOST_HIDDEN
        return Formats(tuple(shares.items()))

    def spell(self, text: str, letter_odds: NDArray[np.float64]) -> str:
        """The text with each 0 and 1 settled as a digit or a letter.

        `letter_odds` holds, for each character, the logarithm of how much more it looks like the letter.
        """
        spellings, priors, *_ = _spellings(self, text)
        best = int((priors + spellings @ letter_odds).argmax())
        spelt = (
            TWINS.get(character, character) if letter else character
            for character, letter in zip(text, spellings[best], strict=True)
        )
        return "".join(spelt)


def _spellings(formats: Formats, text: str) -> _Spellings:
    return _spellings_of_shape(formats, text.translate(_SHAPE))


@lru_cache(4096)
def _spellings_of_shape(formats: Formats, shape: str) -> _Spellings:
    """`shape` has ? for a twin."""
    letters = np.array(list(product(*((False, True) if mark == "?" else (mark == "A",) for mark in shape))))
    alike = [(list(marks), share) for marks, share in formats.shapes if len(marks) == len(shape)]
    marks = np.array([marks for marks, _ in alike], str).reshape(-1, len(shape))
    shares = np.where(letters[:, None], marks != "9", marks != "A").all(2) @ np.array([share for _, share in alike])
    runs = np.where(letters[:, 1:] == letters[:, :-1], _RUNS_ON, 1 - _RUNS_ON).prod(1) / 2
    unlisted = runs * (1e-12 if formats.only else _UNLISTED / 4)  # spread over about four lengths
    priors = np.log(shares + unlisted) - letters.sum(1) * np.log(_LETTERS_TO_DIGITS)
    return _Spellings(letters, priors, float(np.logaddexp.reduce(priors)), bool(shares.any()))


@cache
def issued() -> Formats:
    """The formats of the main countries that use the Latin script."""
    shares = Counter[str]()
    for formats in map(str.split, _ISSUED.values()):
        for marks in formats:
            shapes = {"".join(parts) for parts in product(*(_CHOICES[mark] for mark in marks))}
            shares.update(dict.fromkeys(sorted(shapes), (1 - _UNLISTED) / len(_ISSUED) / len(formats) / len(shapes)))
    return Formats(tuple(shares.items()))
