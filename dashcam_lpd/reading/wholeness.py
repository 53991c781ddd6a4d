"""Whether a text is all of a plate's, or a part of it, or a badge.

The recogniser judges each crop by its looks. The text itself and the plate's other frames say more.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .formats import Formats
from .look import Look
from .text import folded

# What each multiplies the odds by.
_PART_IF_LISTED, _PART_IF_UNLISTED, _PART_IF_MOVED = 10, 30, 0.04
_BADGE_IF_LISTED, _BADGE_IF_UNLISTED, _BADGE_IF_A_WORD = 1, 10, 100

_SHAPE_TRUST = 0.4  # under 1, as the recogniser goes by the text's length too
_LEAST_SAY, _FLOOR = 0.1, 1e-4

_MOVED = (0.2, 0.7)  # of the plate's width: a box's jitter, and several characters
_CLEAR = 0.8
_LONGER = 1.08  # in its shape, and so not by a rim that was read as a 1


def giving_way(looks: Sequence[Look]) -> list[Look]:
    """The looks, with those marked as cut that read only a part of what another saw on a longer plate."""
    longest = max(
        (look for look in looks if look.confidence > _CLEAR), key=lambda look: len(look.best.text), default=None
    )
    return [replace(look, cut=True) if longest and _is_part(look, longest) else look for look in looks]


def _is_part(look: Look, other: Look) -> bool:
    own, longer = look.best.text, other.best.text
    return own != longer and own in longer and other.outline.aspect > _LONGER * look.outline.aspect


def pooled_subjects(looks: Sequence[Look], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """By a weighted geometric mean, as texts are pooled. In a plain mean, the one worst crop would decide."""
    logs = np.log(np.array([look.subjects for look in looks]) + _FLOOR)
    return np.asarray(np.maximum(np.exp(weights @ logs / weights.sum(-1, keepdims=True)) - _FLOOR, 1e-9))


def wholeness(
    texts: Sequence[str],
    formats: Formats,
    looks: Sequence[Look],
    shares: NDArray[np.float64],
    fits: NDArray[np.float64],
) -> NDArray[np.float64]:
    """For each text, the probability that the looks show a whole plate. `fits` is its likelihood by each look."""
    says = shares * (np.sqrt(fits) + _LEAST_SAY)  # a crop that holds less of the plate says little of all of it
    whole, part, badge = pooled_subjects(looks, says).T
    part *= [_part_odds(folded(text), formats, looks) for text in texts]
    badge *= [_badge_odds(text, formats) for text in texts]
    return np.asarray(shares @ [look.framed for look in looks] * whole / (whole + part + badge))


def _part_odds(text: str, formats: Formats, looks: Sequence[Look]) -> float:
    """Less for one that was read clearly in places far apart. Something in front would have hidden other characters."""
    still = _PART_IF_LISTED * formats.part_odds(text) ** _SHAPE_TRUST if formats.lists(text) else _PART_IF_UNLISTED
    seen = [look.outline for look in looks if look.best.text == text and look.best.probability > _CLEAR]
    moved = max((abs(outline.centre - seen[0].centre) / outline.width for outline in seen), default=0)
    return float(np.exp(np.interp(moved, _MOVED, np.log([still, _PART_IF_MOVED]))))


def _badge_odds(text: str, formats: Formats) -> float:
    if formats.lists(folded(text)):
        return _BADGE_IF_LISTED
    return _BADGE_IF_A_WORD if text.isalpha() else _BADGE_IF_UNLISTED
