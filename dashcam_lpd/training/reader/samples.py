"""The reader's training crops: rendered and real plates, as a camera would see them and the detector box them."""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core import Box, Image
from ...reading.straighten import CROP, MARGIN, levelled
from ...vision.preprocess import resample
from ..augment import View, compressed, degrade, log_uniform, random_tone, wobble
from ..lettering import SOLID, paint
from ..pictures import LabelledImage
from .rendering import render_plate
from .teacher import RealPlate
from .typefaces import Glyphs, invent_typeface

_REAL, _BLANK = 0.22, 0.01  # shares of the crops
_INVENTED = 0.55  # share of the rendered plates in an invented typeface
_TYPEFACES = 2000

Points = NDArray[np.float64]


class Sample(NamedTuple):
    crop: Image
    rows: tuple[str, ...]
    places: Points | None = None
    """For each row of a rendered plate: its middle, tilt, half-height and slant, in a crop that spans -1 to 1."""


def _photograph(picture: Image, plate: Box, corners: Points, width: float, rng: Random) -> tuple[Image, Points]:
    """The reader's crop of a plate seen `width` pixels wide, and where the picture's `corners` fall in it."""
    size = round(width * 1.5), round(width * (plate.h / plate.w * 1.7 + 0.25))
    view = View((plate.cx, plate.cy), width / plate.w, size, wobble(rng, mirror=False))
    luma, box = cv2.LUT(view.render(picture), random_tone(rng)), view.place(plate)
    if rng.random() < 0.3:  # a shadow's edge
        shade = np.ones((8, 8), np.float32)
        shade[: rng.randint(2, 5), : rng.choice([4, 8, 8])] = rng.uniform(0.4, 0.8)
        luma = (luma * cv2.resize(shade, size)).astype(np.uint8)
    worn = degrade(luma, width * 0.24, rng, jpeg=0.38, webp=0.22)
    if (kind := rng.random()) < 0.45:
        worn = cv2.addWeighted(worn, 0.5, luma, 0.5, 0)
    elif kind < 0.65:  # a video codec smooths its blocks' edges
        worn = cv2.GaussianBlur(worn, (3, 3), rng.uniform(0.5, 0.9))
    if rng.random() < 0.06:  # unlit, with a few grey levels left
        worn = cv2.convertScaleAbs(worn, alpha=rng.uniform(12, 40) / (int(np.ptp(worn)) + 8), beta=30)
        worn = compressed(worn, ".jpg", cv2.IMWRITE_JPEG_QUALITY, rng.randint(70, 95))
    box = box.moved(rng.gauss(0, 0.018) * box.w, rng.gauss(0, 0.05) * box.h)
    region = box.grown(rng.uniform(0.95, 1.2), rng.uniform(0.82, 1.35)).grown(*MARGIN)
    crop, back = levelled(resample(worn, region, CROP))
    pixels = (view.place_points(corners) - (region.x, region.y)) / (region.w, region.h) * CROP - 0.5
    return crop, ((pixels - back[:, 2]) @ np.linalg.inv(back[:, :2]).T + 0.5) / CROP * 2 - 1


def _corners(box: Box) -> Points:
    return np.array([(box.x + right * box.w, box.y + low * box.h) for low in (0, 1) for right in (0, 1)], np.float64)


def _place(corners: Points) -> list[float]:
    top_left, top_right, low_left, low_right = corners
    along, down = top_right + low_right - top_left - low_left, (low_left + low_right - top_left - top_right) / 4
    (x, y), tilt = corners.mean(0), along[1] / along[0]
    half_height = down[1] - tilt * down[0]
    return [y - tilt * x, tilt, half_height, down[0]]


@cache
def _invented(number: int) -> Glyphs:
    return invent_typeface(Random(number))


class Sampler:
    def __init__(self, images: Sequence[LabelledImage], real: Sequence[RealPlate], fonts: Sequence[Glyphs]) -> None:
        self._cars, self._real, self._fonts = [image for image in images if image.plates], real, fonts

    def draw(self, rng: Random) -> Sample:
        kind = rng.random()
        if kind < _REAL and self._real:
            plate = rng.choice(self._real)
            width = min(plate.box.w * rng.uniform(0.85, 1.6), log_uniform(rng, 48, 260))
            return Sample(_photograph(plate.image.luma, plate.box, np.zeros((0, 2)), width, rng)[0], plate.rows)
        car = rng.choice(self._cars)
        around = rng.choice(car.plates)
        if kind > 1 - _BLANK:
            return Sample(levelled(resample(car.luma, around.moved(0, -2 * around.h), CROP))[0], ("",))
        return self._rendered(car.luma, around, rng)

    def _typeface(self, rng: Random) -> Glyphs:
        if rng.random() > _INVENTED:
            return rng.choice(self._fonts)
        return _invented(rng.randrange(_TYPEFACES))

    def _rendered(self, car: Image, around: Box, rng: Random) -> Sample:
        artwork = resample(car, around.moved(0, -3 * around.h).grown(2, 2), (rng.randint(6, 90), rng.randint(4, 45)))
        plate, rows = render_plate(self._typeface(rng), self._fonts, artwork, rng)
        height, width = plate.shape
        picture = resample(car, around.grown(1.6, 2), (width + 120, 2 * height + 40))
        box = Box(60, height // 2 + 20, width, height)
        if rng.random() < 0.3:  # a holder, whose sides must not be read as a 1 or an I
            for rim in sorted((rng.uniform(2, 22) for _ in range(rng.randint(1, 3))), reverse=True):
                paint(picture, SOLID, Box.around(box.cx, box.cy, width + 2 * rim, height + rim), rng.uniform(0, 255))
        picture[box.slices(*picture.shape[::-1])] = plate
        centre = np.array([[1, 0, box.cx], [0, 1, box.cy], [0, 0, 1]])
        slant, foreshortening = rng.gauss(0, 0.09), rng.gauss(0, 0.0004)
        turn = centre @ np.array([[1, slant, 0], [0, 1, 0], [foreshortening, 0, 1]]) @ np.linalg.inv(centre)
        picture = cv2.warpPerspective(picture, turn, picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        corners = np.concatenate([_corners(row.box.moved(box.x, box.y)) for row in rows])
        corners = np.asarray(cv2.perspectiveTransform(corners[None], turn)[0], np.float64)
        crop, corners = _photograph(picture, box, corners, log_uniform(rng, 42, 180), rng)
        return Sample(crop, tuple(row.text for row in rows), np.array([_place(c) for c in corners.reshape(-1, 4, 2)]))
