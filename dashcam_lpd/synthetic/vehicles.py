"""Drawing the back of a vehicle."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from ..core import Box, Image

Tint = tuple[float, float, float]
PIXELS_A_METRE = 320

_FONT = cv2.FontFace("sans")
# Width and height; then the heights of the window's sill, the lamps and the plate; then the roof's half-width.
_SHAPES = {
    "saloon": (1.80, 1.44, 1.02, 0.86, 0.74, 0.56),
    "hatch": (1.74, 1.50, 1.04, 0.90, 0.50, 0.58),
    "van": (1.92, 1.95, 1.28, 0.98, 0.72, 0.80),
}


class Sprite:
    """A picture with alpha, drawn on in metres: x from the middle, y up from the ground."""

    def __init__(self, width: float, height: float, scale: float = PIXELS_A_METRE) -> None:
        self.width, self.height, self.scale = width, height, scale
        self.colour = np.zeros((round(height * scale), round(width * scale), 3), np.float32)
        self.alpha = np.zeros(self.colour.shape[:2], np.float32)
        self.glow = np.zeros_like(self.colour)
        """Light of its own, which shows at night."""

    def pixels(self, points: Sequence[tuple[float, float]]) -> Image:
        return np.array(
            [((x + self.width / 2) * self.scale, (self.height - y) * self.scale) for x, y in points], np.int32
        )

    def shape(
        self,
        points: Sequence[tuple[float, float]],
        top: Tint,
        bottom: Tint | None = None,
        rounding: float = 0.02,
        glow: float = 0,
    ) -> None:
        """A rounded polygon, shaded from top to bottom."""
        outline = self.pixels(points)
        x, y, w, h = cv2.boundingRect(outline)
        area = Box(x - 2, y - 2, w + 4, h + 4).slices(*self.alpha.shape[::-1])
        mask = cv2.fillPoly(np.zeros_like(self.alpha[area]), [outline - (area[1].start, area[0].start)], (1.0,))
        sigma = max(rounding * self.scale, 0.6)
        mask = ((cv2.GaussianBlur(mask, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT) - 0.5) * 2 * sigma + 0.5).clip(
            0, 1
        )
        shade = np.linspace(top, bottom or top, len(mask), dtype=np.float32)[:, None]
        self.colour[area] += (shade - self.colour[area]) * mask[..., None]
        self.glow[area] += (shade * glow - self.glow[area]) * mask[..., None]
        self.alpha[area] = np.maximum(self.alpha[area], mask)

    def bar(
        self,
        x: float,
        y: float,
        w: float,
        h: float,
        top: Tint,
        bottom: Tint | None = None,
        rounding: float = 0.012,
        glow: float = 0,
    ) -> None:
        """A rectangle round a centre."""
        corners = [(x - w / 2, y - h / 2), (x + w / 2, y - h / 2), (x + w / 2, y + h / 2), (x - w / 2, y + h / 2)]
        self.shape(corners, top, bottom, rounding, glow)

    def write(self, text: str, x: float, y: float, w: float, h: float, colour: Tint) -> None:
        ink = np.zeros((130, 100 * len(text)), np.uint8)
        cv2.putText(ink, text, (10, 100), (255,), _FONT, 90, 500)
        left, top, width, height = cv2.boundingRect(ink)
        (x0, y0), (x1, y1) = self.pixels([(x - w / 2, y + h / 2), (x + w / 2, y - h / 2)])
        cover = cv2.resize(
            ink[top : top + height, left : left + width], (x1 - x0, y1 - y0), interpolation=cv2.INTER_AREA
        )
        for layer, shade in ((self.colour, colour), (self.glow, (0, 0, 0))):
            layer[y0:y1, x0:x1] += (np.array(shade, np.float32) - layer[y0:y1, x0:x1]) * (cover[..., None] / 255)


def tinted(colour: Tint, gain: float, lift: float = 0) -> Tint:
    return colour[0] * gain + lift, colour[1] * gain + lift, colour[2] * gain + lift


def _mirrored(half: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    return [*half, *((-x, y) for x, y in reversed(half))]


@dataclass(frozen=True)
class ModelCar:
    text: str
    """A slash splits it over two rows."""
    paint: Tint
    body: Literal["saloon", "hatch", "van"] = "saloon"
    plate_colour: Tint = (235, 238, 238)

    @property
    def size(self) -> tuple[float, float]:
        return _SHAPES[self.body][:2]

    @property
    def sill(self) -> float:
        return _SHAPES[self.body][2]

    @property
    def roof(self) -> float:
        """Its half-width."""
        return _SHAPES[self.body][5]

    @property
    def plate(self) -> tuple[float, float, float]:
        """The height of its centre, its width and its own height, in metres."""
        return _SHAPES[self.body][4], *((0.34, 0.2) if "/" in self.text else (0.52, 0.12))

    @cached_property
    def sprite(self) -> Sprite:
        width, height, sill, lamps, _, roof = _SHAPES[self.body]
        half, paint, black = width / 2, self.paint, (16.0, 15.0, 15.0)
        sprite = Sprite(width + 0.4, height + 0.06)
        sprite.bar(0, 0.2, width - 0.3, 0.2, (8, 8, 8))
        for side in (-1, 1):
            sprite.bar(side * (half - 0.16), 0.22, 0.25, 0.44, black, (30, 29, 29), 0.03)
            sprite.bar(side * (half + 0.05), sill + 0.04, 0.2, 0.11, tinted(paint, 0.7), black, 0.025)
        sprite.shape(
            _mirrored([(half - 0.06, sill - 0.1), (roof + 0.05, height - 0.04), (roof / 2, height)]),
            tinted(paint, 1, 45),
            paint,
            0.04,
        )
        glass = [(half - 0.2, sill + 0.04), (roof - 0.02, height - 0.12), (roof / 2, height - 0.1)]
        sprite.shape(_mirrored(glass), (105, 88, 72), (30, 25, 22), 0.03)
        for side in (-1, 1):
            sprite.bar(side * 0.33, sill + 0.13, 0.22, 0.16, (30, 26, 24), rounding=0.035)
        sprite.bar(0, height - 0.075, 0.34, 0.025, (30, 25, 170), glow=0.8, rounding=0.005)
        body = [(half - 0.04, 0.26), (half, 0.5), (half - 0.01, sill - 0.18), (half - 0.09, sill)]
        sprite.shape(_mirrored(body), tinted(paint, 1, 22), tinted(paint, 0.55), 0.035)
        sprite.bar(0, sill - 0.035, width - 0.3, 0.035, tinted(paint, 1, 70), tinted(paint, 1, 20))
        sprite.bar(0, 0.62, width - 0.06, 0.014, tinted(paint, 0.25), rounding=0.003)
        sprite.bar(0, 0.585, width - 0.06, 0.05, tinted(paint, 1, 35), tinted(paint, 0.8))
        sprite.bar(0, 0.31, width - 0.14, 0.13, (42, 40, 40), black, 0.025)
        sprite.bar(0.55, 0.26, 0.11, 0.06, (130, 130, 130), black, 0.015)
        for side in (-1, 1):
            inner = half - (0.2 if self.body == "van" else 0.47)
            lamp = [
                (inner, lamps - 0.06),
                (half - 0.02, lamps - 0.09),
                (half - 0.04, lamps + 0.09),
                (inner + 0.04, lamps + 0.06),
            ]
            sprite.shape([(side * x, y) for x, y in lamp], (45, 40, 225), (20, 15, 130), 0.018, glow=1.5)
            sprite.bar(side * (half - 0.22), 0.42, 0.2, 0.03, (25, 20, 150), rounding=0.006)
            sprite.bar(
                side * (inner - 0.02), (0.62 + sill) / 2, 0.008, sill - 0.64, tinted(paint, 0.35), rounding=0.002
            )
        sprite.bar(0, lamps + 0.06, 0.09, 0.08, (225, 222, 220), (110, 110, 110), 0.02)
        self._draw_plate(sprite)
        return sprite

    def _draw_plate(self, sprite: Sprite) -> None:
        y, w, h = self.plate
        sprite.bar(0, y + 0.005, w + 0.16, h + 0.08, tinted(self.paint, 0.3), tinted(self.paint, 0.75), 0.02)
        sprite.bar(0, y, w + 0.02, h + 0.02, (20, 20, 20), rounding=0.004)
        sprite.bar(0, y, w, h, tinted(self.plate_colour, 0.92), self.plate_colour, 0.004, glow=0.62)
        if "/" in self.text:
            for row, offset in zip(self.text.split("/"), (0.046, -0.046), strict=True):
                sprite.write(row, 0, y + offset, 0.06 * len(row), 0.07, (22, 20, 20))
        else:
            sprite.bar(-w / 2 + 0.024, y, 0.044, h - 0.004, (165, 70, 15), rounding=0.003, glow=0.5)
            sprite.write(self.text, 0.022, y, w - 0.09, 0.08, (22, 20, 20))
