"""The road and what stands beside it, seen in perspective from a moving car."""

from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Literal

import cv2
import numpy as np

from ..core import Image
from .vehicles import Sprite, Tint, tinted

Setting = Literal["day", "night", "tunnel"]
LANE = 3.3
EYE_HEIGHT = 1.35

_TEXELS = 24  # a metre
_PERIOD = 36.0  # metres after which the road repeats
_HALF_WIDTH = 16.0
_TUNNEL = (1.5 * LANE + 1.2, 5.2)  # half-width and height
_SKIES = {
    "day": ((205, 135, 70), (238, 222, 205)),
    "night": ((26, 10, 5), (70, 42, 40)),
    "tunnel": ((8, 14, 22), (8, 14, 22)),
}
LIGHT: dict[str, Tint] = {"day": (1, 1, 1), "night": (0.3, 0.25, 0.24), "tunnel": (0.36, 0.62, 0.85)}


def _clouds(shape: tuple[int, int], seed: int, coarsest: int) -> Image:
    """Smooth noise of about unit spread."""
    rng = np.random.default_rng(seed)
    layers = (rng.standard_normal((coarsest << n, coarsest << n), np.float32) / 1.7**n for n in range(5))
    return np.sum([cv2.resize(layer, shape[::-1], interpolation=cv2.INTER_CUBIC) for layer in layers], 0)


@dataclass(frozen=True)
class Scenery:
    setting: Setting
    size: tuple[int, int]

    @property
    def focal(self) -> float:
        return 0.8 * self.size[0]

    @property
    def horizon(self) -> float:
        return 0.5 * self.size[1]

    def project(self, x: float, y: float, z: float) -> tuple[float, float]:
        """From metres right of the camera, above the road and ahead, to pixels."""
        return self.size[0] / 2 + self.focal * x / z, self.horizon + self.focal * (EYE_HEIGHT - y) / z

    @cached_property
    def _sky(self) -> Image:
        width, height = self.size
        top, bottom = _SKIES[self.setting]
        rise = (np.arange(height, dtype=np.float32) / self.horizon).clip(0, 1)[:, None, None] ** 1.5
        sky = np.repeat(
            np.array(top, np.float32) + (np.array(bottom, np.float32) - np.array(top, np.float32)) * rise, width, 1
        )
        if self.setting == "day":
            cloud = cv2.resize(_clouds((height * 3, width), 1, 6), self.size)
            sky += (250 - sky) * ((cloud - 0.3) * 0.7).clip(0, 0.9)[..., None]
        for seed, tall, shade in ((2, 0.075, 0.86), (3, 0.035, 0.7)) if self.setting != "tunnel" else ():
            ridge = self.horizon - height * tall * (1 + 0.35 * _clouds((8, width), seed, 4)[4])
            hill = (np.arange(height)[:, None] - ridge).clip(0, 1).astype(np.float32)[..., None]
            sky += (np.array(bottom, np.float32) * (shade, shade + 0.02, shade - 0.08) - sky) * hill
        return sky.astype(np.float32)

    @cached_property
    def _surfaces(self) -> Image:
        """The ground's texture and, in a tunnel, the lining's beside it: across by along, a period long."""
        across = np.arange(-_HALF_WIDTH, _HALF_WIDTH, 1 / _TEXELS, dtype=np.float32)[None]
        along = np.arange(0, _PERIOD, 1 / _TEXELS, dtype=np.float32)[:, None]
        grain = _clouds((along.size, across.size), 4, 20)[..., None]
        wear = 5 * np.cos(across * 4 * np.pi / LANE)[..., None]
        texture = np.array((96, 92, 90), np.float32) + 2.5 * grain + wear
        side, edge = np.abs(across) + 0 * along, 1.5 * LANE
        texture[(np.abs(side - LANE / 2) < 0.075) & (along % 9 < 3.5)] = 225
        texture[np.abs(side - edge) < 0.09] = 220
        texture[side > edge + 0.6] = (150, 152, 155)
        verge = side > edge + 1.2
        if self.setting == "tunnel":
            up = side - _TUNNEL[0]
            lining = np.where(up < 2.6, 205.0, 105.0) - 45 * ((along % 3 < 0.1) | (up % 1.3 < 0.05)) - 110 * (up < 0.5)
            texture[verge] = (lining[..., None] + 4 * grain)[verge]
            texture[(np.abs(up - 4.6) < 0.22) & (along % 6 < 2.2)] = (1100, 900, 700)
        else:
            texture[verge] = (np.array((58, 125, 88), np.float32) + 9 * grain)[verge]
        if self.setting != "day":  # pools of lamplight
            texture *= (1.05 + 0.25 * np.cos(along * 2 * np.pi / (6 if self.setting == "tunnel" else 18)))[..., None]
        return cv2.GaussianBlur(texture * np.array(LIGHT[self.setting], np.float32), (0, 0), 0.7, sigmaY=5)

    @cached_property
    def _rays(self) -> tuple[Image, Image, Image, Image]:
        """For each pixel: its texture column, its depth, its share of the texture's colour, and the rest."""
        width, height = self.size
        right, down = np.meshgrid(
            (np.arange(width) - width / 2 + 0.5) / self.focal, (np.arange(height) - self.horizon + 0.5) / self.focal
        )
        depth = np.where(down > 0, EYE_HEIGHT / np.abs(down).clip(1e-4), 1e4)
        across = right * depth
        if self.setting == "tunnel":
            wall, roof = (
                _TUNNEL[0] / np.abs(right).clip(1e-4),
                np.where(down < 0, (_TUNNEL[1] - EYE_HEIGHT) / np.abs(down).clip(1e-4), 1e4),
            )
            nearest = np.minimum(depth, np.minimum(wall, roof))
            unrolled = _TUNNEL[0] + (EYE_HEIGHT - down * nearest) + _TUNNEL[0] - np.abs(right * nearest)
            across, depth = np.where(nearest == depth, across, unrolled), nearest
        clear = np.exp(-depth / (70 if self.setting == "tunnel" else 260))[..., None]
        beam = np.exp(-((across / (1.5 + depth / 6)) ** 2) - depth / 14)[..., None] * (self.setting == "night") * 3.2
        column = ((across + _HALF_WIDTH) * _TEXELS).clip(0, 2 * _HALF_WIDTH * _TEXELS - 1)
        column, depth, gain = (
            array.astype(np.float32) for array in (column, depth, np.repeat(clear * (1 + beam), 3, 2))
        )
        return column, depth, gain, (self._sky * (1 - clear)).astype(np.float32)

    def backdrop(self, travelled: float) -> Image:
        column, depth, gain, haze = self._rays
        row = np.fmod(depth + np.float32(travelled), np.float32(_PERIOD)) * _TEXELS
        return cv2.remap(self._surfaces, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) * gain + haze

    def roadside(self, length: float) -> list[tuple[float, float, Sprite]]:
        """Trees, houses and lamps, each with its distance along the road and across it."""
        if self.setting == "tunnel":
            return []
        rng = Random(5)
        trees, houses = [_tree(rng) for _ in range(5)], [_house(rng) for _ in range(6)]
        things: list[tuple[float, float, Sprite]] = []
        for side in (-1, 1):
            lamp = _lamp(side, self.setting == "night")
            things += [(along + 9 * side, side * 6.2, lamp) for along in range(0, int(length), 36)]
            things += [
                (along + rng.uniform(0, 6), side * rng.uniform(9, 12), rng.choice(trees))
                for along in range(0, int(length), 13)
            ]
            things += [
                (along + rng.uniform(0, 9), side * rng.uniform(20, 30), rng.choice(houses))
                for along in range(0, int(length), 24)
            ]
        return things


def _tree(rng: Random) -> Sprite:
    tree = Sprite(6, 8.5, 50)
    tree.bar(0, 1.8, 0.35, 3.6, (40, 55, 72), (30, 42, 58), 0.03)
    for _ in range(420):
        angle, reach = rng.uniform(0, 6.3), rng.random() ** 0.5
        x, y = 2.4 * reach * np.cos(angle), 5.2 + 2.7 * reach * np.sin(angle)
        leaves = tinted((42, 108, 66), 0.45 + 0.11 * (y - 2.5) + 0.06 * x + rng.uniform(-0.15, 0.15))
        tree.bar(x, y, rng.uniform(0.35, 0.8), rng.uniform(0.3, 0.6), tinted(leaves, 1.15), tinted(leaves, 0.8), 0.1)
    return tree


def _house(rng: Random) -> Sprite:
    storeys, bays = rng.randint(3, 6), rng.randint(4, 6)
    width, height = bays * 2.4 + 1, storeys * 3 + 1
    wall = rng.choice([(150, 172, 200), (110, 125, 175), (190, 190, 188), (165, 195, 210)])
    house = Sprite(width + 1, height + 1, 24)
    house.bar(0, height / 2, width, height, wall, tinted(wall, 0.8))
    house.bar(0, height, width + 0.6, 0.5, tinted(wall, 0.5))
    for storey in range(storeys):
        for bay in range(bays):
            x, y = (bay - (bays - 1) / 2) * 2.4, storey * 3 + 2
            house.bar(x, y, 1.1, 1.7, (130, 105, 85), (70, 58, 50))
            if rng.random() < 0.4:
                house.glow[
                    tuple(slice(*ends) for ends in house.pixels([(x - 0.5, y + 0.8), (x + 0.5, y - 0.8)]).T[::-1])
                ] = (70, 140, 185)
    return house


def _lamp(side: int, is_lit: bool) -> Sprite:
    lamp = Sprite(5, 8.2, 60)
    lamp.bar(0, 3.9, 0.14, 7.8, (135, 132, 130), (95, 92, 90))
    lamp.bar(-side * 0.9, 7.8, 1.9, 0.1, (125, 122, 120))
    lamp.bar(-side * 1.8, 7.7, 0.8, 0.2, (170, 215, 245), rounding=0.04, glow=6 * is_lit)
    return lamp
