"""Finding which way round a plate is, and where in its outline the characters lie."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from .formats import Formats
from .look import Flip, Look, Subject
from .outline import Outline
from .straighten import MARGIN

_LEAST_FLIP, _LIKELY_FLIP = 0.003, 0.5
_LEAST_DOUBT = 0.002
_TURNED, _UNLISTED = 0.2, 0.1  # the weights of another angle than the given one, and of a text in no known format
_CLEAR = 0.5  # a look this confident needs no other angle tried
_LEGIBLE, _COMPLETE = 0.3, 0.95
_SQUARISH = 1.3
_REACH = 0.26  # beyond an end of the outline, as a share of its length: about two characters
_BEYOND = 0.27  # where in the longer crop the first one ends
_CRAMPED = 0.4  # a character this far from the crop's middle is in the margin, so the outline is too short
_LEAST_SPAN, _LOOSE_SPAN, _USUAL_SPAN = 0.45, 0.55, 0.6  # from the first character to the last, in the crop
_MAY_BE_A_PART, _SEEMS_A_PART = 0.02, 0.1


class _Try(NamedTuple):
    look: Look
    weight: float


@dataclass(frozen=True)
class Orienter:
    """For one plate in one picture."""

    look_at: Callable[[Outline], Look]
    formats: Formats
    thorough: bool
    """Whether to spend looks on a plate that seems illegible, and on tilts that the detector did not give."""

    def best_look(self, outline: Outline) -> Look:
        """The most plausible look at the plate as it is, mirrored, upside down or sideways."""
        tries = self._each_flip(outline, 1)
        if max(each.look.confidence for each in tries) < _CLEAR:
            others = [outline.quarter_turned()] if outline.aspect < _SQUARISH else []
            others += outline.tilts() if self.thorough and not outline.along.imag else []
            tries += [each for other in others for each in self._each_flip(other, _TURNED)]
        look, weight = max(tries, key=lambda each: each.weight)
        rivals = sum(each.weight for each in tries if each.look.best.text != look.best.text)
        look = replace(look, framed=look.framed * weight / (weight + rivals))
        look = self._tightened(self._reframed(look, 2)) if self.thorough else look
        seems_a_part = look.best.probability > _LEGIBLE and look.subjects[Subject.PART_OF_A_PLATE] > _SEEMS_A_PART
        if look.texts and not look.cut and (self.thorough or seems_a_part):
            look = self._lengthened(self._lengthened(look, 1), -1)
        return look

    def _each_flip(self, outline: Outline, prior: float) -> list[_Try]:
        """The plate as it is, and flipped in each way that could prove more plausible."""
        first = self.look_at(outline)
        tries = [_Try(first, prior * float(first.flips[Flip.NONE]) * self._plausibility(first))]
        least = _LEAST_FLIP if self.thorough or first.best.probability > _LEGIBLE else _LIKELY_FLIP
        for flip in sorted(list(Flip)[1:], key=lambda flip: -first.flips[flip]):
            chance = prior * float(first.flips[flip])
            if first.flips[flip] > least and chance / _LEAST_DOUBT > max(each.weight for each in tries):
                look = self.look_at(outline.grown(*flip.signs))
                tries.append(_Try(look, chance * self._plausibility(look)))
        return tries

    def _plausibility(self, look: Look) -> float:
        """The odds that the look is the right way round. The wrong way seldom reads clearly, or in a known format."""
        text, chance = look.best
        listed = text and self.formats.lists(text)
        return 1e-9 + look.framed * (chance + 0.1) / (1 + _LEAST_DOUBT - chance) * (1 if listed else _UNLISTED)

    def _reframed(self, look: Look, moves: int) -> Look:
        """A far clearer look nearby, if there is one: a box may be loose, or the characters off its middle."""
        if look.best.probability > _LEGIBLE or not moves:
            return look
        best = max(map(self.look_at, _framings(look.outline)), key=lambda other: other.confidence)
        return self._reframed(best, moves - 1) if _LEGIBLE * best.confidence > look.confidence else look

    def _tightened(self, look: Look) -> Look:
        """Closer round the characters, if they fill little of the crop and nothing seems to hide the rest."""
        first, last = look.span
        if not look.texts or last - first > _LOOSE_SPAN or look.subjects[Subject.PART_OF_A_PLATE] > _MAY_BE_A_PART:
            return look
        scale = max(last - first, _LEAST_SPAN) / _USUAL_SPAN
        tight = self.look_at(look.outline.moved(MARGIN[0] * (first + last) / 2, 0).grown(scale, 1))
        return max(look, tight, key=lambda each: each.confidence)

    def _lengthened(self, look: Look, side: int) -> Look:
        """With any characters that lie beyond one end of the outline."""
        longer = self.look_at(look.outline.moved(side * _REACH / 2, 0).grown(1 + _REACH, 1))
        own, text = look.best.text, longer.best.text
        # The end character may have been cut and misread. What the first look passed over is an emblem or a rim.
        is_beyond = side * longer.span[side > 0] > _BEYOND
        goes_on = is_beyond and len(text) > len(own) and own[1:-1] in text and longer.best.probability > _CLEAR
        if goes_on and look.confidence > _COMPLETE and self.formats.lists(own) and not self.formats.lists(text):
            return look  # lettering beside a plate
        if goes_on:
            return self._lengthened(longer, side)
        if side * look.span[side > 0] > _CRAMPED and len(text) >= len(own):
            return longer if longer.confidence > _LEGIBLE * look.confidence else look
        return longer if text != own and _LEGIBLE * longer.confidence > look.confidence else look


def _framings(outline: Outline) -> list[Outline]:
    return [
        *(outline.moved(0, share).grown(1, 0.85) for share in (-0.15, 0.15)),
        *(outline.turned(degrees) for degrees in (-20, 20)),
        outline.grown(0.8, 0.85),
        outline.grown(1.2, 1.1),
    ]
