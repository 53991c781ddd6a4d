"""Naming a vehicle's colour from the body round its plate."""

import math
from functools import cache

import cv2
import numpy as np

from ..base.assets import MODELS
from ..base.errors import UserError
from ..core import Box, Image
from ..vision.modelfile import load_model
from ..vision.networks import Network

COLOURS = ("black", "grey", "white", "red", "orange", "yellow", "green", "blue")
"""Grey includes silver."""
SIDE = 24
VIEWS = (1, 6, SIDE, SIDE)
"""The network's input: the body's three channels, then the whole scene's, which show the light."""

_PLATE_SIDE_M = 0.22  # of a square of a plate's area, which differs little between countries
_BODY_M = Box(-0.9, -1.0, 1.8, 1.45)  # from the plate's centre
_LEAST_IN_VIEW = 0.4
_SURE = 0.7
# These are in CIELAB's units.
_NIGHT = 37  # by day, a quarter of the scene is lighter
_MOST_WARMTH = 6  # lamps are red or yellow
_MOST_CAST = 18  # shade and windscreens are blue or green


def parse_colour(text: str) -> str:
    name = text.strip().lower()
    name = "grey" if name in ("gray", "silver") else name
    if name not in COLOURS:
        raise UserError(f"--colour {text!r:.40} is not one that is told apart; choose from {', '.join(COLOURS)}")
    return name


def body_colour(picture: Image, plate: Box) -> str:
    """One of `COLOURS` for the plate's vehicle in a BGR picture. It is empty at night, or in doubt."""
    scene, body = scene_view(picture), body_view(picture, plate)
    if body is None or picture.ndim == 2 or not _is_daylight(scene):
        return ""
    chances = shipped_namer()(np.dstack([body, scene]).transpose(2, 0, 1)[None])[0]
    return COLOURS[chances.argmax()] if chances.max() >= _SURE else ""


def scene_view(picture: Image) -> Image:
    sampled = cv2.resize(picture, (4 * SIDE, 4 * SIDE), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(sampled, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def body_view(picture: Image, plate: Box) -> Image | None:
    """None if too little of the body is in the picture."""
    metre = math.sqrt(plate.area) / _PLATE_SIDE_M
    body = _BODY_M.scaled(metre, metre).moved(plate.cx, plate.cy)
    if body.w < SIDE or body.clipped(*picture.shape[1::-1]).area < _LEAST_IN_VIEW * body.area:
        return None
    size = 3 * SIDE
    grid = np.array([[body.w / size, 0, body.x], [0, body.h / size, body.y]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    sampled = cv2.warpAffine(picture, grid, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(sampled, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _is_daylight(scene: Image) -> bool:
    """Light, not lamplit, and in colour, as an infrared camera's picture is not."""
    lab = cv2.cvtColor(scene.astype(np.float32) / 255, cv2.COLOR_BGR2Lab).reshape(-1, 3)
    red, yellow = np.median(lab[:, 1:], axis=0)
    is_neutral = red + yellow <= _MOST_WARMTH and math.hypot(red, yellow) <= _MOST_CAST
    return bool(np.percentile(lab[:, 0], 75) >= _NIGHT and is_neutral and np.abs(lab[:, 1:]).max() >= 2)


@cache
def shipped_namer() -> Network:
    return Network.stored(load_model(MODELS / "colour.npz"), "namer", VIEWS, (1, len(COLOURS)))
