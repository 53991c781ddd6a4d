"""Making photographs look like dashcam frames: other viewpoints, night, glare, fog, blur and compression."""

import math
from functools import cache
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from ..core import Box, Image
from ..vision.preprocess import halved


def log_uniform(rng: Random, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def wobble(rng: Random, mirror: bool = True, skew: float = 1.0) -> NDArray[np.float64]:
    """A matrix that turns, shears and stretches a little, and may mirror."""
    tilt = skew * (2.5 if rng.random() < 0.2 else 1.0)
    angle, shear = rng.gauss(0, 0.04 * tilt), rng.gauss(0, 0.04 * tilt)
    cos, sin = math.cos(angle), math.sin(angle)
    stretch = np.diag([rng.choice([1, 1, -1 if mirror else 1]), log_uniform(rng, 0.85, 1.3) ** skew])
    return np.array([[cos, -sin], [sin + shear, cos]]) @ stretch


class View:
    """A look at a picture: `size` pixels round a centre, distorted by the matrix `shape` and then scaled."""

    def __init__(
        self, centre: tuple[float, float], scale: float, size: tuple[int, int], shape: NDArray[np.float64]
    ) -> None:
        self._linear = shape * scale
        self._shift = np.array(size) / 2 - self._linear @ centre
        self._centre, self._size = centre, size
        self.scale = math.sqrt(abs(np.linalg.det(self._linear)))

    def render(self, picture: Image, beyond: int | None = None) -> Image:
        """Outside the picture lies the shade `beyond`, or else its edge repeated."""
        across, down = np.abs(np.linalg.inv(self._linear)) @ self._size * 1.1 + 4
        rows, columns = Box.around(*self._centre, across, down).slices(picture.shape[1], picture.shape[0])
        part, shrink = picture[rows, columns], 1
        if not part.size:
            return np.zeros(self._size[::-1] + picture.shape[2:], np.uint8)
        while self.scale * shrink < 0.6 and min(part.shape[:2]) >= 4:  # interpolation alone would alias
            part, shrink = halved(part), shrink * 2
        origin = np.array([columns.start, rows.start]) + shrink / 2  # OpenCV counts from pixel centres
        matrix = np.column_stack([self._linear * shrink, self._linear @ origin + self._shift - 0.5])
        border = cv2.BORDER_REPLICATE if beyond is None else cv2.BORDER_CONSTANT
        return cv2.warpAffine(part, matrix, self._size, borderMode=border, borderValue=(beyond or 0,))

    def place_points(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(points @ self._linear.T + self._shift)

    def place(self, box: Box) -> Box:
        cx, cy = self.place_points(np.array([box.cx, box.cy])).tolist()
        (xx, xy), (yx, yy) = self._linear.tolist()
        # A labelled box already allows for some tilt, so extents add as squares.
        return Box.around(cx, cy, math.hypot(xx * box.w, xy * box.h), math.hypot(yx * box.w, yy * box.h))


def random_tone(rng: Random) -> Image:
    """A look-up table for another exposure: dusk, fog or glare."""
    levels = (np.arange(256) / 255) ** log_uniform(rng, 0.6, 2.0)
    weather = rng.random()
    if weather < 0.15:
        levels = levels * rng.uniform(0.2, 0.7)
    elif weather < 0.27:
        haze = rng.uniform(0.3, 0.7)
        levels = levels * (1 - haze) + haze * rng.uniform(0.4, 0.9)
    elif weather < 0.42:
        levels = levels * rng.uniform(1.1, 1.8)
    return np.rint(levels * 255).clip(0, 255).astype(np.uint8)


def _glow(shape: tuple[int, ...], box: Box) -> Image:
    across = np.exp(-(((np.arange(shape[1], dtype=np.float32) - box.cx) / box.w) ** 2))
    down = np.exp(-(((np.arange(shape[0], dtype=np.float32) - box.cy) / box.h) ** 2))
    return np.outer(down, across)


def relight(picture: Image, focus: Box, rng: Random) -> Image:
    """Night: a pool of light at `focus`, with lamps beside it. Applied to non-plates too, so that it is no clue."""
    dark = rng.uniform(0.1, 0.6)
    pool = _glow(picture.shape, focus.grown(rng.uniform(0.6, 2), rng.uniform(0.8, 3)))
    lit = picture * (dark + pool * (rng.uniform(0.6, 1.7) - dark))
    spread, lift, radius = rng.uniform(0.9, 1.8), rng.uniform(-0.8, 0.3), rng.uniform(0.1, 0.45)
    for side in rng.choice([(), (-1, 1), (-1, 1), (1,)]):
        lamp = Box.around(focus.cx + side * spread * focus.w, focus.cy + lift * focus.w, *[radius * focus.w] * 2)
        lit += _glow(picture.shape, lamp) * rng.uniform(150, 600) + _glow(picture.shape, lamp.grown(4, 4)) * 30
    return lit.clip(0, 255).astype(np.uint8)


@cache
def _grain() -> Image:
    return np.random.default_rng(0).standard_normal((1024, 1024), np.float32)


def degrade(picture: Image, plate_width: float, rng: Random, jpeg: float = 0.55, webp: float = 0.0) -> Image:
    """A cheap camera's faults, kept mild enough that a plate of this width is still a plate.

    `jpeg` and `webp` are the shares of pictures that each compresses.
    """
    fault = rng.random()
    if fault < 0.25:
        length = rng.uniform(2, max(3, min(plate_width * 0.25, 15)))
        angle = rng.gauss(0, 0.6)
        streak = np.zeros((int(length) | 1,) * 2, np.float32)
        middle = streak.shape[0] // 2
        dx, dy = round(math.cos(angle) * length / 2), round(math.sin(angle) * length / 2)
        cv2.line(streak, (middle - dx, middle - dy), (middle + dx, middle + dy), (1.0,))
        picture = cv2.filter2D(picture, -1, streak / streak.sum())
    elif fault < 0.55:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, min(0.5 + plate_width / 35, 2.5)))
    if rng.random() < 0.2:  # in-camera sharpening
        amount = rng.uniform(0.3, 1.2)
        picture = cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (3, 3)), -amount, 0)
    if rng.random() < 0.4:
        top, left = (rng.randint(0, 1024 - side) for side in picture.shape)
        grain = _grain()[top : top + picture.shape[0], left : left + picture.shape[1]]
        picture = cv2.addWeighted(picture, 1, grain, log_uniform(rng, 1, 7), 0, dtype=cv2.CV_8U)
    if (codec := rng.random()) < jpeg:
        return compressed(picture, ".jpg", cv2.IMWRITE_JPEG_QUALITY, rng.randint(15, 85))
    if codec < jpeg + webp:  # WebP is a video codec's key frame: it smears as H.264 does, where JPEG rings
        return compressed(picture, ".webp", cv2.IMWRITE_WEBP_QUALITY, round(log_uniform(rng, 1, 50)))
    return picture


def compressed(picture: Image, suffix: str, option: int, quality: int) -> Image:
    return np.asarray(cv2.imdecode(cv2.imencode(suffix, picture, [option, quality])[1], cv2.IMREAD_GRAYSCALE))
