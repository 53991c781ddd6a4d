"""Augmented views of the training pictures: any viewpoint, any light, and look-alikes drawn in."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core import Box, Image
from ...detection.conv import ConvDetector
from ..augment import View, degrade, log_uniform, random_tone, relight, wobble
from ..lettering import add_overlay, invent_sign
from ..pictures import LabelledImage
from .outlines import Quad, bounds, box_corners

TILE = (192, 160)
SIZES = (12, 92)
"""A plate's longer side. With a pyramid step of 3, every plate falls in this range at some level."""
LEAST_LABELLED = 15
"""Labellers skip smaller plates, so a smaller hit may well be right."""

_SIGNS = 2000


@dataclass(frozen=True)
class Picture:
    luma: Image
    plates: list[Quad]
    """Or faces, here and wherever training speaks of plates."""
    doubtful: list[Box]
    thumbnail: Image

    @classmethod
    def of(cls, quarry: "Quarry", image: LabelledImage) -> "Picture":
        plates = [quarry.corners(image.luma, box) for box in image.plates]
        step = max(1, min(image.luma.shape) // 48)
        return cls(image.luma, plates, image.doubtful, image.luma[::step, ::step].copy())


@dataclass
class TileShot:
    luma: Image
    focus: Box
    """The plate that this is a view of, or a place to learn to reject."""
    plates: list[Quad]
    doubtful: list[Box]
    histogram: Image
    """Pixels of the whole frame, by which a scan would equalise this part of it."""
    frame: Box
    """The part of the tile that is inside the frame."""
    least: float
    """`LEAST_LABELLED`, at this view's scale."""
    is_small: bool = False
    """Whether its plate would not survive heavy compression."""


@dataclass(frozen=True)
class Quarry:
    """What a cascade learns to find, and how it is to be shown."""

    detector: type[ConvDetector]
    steps: int
    max_labels: int
    """In a tile. The smallest are dropped."""
    corners: Callable[[Image, Box], Quad]
    weight: Callable[[Picture, int], float]
    """How often a picture's label of this number is drawn."""
    viewpoint: Callable[[Random, bool], NDArray[np.float64]]
    """A distortion, given whether the thing is distant."""
    shot: Callable[[Picture, int, Random], TileShot]


def rolled(shape: NDArray[np.float64], degrees: float) -> NDArray[np.float64]:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.asarray(np.array([[cos, -sin], [sin, cos]]) @ shape)


def close_up(quarry: Quarry, picture: Picture, corners: Quad, size: float, rng: Random) -> TileShot:
    """A view in which the thing at these corners has this size."""
    shape = quarry.viewpoint(rng, size < 24)
    scale = size / bounds(corners @ shape.T).size
    offset = np.linalg.solve(shape, [rng.uniform(-0.2, 0.2) * side / scale for side in TILE])
    x, y = (corners.mean(0) + offset).tolist()
    view = View((x, y), scale, TILE, shape)
    shot = _shot(picture, view, rng)
    shot.focus, shot.is_small = bounds(view.place_points(corners)), size < 20
    return shot


def some_size(own: float, rng: Random) -> float:
    """Plates and mistakes get the same range, so that neither size nor blur is a clue."""
    return log_uniform(rng, SIZES[0], min(SIZES[1], max(own * 1.7, SIZES[0])))


def mistake_shot(quarry: Quarry, picture: Picture, box: Box, rng: Random) -> TileShot:
    return filmed(close_up(quarry, picture, box_corners(box), some_size(box.size, rng), rng), rng)


def background_shot(quarry: Quarry, picture: Picture, rng: Random) -> TileShot:
    """Anywhere, at times from high up the pyramid, and often with a sign or a camera's lettering drawn in."""
    height, width = picture.luma.shape
    scale = log_uniform(rng, 26, 150) / max(height, width) if rng.random() < 0.12 else log_uniform(rng, 0.3, 1.4)
    view = View((rng.uniform(0, width), rng.uniform(0, height)), scale, TILE, quarry.viewpoint(rng, True))
    shot = _shot(picture, view, rng)
    whole = bounds(view.place_points(box_corners(Box(0, 0, width, height))))
    if whole.size < SIZES[1] and whole.clipped(*TILE).area > 0.99 * whole.area:
        shot.focus = whole  # at the top of the pyramid, any picture has the outline of a plate that fills one
        return filmed(shot, rng)
    size = log_uniform(rng, 16, SIZES[1])
    x, y = (rng.uniform(0.3, 0.7) * side for side in TILE)
    shot.focus = Box.around(x, y, size, size / log_uniform(rng, 1, 4.5))
    taken = [*map(bounds, shot.plates), *shot.doubtful]
    if (kind := rng.random()) < 0.3:
        add_overlay(shot.luma, x, y, max(6, size * rng.uniform(0.15, 0.4)), rng, taken)
    elif kind < 0.55:
        sign = _sign(rng.randrange(_SIGNS))
        board = Box.around(0, 0, *sign.shape[::-1]).scaled(*[size / max(sign.shape)] * 2)
        corners = box_corners(board) @ wobble(rng).T + (x, y)
        if not any(bounds(corners).overlap(box) for box in taken):
            paste(shot.luma, sign, corners)
            shot.focus = bounds(corners)
    return filmed(shot, rng)


def _shot(picture: Picture, view: View, rng: Random) -> TileShot:
    luma = view.render(picture.luma, rng.choice([None, None, 0, rng.randrange(256)]))
    plates = [view.place_points(corners) for corners in picture.plates]
    doubtful = [bounds(view.place_points(box_corners(box))) for box in picture.doubtful]
    return TileShot(
        luma, Box(0, 0, *TILE), plates, doubtful, picture.thumbnail, Box(0, 0, *TILE), LEAST_LABELLED * view.scale
    )


def filmed(shot: TileShot, rng: Random) -> TileShot:
    """What is done here is done to plates and to other things alike, so that none of it is a clue."""
    focus = shot.focus
    if rng.random() < 0.08 and focus.size >= 24:
        hide_part(shot.luma, focus, rng)
    tone = random_tone(rng)
    shot.luma = relight(shot.luma, focus, rng) if rng.random() < 0.12 else cv2.LUT(shot.luma, tone)
    shot.luma = degrade(shot.luma, focus.size, rng, jpeg=0.2)
    shot.histogram = cv2.LUT(shot.histogram, tone)
    if focus.size > SIZES[1] + 1:
        return shot
    if (kind := rng.random()) < 0.07:  # on its way out of the frame
        side, inside = rng.choice([0, 0, 1, 2, 2, 3, 3]), rng.uniform(0.35, 1.3)
        edges = list(shot.frame.edges)
        edges[side] = focus.edges[side - 2] + inside * (focus.w, focus.h)[side % 2] * (1 if side > 1 else -1)
        shot.frame = Box(edges[0], edges[1], edges[2] - edges[0], edges[3] - edges[1])
    elif kind < 0.14 and focus.size >= 26:  # filling the frame
        shot.frame = focus.grown(*(rng.choice([rng.uniform(0.92, 1.06), rng.uniform(1, 1.6)]) for _ in "xy"))
        shot.histogram = shot.luma[shot.frame.slices(*TILE)]
    return shot


def hide_part(picture: Image, box: Box, rng: Random) -> None:
    """A tow bar, a leg or another vehicle in front, cut from elsewhere in the view."""
    if rng.random() < 0.7:
        part = Box.around(box.x + rng.random() * box.w, box.cy, box.w * rng.uniform(0.1, 0.4), box.h * 3)
    else:
        part = Box.around(box.cx, box.cy + rng.choice([-0.7, 0.7]) * box.h, box.w * rng.uniform(0.5, 2), box.h * 1.1)
    area = picture[part.slices(*picture.shape[1::-1])]
    area[:] = picture[:: rng.choice([1, -1]), :: rng.choice([1, -1])][: area.shape[0], : area.shape[1]].copy()


def paste(luma: Image, board: Image, corners: Quad) -> None:
    size = [max(2, round(1.3 * side)) for side in np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).tolist()]
    small = cv2.resize(board, size, interpolation=cv2.INTER_AREA)
    flat = box_corners(Box(0, 0, *size))
    matrix = cv2.getAffineTransform((flat[:3] - 0.5).astype(np.float32), (corners[:3] - 0.5).astype(np.float32))
    ink, cover = (cv2.warpAffine(layer, matrix, TILE) for layer in (small, np.full_like(small, 255)))
    cv2.add(cv2.multiply(luma, cv2.bitwise_not(cover), scale=1 / 255), ink, dst=luma)


@cache
def _sign(seed: int) -> Image:
    return invent_sign(Random(seed))
