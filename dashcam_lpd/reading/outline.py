"""Where a plate lies in a picture and which way it reads."""

import math
from cmath import phase, rect
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..core import Box, Detection, Image, Plate
from ..vision.preprocess import halved

_FILLS = 0.6  # of a picture's length
_SHORTFALL = 0.12  # of a plate's length: a track's box on one that is cut may stop this short of the edge


class Outline(NamedTuple):
    """A parallelogram. Points and vectors are x + yj, in pixels."""

    centre: complex
    along: complex
    """From the first character's end of the plate to the last's."""
    down: complex

    @classmethod
    def of(cls, box: Box, corners: Sequence[Sequence[float]] | None = None) -> "Outline":
        """From the corners, clockwise from the top left, or without them from the box."""
        if corners is None or not len(corners):
            return cls(complex(box.cx, box.cy), box.w, box.h * 1j)
        a, b, c, d = (complex(x, y) for x, y in corners)
        return cls((a + b + c + d) / 4, ((b - a) + (c - d)) / 2, ((d - a) + (c - b)) / 2)

    @classmethod
    def round(cls, plate: Plate | Detection) -> "Outline":
        return cls.of(plate.box, plate.corners)

    @property
    def width(self) -> float:
        return abs(self.along)

    @property
    def height(self) -> float:
        return abs(self.down)

    @property
    def aspect(self) -> float:
        return self.width / self.height

    @property
    def bounds(self) -> Box:
        w, h = abs(self.along.real) + abs(self.down.real), abs(self.along.imag) + abs(self.down.imag)
        return Box.around(self.centre.real, self.centre.imag, w, h)

    def grown(self, along: float, down: float) -> "Outline":
        """With its sides multiplied. A negative factor flips it."""
        return Outline(self.centre, self.along * along, self.down * down)

    def moved(self, along: float, down: float) -> "Outline":
        """By shares of its sides."""
        return self._replace(centre=self.centre + self.along * along + self.down * down)

    def turned(self, degrees: float) -> "Outline":
        turn = rect(1, math.radians(degrees))
        return Outline(self.centre, self.along * turn, self.down * turn)

    def quarter_turned(self) -> "Outline":
        return Outline(self.centre, self.down, -self.along)

    def facing_as(self, other: "Outline") -> "Outline":
        """The same shape, turned and flipped to read in the other's direction."""
        ways = (way.grown(x, y) for way in (self, self.quarter_turned()) for x in (1, -1) for y in (1, -1))
        return max(
            ways, key=lambda way: math.cos(phase(way.along / other.along)) + math.cos(phase(way.down / other.down))
        )

    def is_cut(self, picture: Image) -> bool:
        """Whether characters may lie beyond the picture. One that is only the plate was cropped to it on purpose."""
        (height, width), box = picture.shape[:2], self.grown(1, 0.8).bounds
        return self._leaves(picture) and (
            self.width < _FILLS * max(width, height) or box.clipped(width, height).area < 0.75 * box.area
        )

    def may_be_cut(self, picture: Image) -> bool:
        """Whether it is cut, or ends so near the edge that the next character would not show."""
        fills = self.width >= _FILLS * max(picture.shape[:2])
        return self.is_cut(picture) or (not fills and self.grown(1 + 2 * _SHORTFALL, 1)._leaves(picture))

    def _leaves(self, picture: Image) -> bool:
        (height, width), box = picture.shape[:2], self.grown(1, 0.8).bounds
        return min(box.x, box.y, width - box.x - box.w, height - box.y - box.h) < 1

    def cut(self, picture: Image, size: tuple[int, int], interpolation: int = cv2.INTER_LINEAR) -> Image:
        """What it holds, upright, at `size` (width, height). Beyond the picture, its edge is repeated."""
        across, down = self.along / size[0], self.down / size[1]
        origin = self.centre - (self.along + self.down) / 2
        if min(abs(across), abs(down)) >= 2:  # interpolation alone would alias
            rows, columns = self.bounds.slices(picture.shape[1], picture.shape[0])
            if picture[rows, columns].size:
                picture, origin = picture[rows, columns], origin - complex(columns.start, rows.start)
                while min(abs(across), abs(down), *picture.shape[:2]) >= 2:
                    picture, origin, across, down = halved(picture), origin / 2, across / 2, down / 2
        first = origin + (across + down) / 2 - (0.5 + 0.5j)  # OpenCV counts from pixel centres
        to_source = np.array([[across.real, down.real, first.real], [across.imag, down.imag, first.imag]])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def tilts(self) -> list["Outline"]:
        """Steeply tilted plates of which this, taken as an upright box, could be the bounds."""
        turns = [rect(1, math.radians(degrees)) for degrees in (25, -25, 42, -42)]
        widths = [self.width / (turn.real + 0.3 * abs(turn.imag)) for turn in turns]
        return [
            Outline(self.centre, width * turn, height * turn * 1j)
            for turn, width in zip(turns, widths, strict=True)
            if 0.1 * width < (height := (self.height - width * abs(turn.imag)) / turn.real) < 0.7 * width
        ]
