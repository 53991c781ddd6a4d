"""How faces are shown to the cascade. The photos are bright and upright, and a dashcam's faces are often neither."""

from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core import Image
from ...detection.faces import FaceDetector
from ..augment import log_uniform, wobble
from .outlines import bounds, box_corners
from .scenes import Picture, Quarry, TileShot, close_up, filmed, rolled, some_size


def _weight(picture: Picture, number: int) -> float:
    """Most labels are specks in a crowd. A large face can be shown at any size, and a lone one in a new setting."""
    size = bounds(picture.plates[number]).size
    return float(min(size / 40, 1) ** 1.5 / len(picture.plates) ** 0.3)


def _viewpoint(rng: Random, is_distant: bool) -> NDArray[np.float64]:
    shape = wobble(rng, skew=0.6) @ np.diag([rng.choice([1, -1]), 1])
    roll, kind = rng.gauss(0, 6), rng.random() * (2 if is_distant else 1)
    if kind < 0.15:
        roll = rng.uniform(-55, 55)
    elif kind < 0.24:
        roll += rng.choice([90, 180, 270])
    return rolled(shape, roll)


def _shot(picture: Picture, number: int, rng: Random) -> TileShot:
    face = picture.plates[number]
    own = bounds(face).size
    is_giant = own >= 100 and rng.random() < 0.04  # an eye or an ear must not pass for a face
    size = log_uniform(rng, 150, 420) if is_giant else some_size(own * 0.8, rng)
    shot = close_up(FACES, picture, face, size, rng)
    if size >= 18 and rng.random() < 0.12:
        shot.luma = behind_glass(shot.luma, picture.thumbnail, rng)
    return filmed(shot, rng)


def behind_glass(picture: Image, surroundings: Image, rng: Random) -> Image:
    """Dimmed, under a reflection."""
    reflection = cv2.resize(surroundings[::-1], picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return cv2.addWeighted(picture, rng.uniform(0.35, 0.7), reflection, rng.uniform(0.1, 0.4), 0)


FACES = Quarry(FaceDetector, 18_000, 40, lambda luma, box: box_corners(box), _weight, _viewpoint, _shot)
