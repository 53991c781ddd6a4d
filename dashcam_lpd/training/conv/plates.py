"""How plates are shown to the cascade."""

import math
from functools import cache
from random import Random

import numpy as np
from numpy.typing import NDArray

from ...core import Box, Image
from ...detection.conv import ConvDetector
from ..augment import log_uniform, wobble
from ..lettering import add_badge, invent_plate
from .outlines import bounds, plate_corners
from .scenes import Picture, Quarry, TileShot, close_up, filmed, paste, rolled, some_size

_INVENTED = 250  # plates of each shape


def _weight(picture: Picture, number: int) -> float:
    """More often from a wide scene, as dashcams see, than from a close-up."""
    return min(math.sqrt(max(picture.luma.shape) / bounds(picture.plates[number]).size), 4.5)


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
    return rolled(shape, roll)


def _shot(picture: Picture, number: int, rng: Random) -> TileShot:
    plate = picture.plates[number]
    own = bounds(plate).size
    is_giant = own >= 50 and rng.random() < 0.04  # a few of its characters must not pass for a plate
    shot = close_up(PLATES, picture, plate, log_uniform(rng, 150, 420) if is_giant else some_size(own, rng), rng)
    if rng.random() < (0.6 if is_giant else 0.12):
        across, down = np.linalg.norm(plate[[1, 3]] - plate[0], axis=1).tolist()
        paste(shot.luma, _invented(round(3 * math.log(across / down)), rng.randrange(_INVENTED)), shot.plates[number])
    if rng.random() < 0.08:
        place = _beside(shot.focus, rng).grown(1, 0.4)
        if not any(place.overlap(bounds(other)) for other in shot.plates):
            add_badge(shot.luma, place, rng)
    return filmed(shot, rng)


def _beside(box: Box, rng: Random) -> Box:
    size = box.size
    x, y = box.cx + rng.gauss(0, size), box.cy + rng.gauss(-0.4, 0.6) * size
    return Box.around(x, y, size * (scale := log_uniform(rng, 0.4, 1.3)), size * scale / 2)


@cache
def _invented(shape: int, seed: int) -> Image:
    return invent_plate(math.exp(min(max(shape, 0), 5) / 3), Random(f"{shape}/{seed}"))


PLATES = Quarry(ConvDetector, 21_000, 12, plate_corners, _weight, _viewpoint, _shot)
