"""Augmented views of the training pictures, for both levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor

from ...core import Box, Image
from ..augment import View, degrade, random_tone, relight
from ..lettering import add_overlay, repaint_plate
from ..pictures import LabelledImage


@dataclass(frozen=True)
class Spot:
    """A place in a training picture: a plate, or something to learn to reject."""

    image: LabelledImage
    box: Box


@dataclass(frozen=True)
class Shot:
    luma: Image
    focus: Box
    plates: list[Box]
    doubtful: list[Box]
    tone: Image


class Difficulty:
    """Draws spots in proportion to how wrong the network was when it last saw them."""

    def __init__(self, count: int, floor: float) -> None:
        self.errors = torch.full((count,), 0.3)
        self._floor = floor

    def draw(self, count: int, rng: Random) -> list[int]:
        cumulative = np.cumsum(self.errors.numpy() + self._floor, dtype=np.float64)
        return np.searchsorted(cumulative, [rng.random() * cumulative[-1] for _ in range(count)]).tolist()

    def update(self, drawn: list[int], errors: Tensor) -> None:
        self.errors[drawn] = (self.errors[drawn] + errors.detach().cpu()) / 2


def plate_spots(images: Sequence[LabelledImage]) -> tuple[list[Spot], list[float]]:
    """Every plate, and how often to draw it: more often from a wide scene, as dashcams see, than from a close-up."""
    spots = [Spot(image, box) for image in images for box in image.plates]
    return spots, [min(math.sqrt(spot.image.luma.shape[1] / spot.box.w), 5.0) for spot in spots]


def random_spot(images: Sequence[LabelledImage], rng: Random) -> Spot:
    image = rng.choice(images)
    height, width = image.luma.shape
    side = 20 * 4 ** rng.random()
    return Spot(image, Box.around(rng.uniform(0, width), rng.uniform(0, height), side, side / 2.5))


def shoot(
    spot: Spot, width: float, size: tuple[int, int], rng: Random, *, off_centre: float = 0.0, overlay: bool = False
) -> Shot:
    """A `size` view in which the spot is `width` pixels wide, as a dashcam might have recorded it."""
    scale = width / spot.box.w
    dx, dy = (rng.uniform(-off_centre, off_centre) * side / scale for side in size)
    view = View((spot.box.cx + dx, spot.box.cy + dy), scale, size, rng)
    luma, focus = view.render(spot.image.luma), view.place(spot.box)
    plates = [view.place(box) for box in spot.image.plates]
    doubtful = [view.place(box) for box in spot.image.doubtful]
    if focus in plates and rng.random() < 0.1:
        repaint_plate(luma, focus, rng)
    tone = random_tone(rng)
    luma = relight(luma, focus, rng) if rng.random() < 0.12 else cv2.LUT(luma, tone)
    if overlay:
        add_overlay(luma, focus.cx, focus.cy, max(6, width * rng.uniform(0.15, 0.4)), rng, plates + doubtful)
    return Shot(degrade(luma, width, rng), focus, plates, doubtful, tone)
