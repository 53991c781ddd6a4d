"""Reading a plate from one picture of it, or from several."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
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
from .look import OUTPUTS, Look
from .orientation import Orienter
from .outline import Outline
from .stacking import Patch, stacked
from .straighten import CROP, has_light_ink, straighten
from .wholeness import pooled_subjects

MIN_WIDTH = 28
"""Under this, a character is about three pixels wide."""

CROPS = ((1.04, 0.9), (1.2, 1.05), (1.11, 1.0), (1.0, 0.85), (1.08, 1.2))
"""Crops that differ make different mistakes, which fusion cancels."""

_LOOKS_KEPT = 16
_UNCLEAR, _BEYOND_DOUBT = 0.5, 0.98
_STACKED_FROM, _STACKED_WEIGHT = 4, 0.3  # frames; and their least weight, as a share of the best's
_WORTH_STACKING = 0.03  # the first candidate's probability
_STACK_CROPS = 3


class Glimpse(NamedTuple):
    """A look, and the pixels that it was taken of."""

    look: Look
    patch: Patch


def with_glimpse(kept: Sequence[Glimpse], look: Look, luma: Image) -> list[Glimpse]:
    """The best glimpses of a plate, best first, now that there is one more."""
    glimpses = [*kept, Glimpse(look, Patch.cut(luma, look.outline))]
    return sorted(glimpses, key=lambda each: -each.look.weight)[:_LOOKS_KEPT]


def further_crops(glimpses: Sequence[Glimpse]) -> range:
    """Those of the best frame that should back up glimpses which are too few and leave any doubt."""
    return (
        range(0) if all(look.confidence > _BEYOND_DOUBT for look, _ in glimpses) else range(len(glimpses), len(CROPS))
    )


def legibility(luma: Image, outline: Outline) -> float:
    """Higher for a larger, sharper plate, and far lower for one that the picture's edge cuts. Only for comparing."""
    middle = outline.grown(0.8, 0.6).cut(luma, (64, 12))
    strokes = cv2.norm(middle[:, 1:], middle[:, :-1], cv2.NORM_L1) / middle.size
    sharpness = strokes / (float(cv2.meanStdDev(middle)[1][0, 0]) + 10)
    return outline.width * sharpness * (0.01 if outline.may_be_cut(luma) else 1)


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
        return self._read([(to_luma(picture), Outline.round(hit))])

    def read_track(self, looks: Iterable[Sequence[Any]]) -> Reading:
        """One plate from several frames, each given as `(picture, box)` or `(picture, box, corners)`."""
        return self._read(map(_checked, looks))

    def _read(self, sights: Iterable[tuple[Image, Outline]]) -> Reading:
        kept: list[Glimpse] = []
        for number, (luma, outline) in enumerate(sights):
            if is_large_enough(outline) and outline.bounds.clipped(*luma.shape[::-1]).area > 0.1 * outline.bounds.area:
                thorough = len(kept) < len(CROPS) or kept[0].look.confidence < _UNCLEAR
                kept = with_glimpse(kept, self.look_every_way(luma, outline, number, thorough=thorough), luma)
        return self.conclude(kept)

    def fuse(self, looks: Sequence[Look], frames: int) -> Reading:
        return fuse(looks, frames, self.formats)

    def conclude(self, glimpses: Sequence[Glimpse]) -> Reading:
        """What the glimpses say. If that leaves doubt, few frames are cropped in more ways, and many are stacked."""
        looks = [look for look, _ in glimpses]
        if crops := further_crops(glimpses):
            looks += self._looks_again(*glimpses[0], crops)
        reading = self.fuse(looks, len(glimpses))
        if reading.text or reading.best.probability < _WORTH_STACKING:
            return reading
        patches = [patch for look, patch in glimpses if look.weight > _STACKED_WEIGHT * looks[0].weight]
        if len(patches) < _STACKED_FROM:
            return reading
        stack = self._looks_again(looks[0], Patch.of_stack(stacked(patches[0], patches[1:])), range(_STACK_CROPS))
        subjects = pooled_subjects(looks, np.array([look.weight for look in looks])).astype(np.float32)
        stack = [replace(look, subjects=subjects) for look in stack]  # averaging smears away what is round the plate
        return self.fuse(looks + stack * (len(looks) // _STACK_CROPS), len(glimpses))  # it counts as they all do

    def _looks_again(self, first: Look, patch: Patch, crops: range) -> list[Look]:
        """A patch no longer shows where in the picture the plate was, so they take that from the first."""
        looks = (replace(self._recognised(*patch, crop), outline=first.outline) for crop in crops)
        return [look.as_cut() if first.cut else look for look in looks]

    def look_every_way(self, luma: Image, outline: Outline, crop: int = 0, *, thorough: bool = False) -> Look:
        return Orienter(partial(self.look, luma, crop=crop), self.formats or issued(), thorough).best_look(outline)

    def look(self, luma: Image, outline: Outline, crop: int = 0) -> Look:
        """At the plate as the outline has it. Each `crop` cuts it out a little differently."""
        look = self._recognised(luma, outline, crop)
        return look.as_cut() if outline.is_cut(luma) else look

    def _recognised(self, luma: Image, outline: Outline, crop: int) -> Look:
        pixels = straighten(luma, outline.grown(*CROPS[crop % len(CROPS)]))
        look = Look.of(self._network(pixels[None, None])[0], outline)
        if look.best.probability < _UNCLEAR and has_light_ink(pixels):  # the recogniser knows dark characters better
            negative = Look.of(self._network(255 - pixels[None, None])[0], outline)
            return max(look, negative, key=lambda each: each.confidence)
        return look


@cache
def shipped_reader() -> PlateReader:
    return PlateReader()


def is_legible(luma: Image, hit: Detection) -> bool:
    """Whether one quick look finds a plate's text, if not a sure one. Lamps, windows and badges give none."""
    reader = shipped_reader()
    text, probability = reader.fuse([reader.look(luma, Outline.round(hit))], 1).best
    return len(text) >= 5 and probability >= 0.1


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
