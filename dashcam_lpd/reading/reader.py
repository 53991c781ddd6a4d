"""Reading a plate from one picture of it, or from several."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..base.assets import MODELS
from ..base.errors import UserError
from ..core import Box, Detection, Image
from ..video.frames import check_picture
from ..vision.modelfile import load_model
from ..vision.networks import Network
from ..vision.preprocess import to_luma
from .formats import Formats, issued
from .fusion import Reading, fuse
from .look import OUTPUTS, Flip, Look
from .outline import Outline
from .straighten import CROP, straighten

MIN_WIDTH = 28
"""Under this, a character is about three pixels wide."""

CROPS = ((1.04, 0.9), (0.97, 1.0), (1.1, 1.0), (1.0, 0.8), (1.05, 1.12))
"""Crops that differ make different mistakes, which fusion cancels."""

LOOKS_KEPT = 16

_FULL_DETAIL_WIDTH = 100
_CUT = 0.3  # the most that a plate at the picture's edge can be believed whole
_LEAST_FLIP = 0.003
_LEAST_DOUBT = 0.002
_TURNED, _UNLISTED = 0.2, 0.1  # the weights of another angle than the given one, and of a text in no known format
_CLEAR = 0.5  # a look this confident needs no other angle tried
_SQUARISH = 1.3
_BEYOND_DOUBT = 0.98


class _Try(NamedTuple):
    look: Look
    outline: Outline
    weight: float


def legibility(luma: Image, outline: Outline) -> float:
    """Higher for a larger, sharper plate, and far lower for one that the picture's edge cuts. Only for comparing."""
    middle = outline.grown(0.8, 0.6).cut(luma, (64, 12))
    strokes = cv2.norm(middle[:, 1:], middle[:, :-1], cv2.NORM_L1) / middle.size
    sharpness = strokes / (float(cv2.meanStdDev(middle)[1][0, 0]) + 10)
    return outline.width * sharpness * (0.01 if outline.is_cut(luma) else 1)


def is_large_enough(outline: Outline) -> bool:
    return max(outline.width, outline.height) >= MIN_WIDTH and min(outline.width, outline.height) >= 1


class PlateReader:
    def __init__(self, pattern: str | None = None, model: str | Path | None = None) -> None:
        self.formats = Formats.parse(pattern) if pattern is not None else None
        stored = load_model(Path(model or MODELS / "reader.npz"))
        if stored.kind != "reader":
            raise UserError(f"{model}: a {stored.kind} model, not a reader")
        self._network = Network.stored(stored, "recogniser", (1, 1, *CROP[::-1]), (1, None, None))
        if self._network(np.zeros((1, 1, *CROP[::-1]), np.uint8)).shape[2] not in OUTPUTS:
            raise stored.damaged("its recogniser network has the wrong output")

    def read(self, luma: Image, box: Box, corners: Sequence[Sequence[float]] | None = None) -> Reading:
        """The plate in a grey or BGR still. With a detection's `corners`, its tilt need not be guessed."""
        return self.read_track([(luma, box, corners)])

    def read_hit(self, picture: Image, hit: Detection) -> Reading:
        return self.fuse(*self.look_at_each([(to_luma(picture), Outline.round(hit))]))

    def read_track(self, looks: Iterable[Sequence[Any]]) -> Reading:
        """One plate from several frames, each given as `(picture, box)` or `(picture, box, corners)`."""
        return self.fuse(*self.look_at_each(map(_checked, looks)))

    def look_at_each(self, sights: Iterable[tuple[Image, Outline]]) -> tuple[list[Look], int]:
        """The best looks at these sights of one plate, and how many frames they are from."""
        kept: list[tuple[Look, Image, Outline]] = []
        for number, (luma, outline) in enumerate(sights):
            if is_large_enough(outline) and outline.bounds.clipped(*luma.shape[::-1]).area > 0.1 * outline.bounds.area:
                look, upright = self.look_every_way(luma, outline, number, guess_tilt=True)
                kept = sorted([*kept, (look, luma, upright)], key=lambda each: -each[0].weight)[:LOOKS_KEPT]
        looks = [look for look, _, _ in kept]
        return looks + (self.further_looks(*kept[0][1:], looks) if kept else []), len(kept)

    def further_looks(self, luma: Image, upright: Outline, taken: Sequence[Look]) -> list[Look]:
        """Other crops of one frame, to back up looks that are too few and leave any doubt."""
        if all(look.confidence > _BEYOND_DOUBT for look in taken):
            return []
        return [self.look(luma, upright, crop) for crop in range(len(taken), len(CROPS))]

    def fuse(self, looks: Sequence[Look], frames: int) -> Reading:
        return fuse(looks, frames, self.formats)

    def look(self, luma: Image, outline: Outline, crop: int = 0) -> Look:
        """At the plate as the outline has it. Each `crop` cuts it out a little differently."""
        pixels = straighten(luma, outline.grown(*CROPS[crop % len(CROPS)]))
        look = Look.of(self._network(pixels[None, None])[0], min(outline.width / _FULL_DETAIL_WIDTH, 1) ** 2)
        return replace(look, whole=look.whole * _CUT, cut=True) if outline.is_cut(luma) else look

    def look_every_way(
        self, luma: Image, outline: Outline, crop: int = 0, guess_tilt: bool = False
    ) -> tuple[Look, Outline]:
        """The most plausible look at the plate as it is, mirrored, upside down or sideways; and its outline."""
        tries = self._each_flip(luma, outline, crop, 1)
        if max(each.look.confidence for each in tries) < _CLEAR:
            others = [outline.quarter_turned()] if outline.width < _SQUARISH * outline.height else []
            others += outline.tilts() if guess_tilt and not outline.along.imag else []
            tries += [each for other in others for each in self._each_flip(luma, other, crop, _TURNED)]
        look, upright, weight = max(tries, key=lambda each: each.weight)
        rivals = sum(each.weight for each in tries if each.look.best.text != look.best.text)
        return replace(look, whole=look.whole * weight / (weight + rivals)), upright

    def _each_flip(self, luma: Image, outline: Outline, crop: int, prior: float) -> list[_Try]:
        """The plate as it is, and flipped in each way that could prove more plausible."""
        first = self.look(luma, outline, crop)
        tries = [_Try(first, outline, prior * first.flips[Flip.NONE] * self._plausibility(first))]
        for flip in sorted(list(Flip)[1:], key=lambda flip: -first.flips[flip]):
            chance = prior * float(first.flips[flip])
            if first.flips[flip] > _LEAST_FLIP and chance / _LEAST_DOUBT > max(each.weight for each in tries):
                look = self.look(luma, flipped := outline.grown(*flip.signs), crop)
                tries.append(_Try(look, flipped, chance * self._plausibility(look)))
        return tries

    def _plausibility(self, look: Look) -> float:
        """The odds that the look is the right way round. The wrong way seldom reads clearly, or in a known format."""
        text, chance = look.best
        listed = text and (self.formats or issued()).lists(text)
        return 1e-9 + look.whole * (chance + 0.1) / (1 + _LEAST_DOUBT - chance) * (1 if listed else _UNLISTED)


@cache
def shipped_reader() -> PlateReader:
    return PlateReader()


def _checked(sight: Sequence[Any]) -> tuple[Image, Outline]:
    if not isinstance(sight, tuple | list) or len(sight) not in (2, 3):
        raise UserError("each look must be (picture, box) or (picture, box, corners)")
    picture, box, corners = sight[0], sight[1], sight[2] if sight[2:] else None
    check_picture(picture)
    box = _checked_box(box)
    with suppress(TypeError, ValueError):
        outline = Outline.of(box, corners)
        if math.isfinite(sum(map(abs, outline))):
            return to_luma(picture), outline
    raise UserError(f"corners must be four points, each x and y, not {corners!r:.80}")


def _checked_box(given: Box) -> Box:
    with suppress(TypeError, ValueError):
        box = Box(*(value + 0.0 for value in given))
        if all(map(math.isfinite, box)) and min(box.w, box.h) >= 0:
            return Box(*map(float, box))
    raise UserError(f"a box must be four numbers, x, y, w and h, with no negative size, not {given!r:.80}")
