"""Fusing looks at one plate into ranked candidates with calibrated probabilities."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import Guess, Plate
from .ctc import likelihoods
from .formats import Formats, issued
from .look import Look
from .wholeness import giving_way, wholeness

SURE = 0.9
"""The probability from which the best candidate is the plate's text."""

_CANDIDATES = 5
_PROPOSALS = 12
_TWIN_TRUST = 0.6  # in the recogniser's choice between twins, which goes partly by the formats that it was taught


@dataclass(frozen=True)
class Reading:
    """What a plate says. It unpacks as `text, confidence`."""

    text: str = ""
    """Empty unless the reader is sure of it."""
    confidence: float = 0.0
    candidates: tuple[Guess, ...] = ()
    """Up to five texts that it may have, best first."""

    def __iter__(self) -> Iterator[Any]:
        return iter((self.text, self.confidence))

    def __getitem__(self, index: int) -> Any:
        return (self.text, self.confidence)[index]

    @classmethod
    def on(cls, plate: Plate) -> "Reading":
        return cls(plate.text, plate.text_confidence, plate.candidates)

    def written_on(self, plate: Plate) -> Plate:
        return replace(plate, text=self.text, text_confidence=self.confidence, candidates=self.candidates)

    @property
    def best(self) -> Guess:
        """The first candidate, or an empty one."""
        return self.candidates[0] if self.candidates else Guess("", 0.0)

    def or_better(self, other: "Reading") -> "Reading":
        """Of two readings of one plate, the more probable."""
        return max(self, other, key=lambda reading: (bool(reading.text), reading.best.probability))


class Calibration(NamedTuple):
    """scripts/reading_accuracy.py shows how honest the probabilities then are."""

    sharpness: float = 1.0
    """The power to which the looks' mean likelihood is raised, for one frame."""
    gain: float = 0.1
    """How that power grows with the logarithm of the number of frames. Frames share most of their mistakes."""
    floor: float = 1e-4
    """No one look may rule a text out for good."""
    small: float = 0.01
    """The weight of a misreading that no look suspects, in a plate with no detail."""


class Evidence(NamedTuple):
    """What some looks at one plate say for each of a few texts."""

    texts: list[str]
    listed: NDArray[np.bool_]
    """Whether each has a known format."""
    priors: NDArray[np.float64]
    """How far the formats lean towards each."""
    likelihoods: NDArray[np.float64]
    """Texts × looks, with a last row for all other texts."""
    shares: NDArray[np.float64]
    """How much each look counts."""
    whole: NDArray[np.float64]
    """For each text, the probability that it would be all of a plate's."""
    detail: float
    frames: int

    @classmethod
    def of(cls, looks: Sequence[Look], frames: int, formats: Formats) -> "Evidence | None":
        looks = giving_way(looks)
        if not (texts := _proposals(looks)):
            return None
        shares = np.array([look.weight for look in looks])
        shares /= shares.sum()
        each = likelihoods([look.steps for look in looks], texts)
        odds = {length: _TWIN_TRUST * _letter_odds(looks, length) for length in set(map(len, texts))}
        spelt = [formats.spell(text, odds[len(text)]) for text in texts]
        listed = np.array([formats.lists(text) for text in texts])
        whole, detail = wholeness(spelt, formats, looks, shares, each), shares @ [look.detail for look in looks]
        each = np.vstack([each, np.maximum(1 - each.sum(0), 0)])
        priors = np.array([formats.weight(text) for text in texts])
        return cls(spelt, listed, priors, each, shares, whole, detail, frames)

    def probabilities(self, fit: Calibration) -> NDArray[np.float64]:
        """By a weighted geometric mean. A product would be far too sure, as frames of a plate share their mistakes."""
        pooled = np.exp(np.log(self.likelihoods + fit.floor) @ self.shares) - fit.floor
        weights = np.maximum(pooled, 1e-12) ** (fit.sharpness + fit.gain * np.log(self.frames))
        proposed, leaned = 1 - weights[-1] / weights.sum(), weights[:-1] * self.priors
        believed = self.whole / (1 + fit.small * (1 - self.detail) / self.detail)
        return np.asarray(leaned / leaned.sum() * proposed * believed)


def fuse(looks: Sequence[Look], frames: int = 1, pattern: Formats | None = None) -> Reading:
    """What the looks, which were taken from this many frames, say together."""
    if not (evidence := Evidence.of(looks, frames, pattern or issued())):
        return Reading()
    chances = evidence.probabilities(Calibration())
    order = (-chances).argsort(kind="stable")[:_CANDIDATES]
    chances = np.floor(chances.clip(max=0.9995) * 1000) / 1000  # as tables hold them
    guesses = tuple(Guess(evidence.texts[i], float(chances[i])) for i in order if chances[i])
    if chances[order[0]] >= SURE and (evidence.listed[order[0]] or not pattern):
        return Reading(*guesses[0], guesses)
    return Reading(candidates=guesses)


def _proposals(looks: Sequence[Look]) -> list[str]:
    """The texts worth weighing: the looks' favourites, and their vote on each character, which none may have read."""
    votes: dict[str, float] = defaultdict(float)
    for look in looks:
        weight = look.weight
        for text, chance in look.texts.items():
            votes[text] += weight * chance
    texts = sorted(votes, key=votes.__getitem__, reverse=True)
    if not texts:
        return []
    places = [Counter[str]() for _ in texts[0]]
    for text in texts:
        if len(text) == len(places):
            for place, character in zip(places, text, strict=True):
                place[character] += votes[text]  # type: ignore[assignment]
    return list(dict.fromkeys([*texts[:_PROPOSALS], "".join(place.most_common(1)[0][0] for place in places)]))


def _letter_odds(looks: Sequence[Look], length: int) -> NDArray[np.float64]:
    fitting = [look for look in looks if len(look.letter_odds) == length]
    weights = np.array([look.weight for look in fitting])
    return weights @ [look.letter_odds for look in fitting] / weights.sum() if fitting else np.zeros(length)
