"""Whether a text is all of a plate's, or a part of it, or a badge.

The recogniser judges each crop by its looks. The text itself and the plate's other frames say more.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .look import Look
from .text import folded

# What each multiplies the odds by.
_PART_IF_LISTED, _PART_IF_UNLISTED, _PART_IF_MOVED = 8, 30, 0.04
_BADGE_IF_LISTED, _BADGE_IF_UNLISTED, _BADGE_IF_A_WORD = 0.5, 10, 100

_MOVED = 0.7  # of the plate's width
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


def wholeness(
    texts: Sequence[str], listed: NDArray[np.bool_], looks: Sequence[Look], shares: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each text, the probability that the looks, which count by their `shares`, show a whole plate."""
    whole, part, badge = shares @ [look.subjects for look in looks]
    has_moved = [_has_moved(folded(text), looks) for text in texts]
    part *= np.select([has_moved, listed], [_PART_IF_MOVED, _PART_IF_LISTED], _PART_IF_UNLISTED)
    is_word = [text.isalpha() for text in texts]
    badge *= np.select([listed, is_word], [_BADGE_IF_LISTED, _BADGE_IF_A_WORD], _BADGE_IF_UNLISTED)
    return np.asarray(shares @ [look.framed for look in looks] * whole / (whole + part + badge))


def _has_moved(text: str, looks: Sequence[Look]) -> bool:
    """Whether it was read clearly in places far apart. Something in front would have hidden other characters."""
    seen = [look.outline for look in looks if look.best.text == text and look.best.probability > _CLEAR]
    return any(abs(outline.centre - seen[0].centre) > _MOVED * outline.width for outline in seen)
