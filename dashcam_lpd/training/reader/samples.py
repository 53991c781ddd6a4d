"""The reader's training crops: rendered and real plates, whole or not, and lettering that is no plate."""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...core import Box, Image
from ...reading.look import Flip, Subject
from ...vision.preprocess import resample
from ..augment import log_uniform
from ..lettering import SOLID, paint
from ..pictures import LabelledImage
from .camera import Points, Shot, cropped, photograph, record
from .rendering import paint_badge, render_plate
from .teacher import RealPlate
from .typefaces import Glyphs, invent_typeface

_INVENTED = 0.45  # share of the rendered plates in an invented typeface
_TYPEFACES = 1200
_NO_POINTS = np.zeros((0, 2))


class Mix(NamedTuple):
    """The shares of the crops that are of each kind."""

    real: float
    no_plate: float
    hidden: float = 0.0
    flipped: float = 0.0


class Sample(NamedTuple):
    crop: Image
    rows: tuple[str, ...]
    places: Points
    """For each row: its middle, tilt, half-height and slant, in a crop that spans -1 to 1. NaN where not known."""
    flip: Flip = Flip.NONE
    subject: Subject = Subject.WHOLE_PLATE


class _Staged(NamedTuple):
    shot: Shot
    rows: tuple[str, ...]
    subject: Subject = Subject.WHOLE_PLATE


def _corners(box: Box) -> Points:
    return np.array([(box.x + right * box.w, box.y + low * box.h) for low in (0, 1) for right in (0, 1)], np.float64)


def _place(corners: Points) -> list[float]:
    top_left, top_right, low_left, low_right = corners
    along, down = top_right + low_right - top_left - low_left, (low_left + low_right - top_left - top_right) / 4
    (x, y), tilt = corners.mean(0), along[1] / along[0]
    half_height = down[1] - tilt * down[0]
    return [y - tilt * x, tilt, half_height, down[0]]


def _sample(staged: _Staged, mix: Mix, rng: Random) -> Sample:
    crop, points = cropped(staged.shot, rng)
    places = np.array([_place(row) for row in points.reshape(-1, 4, 2)] or np.full((len(staged.rows), 4), np.nan))
    flip = Flip(rng.randint(1, 3)) if rng.random() < mix.flipped else Flip.NONE
    x, y = flip.signs
    return Sample(crop[::y, ::x].copy(), staged.rows, places[::y] * (y, x * y, 1, x * y), flip, staged.subject)


@cache
def _invented(number: int) -> Glyphs:
    return invent_typeface(Random(number))


def _width(rng: Random, least: float = 44) -> float:
    return log_uniform(rng, 0.7 * least, 1.3 * least) if rng.random() < 0.15 else log_uniform(rng, least, 170)


class Sampler:
    def __init__(self, images: Sequence[LabelledImage], real: Sequence[RealPlate], fonts: Sequence[Glyphs]) -> None:
        self._cars, self._real, self._fonts = [image for image in images if image.plates], real, fonts
        # A picture that is only a plate has no bodywork to render on.
        self._cars = [car for car in self._cars if car.luma.shape[0] > 4 * car.plates[0].h] or self._cars

    def draw(self, count: int, mix: Mix, rng: Random) -> list[Sample]:
        staged = [self._stage(mix, rng) for _ in range(count)]
        record([each.shot for each in staged], rng)
        return [_sample(each, mix, rng) for each in staged]

    def _stage(self, mix: Mix, rng: Random) -> _Staged:
        kind = rng.random()
        if kind > 1 - mix.no_plate:
            return self._no_plate(rng)
        staged = self._photographed(rng) if kind < mix.real and self._real else self._rendered(rng)
        return self._hidden(staged, rng) if rng.random() < mix.hidden else staged

    def _typeface(self, rng: Random) -> Glyphs:
        return rng.choice(self._fonts) if rng.random() > _INVENTED else _invented(rng.randrange(_TYPEFACES))

    def _bodywork(self, size: tuple[int, int], rng: Random) -> Image:
        car = rng.choice(self._cars)
        plate = rng.choice(car.plates)
        return resample(car.luma, plate.moved(0, rng.choice([-2.2, -1.8, 1.8]) * plate.h).grown(1.6, 2), size)

    def _no_plate(self, rng: Random) -> _Staged:
        picture, box = self._bodywork((300, 160), rng), Box.around(150, 80, 190, rng.uniform(35, 75))
        if rng.random() < 0.65:
            paint_badge(picture, box.grown(rng.uniform(0.75, 1), rng.uniform(0.35, 0.8)), rng.choice(self._fonts), rng)
        return _Staged(photograph(picture, box, _NO_POINTS, _width(rng), rng), ("",), Subject.NO_PLATE)

    def _photographed(self, rng: Random) -> _Staged:
        plate = rng.choice(self._real)
        least = 52 if plate.box.w > 3 * plate.box.h else 44
        width = min(plate.box.w * rng.uniform(0.85, 1.6), _width(rng, least) * rng.choice([1, 1.3]))
        return _Staged(photograph(plate.image.luma, plate.box, _NO_POINTS, width, rng), plate.rows)

    def _hidden(self, staged: _Staged, rng: Random) -> _Staged:
        """With at least a character behind something, or beyond the picture."""
        shot, box, side = staged.shot, staged.shot.box, rng.choice([-1, 1])
        share, (height, width), kind = rng.uniform(0.24, 0.55), shot.luma.shape, rng.random()
        if len(shot.points):
            share = 0.5 - (side * (shot.points[:, 0] - box.cx)).max() / box.w + rng.uniform(0.08, 0.4)
        edge = box.cx + side * (0.5 - share) * box.w
        if kind < 0.2:
            shot.cut = Box(0 if side > 0 else edge, 0, edge if side > 0 else width, height)
        else:
            thing = self._bodywork((width, height), rng) if rng.random() < 0.65 else rng.uniform(0, 255)
            down, across = np.ogrid[:height, :width]
            beyond = side * (across - edge - rng.gauss(0, 0.2) * (down - box.cy))
            if kind > 0.85:  # a post
                beyond = np.minimum(beyond + rng.uniform(0, 0.1) * box.w, rng.uniform(0.12, 0.22) * box.w - beyond)
            cover = np.clip(beyond / rng.uniform(0.7, 2.5) + 0.5, 0, 1)
            shot.luma = (shot.luma * (1 - cover) + thing * cover).astype(np.uint8)
        if kind < 0.85 and rng.random() < 0.5:  # the detector may box only what it sees
            shot.box = Box.around(box.cx - side * share * box.w / 2, box.cy, (1 - share) * box.w, box.h)
        return staged._replace(subject=Subject.PART_OF_A_PLATE)

    def _rendered(self, rng: Random) -> _Staged:
        car = rng.choice(self._cars)
        artwork = self._bodywork((rng.randint(6, 90), rng.randint(4, 45)), rng)
        plate, rows = render_plate(self._typeface(rng), self._fonts, artwork, rng)
        height, width = plate.shape
        picture = resample(car.luma, rng.choice(car.plates).grown(1.6, 2), (width + 120, 2 * height + 40))
        box = Box(60, height // 2 + 20, width, height)
        if rng.random() < 0.35:  # a holder, whose sides must not be read as a 1 or an I
            for rim in sorted((rng.uniform(2, 22) for _ in range(rng.randint(1, 3))), reverse=True):
                paint(picture, SOLID, Box.around(box.cx, box.cy, width + 2 * rim, height + rim), rng.uniform(0, 255))
        picture[box.slices(*picture.shape[::-1])] = plate
        corners = np.concatenate([_corners(row.box.moved(box.x, box.y)) for row in rows])
        if rng.random() < 0.5:
            centre = np.array([[1, 0, box.cx], [0, 1, box.cy], [0, 0, 1]])
            slant, foreshortening = rng.gauss(0, 0.1), rng.gauss(0, 0.0006)
            turn = centre @ np.array([[1, slant, 0], [0, 1, 0], [foreshortening, 0, 1]]) @ np.linalg.inv(centre)
            picture = cv2.warpPerspective(picture, turn, picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            corners = np.asarray(cv2.perspectiveTransform(corners[None], turn)[0], np.float64)
        least = 50 if width > 3.5 * height else 40
        return _Staged(photograph(picture, box, corners, _width(rng, least), rng), tuple(row.text for row in rows))
