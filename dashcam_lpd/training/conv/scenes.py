"""Augmented views of the training pictures: any viewpoint, any light, and look-alikes drawn in."""

import math
from dataclasses import dataclass
from functools import cache
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core import Box, Image
from ..augment import View, degrade, log_uniform, random_tone, relight, wobble
from ..lettering import add_badge, add_overlay, invent_plate, invent_sign
from ..pictures import LabelledImage
from .outlines import Quad, bounds, box_corners, plate_corners

TILE = (192, 160)
SIZES = (12, 92)
"""A plate's longer side. With a pyramid step of 3, every plate falls in this range at some level."""
LEAST_LABELLED = 15
"""Labellers skip smaller plates, so a smaller hit may well be right."""

_INVENTED = 250  # boards of each shape


@dataclass(frozen=True)
class Picture:
    luma: Image
    plates: list[Quad]
    doubtful: list[Box]
    thumbnail: Image

    @classmethod
    def of(cls, image: LabelledImage) -> "Picture":
        plates = [plate_corners(image.luma, box) for box in image.plates]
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


def _viewpoint(rng: Random, is_distant: bool) -> NDArray[np.float64]:
    """Mostly level. Distant plates are seldom turned far, and a small model has no room for what never happens."""
    shape, odd = wobble(rng), 0.4 if is_distant else 1.0
    if rng.random() < 0.25 * odd:  # from the side
        shape = np.array([[1 / log_uniform(rng, 1.1, 2.6), 0], [rng.gauss(0, 0.13), 1]]) @ shape
    elif rng.random() < 0.08:  # from above, or through a wide lens
        shape = np.array([[1, rng.gauss(0, 0.2)], [0, rng.uniform(0.6, 1)]]) @ shape
    roll, kind = 0.0, rng.random() / odd
    if kind < 0.27:
        roll = rng.uniform(-58, 58)
    elif kind < 0.38:
        roll = rng.choice([90, 180, 270]) + rng.gauss(0, 5)
    elif kind < 0.42:
        roll = rng.uniform(0, 360)
    cos, sin = math.cos(math.radians(roll)), math.sin(math.radians(roll))
    return np.asarray(np.array([[cos, -sin], [sin, cos]]) @ shape)


def _close_up(picture: Picture, subject: Quad, size: float, rng: Random) -> TileShot:
    """A view in which the subject has this size."""
    shape = _viewpoint(rng, size < 24)
    scale = size / bounds(subject @ shape.T).size
    offset = np.linalg.solve(shape, [rng.uniform(-0.2, 0.2) * side / scale for side in TILE])
    x, y = (subject.mean(0) + offset).tolist()
    view = View((x, y), scale, TILE, shape)
    shot = _shot(picture, view, rng)
    shot.focus, shot.is_small = bounds(view.place_points(subject)), size < 20
    return shot


def _some_size(own: float, rng: Random) -> float:
    """Plates and mistakes get the same range, so that neither size nor blur is a clue."""
    return log_uniform(rng, SIZES[0], min(SIZES[1], max(own * 1.7, SIZES[0])))


def mistake_shot(picture: Picture, box: Box, rng: Random) -> TileShot:
    return _filmed(_close_up(picture, box_corners(box), _some_size(box.size, rng), rng), rng)


def plate_shot(picture: Picture, number: int, rng: Random) -> TileShot:
    plate = picture.plates[number]
    own = bounds(plate).size
    is_giant = own >= 50 and rng.random() < 0.04  # a few of its characters must not pass for a plate
    shot = _close_up(picture, plate, log_uniform(rng, 150, 420) if is_giant else _some_size(own, rng), rng)
    if rng.random() < (0.6 if is_giant else 0.12):
        across, down = np.linalg.norm(plate[[1, 3]] - plate[0], axis=1).tolist()
        _paste(shot.luma, _plate(round(3 * math.log(across / down)), rng.randrange(_INVENTED)), shot.plates[number])
    if rng.random() < 0.08:
        place = _beside(shot.focus, rng).grown(1, 0.4)
        if not any(place.overlap(bounds(other)) for other in shot.plates):
            add_badge(shot.luma, place, rng)
    return _filmed(shot, rng)


def background_shot(picture: Picture, rng: Random) -> TileShot:
    """Anywhere, at times from high up the pyramid, and often with a sign or a camera's lettering drawn in."""
    height, width = picture.luma.shape
    scale = log_uniform(rng, 26, 150) / max(height, width) if rng.random() < 0.12 else log_uniform(rng, 0.3, 1.4)
    view = View((rng.uniform(0, width), rng.uniform(0, height)), scale, TILE, _viewpoint(rng, is_distant=True))
    shot = _shot(picture, view, rng)
    whole = bounds(view.place_points(box_corners(Box(0, 0, width, height))))
    if whole.size < SIZES[1] and whole.clipped(*TILE).area > 0.99 * whole.area:
        shot.focus = whole  # at the top of the pyramid, any picture has the outline of a plate that fills one
        return _filmed(shot, rng)
    size = log_uniform(rng, 16, SIZES[1])
    x, y = (rng.uniform(0.3, 0.7) * side for side in TILE)
    shot.focus = Box.around(x, y, size, size / log_uniform(rng, 1, 4.5))
    taken = [*map(bounds, shot.plates), *shot.doubtful]
    if (kind := rng.random()) < 0.3:
        add_overlay(shot.luma, x, y, max(6, size * rng.uniform(0.15, 0.4)), rng, taken)
    elif kind < 0.55:
        sign = _sign(rng.randrange(8 * _INVENTED))
        board = Box.around(0, 0, *sign.shape[::-1]).scaled(*[size / max(sign.shape)] * 2)
        corners = box_corners(board) @ wobble(rng).T + (x, y)
        if not any(bounds(corners).overlap(box) for box in taken):
            _paste(shot.luma, sign, corners)
            shot.focus = bounds(corners)
    return _filmed(shot, rng)


def _shot(picture: Picture, view: View, rng: Random) -> TileShot:
    luma = view.render(picture.luma, rng.choice([None, None, 0, rng.randrange(256)]))
    plates = [view.place_points(corners) for corners in picture.plates]
    doubtful = [bounds(view.place_points(box_corners(box))) for box in picture.doubtful]
    return TileShot(
        luma, Box(0, 0, *TILE), plates, doubtful, picture.thumbnail, Box(0, 0, *TILE), LEAST_LABELLED * view.scale
    )


def _filmed(shot: TileShot, rng: Random) -> TileShot:
    """What is done here is done to plates and to other things alike, so that none of it is a clue."""
    focus = shot.focus
    if rng.random() < 0.08 and focus.size >= 24:
        _hide_part(shot.luma, focus, rng)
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


def _beside(box: Box, rng: Random) -> Box:
    size = box.size
    x, y = box.cx + rng.gauss(0, size), box.cy + rng.gauss(-0.4, 0.6) * size
    return Box.around(x, y, size * (scale := log_uniform(rng, 0.4, 1.3)), size * scale / 2)


def _hide_part(luma: Image, box: Box, rng: Random) -> None:
    """A tow bar, a leg or another vehicle in front, cut from elsewhere in the view."""
    if rng.random() < 0.7:
        part = Box.around(box.x + rng.random() * box.w, box.cy, box.w * rng.uniform(0.1, 0.4), box.h * 3)
    else:
        part = Box.around(box.cx, box.cy + rng.choice([-0.7, 0.7]) * box.h, box.w * rng.uniform(0.5, 2), box.h * 1.1)
    area = luma[part.slices(*TILE)]
    area[:] = luma[:: rng.choice([1, -1]), :: rng.choice([1, -1])][: area.shape[0], : area.shape[1]].copy()


def _paste(luma: Image, board: Image, corners: Quad) -> None:
    size = [max(2, round(1.3 * side)) for side in np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).tolist()]
    small = cv2.resize(board, size, interpolation=cv2.INTER_AREA)
    flat = box_corners(Box(0, 0, *size))
    matrix = cv2.getAffineTransform((flat[:3] - 0.5).astype(np.float32), (corners[:3] - 0.5).astype(np.float32))
    ink, cover = (cv2.warpAffine(layer, matrix, TILE) for layer in (small, np.full_like(small, 255)))
    cv2.add(cv2.multiply(luma, cv2.bitwise_not(cover), scale=1 / 255), ink, dst=luma)


@cache
def _plate(shape: int, seed: int) -> Image:
    return invent_plate(math.exp(min(max(shape, 0), 5) / 3), Random(f"{shape}/{seed}"))


@cache
def _sign(seed: int) -> Image:
    return invent_sign(Random(seed))
