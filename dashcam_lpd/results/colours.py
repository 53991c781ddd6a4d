"""Naming a vehicle's colour from the body round its plate. Lightness and chroma are CIELAB's."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..base.errors import UserError
from ..core import Box, Image

COLOURS = ("black", "grey", "white", "red", "orange", "yellow", "green", "blue")
"""Grey includes silver."""

_PLATE_SIDE_M = 0.23  # of a square of a plate's area, which differs little between countries
_BODY_M = Box(-0.55, -0.5, 1.1, 0.62)  # from the plate's centre: between the lamps, and from the bumper to the window
_PATCH = (44, 25)
_HUES = {"red": (345, 48), "orange": (48, 72), "yellow": (72, 105), "green": (115, 205), "blue": (225, 305)}
_LEAST_CHROMA = {"red": 13, "orange": 30, "yellow": 25, "green": 9, "blue": 10}  # dust and low sun are yellowish
_MOST_CAST = 6  # in the whole scene, as under street lamps
_MOST_TINT = 6.5  # of a body that is black, grey or white
_NIGHT = 35  # by day, a quarter of the scene is lighter

Lab = NDArray[Any]


def parse_colour(text: str) -> str:
    name = text.strip().lower()
    name = "grey" if name in ("gray", "silver") else name
    if name not in COLOURS:
        raise UserError(f"--colour {text!r:.40} is not one that is told apart; choose from {', '.join(COLOURS)}")
    return name


def _lab(pixels: Image) -> Lab:
    return np.asarray(cv2.cvtColor(pixels.reshape(-1, 1, 3).astype(np.float32) / 255, cv2.COLOR_BGR2Lab))[:, 0]


def body_colour(picture: Image, plate: Box) -> str:
    """One of `COLOURS` for the plate's vehicle in a BGR picture. It is empty at night, or in doubt."""
    scene = _lab(cv2.resize(picture, (32, 18), interpolation=cv2.INTER_NEAREST))
    if not _is_daylight(scene):
        return ""
    paint, face = _paint(picture, plate), picture[plate.slices(picture.shape[1], picture.shape[0])]
    if not (paint.size and face.size):
        return ""
    lightness, a, b = paint.T
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a))
    shares = {
        name: np.mean((chroma >= _LEAST_CHROMA[name]) & ((hue - first) % 360 < (last - first) % 360))
        for name, (first, last) in _HUES.items()
    }
    name = max(shares, key=shares.__getitem__)
    if shares[name] >= 0.4 and (name != "blue" or _is_painted_blue(lightness, chroma)):
        return name
    tint = math.hypot(np.median(a), np.median(b))
    if (shares[name] >= 0.15 and name != "blue") or tint > _MOST_TINT:
        return ""
    return _shade(lightness, tint, float(np.percentile(_lab(face)[:, 0], 80)))


def _is_daylight(scene: Lab) -> bool:
    """Light, neutral, and in colour, as an infrared camera's picture is not."""
    lightness, cast = np.percentile(scene[:, 0], 75), np.median(scene[:, 1:], axis=0)
    return bool(lightness >= _NIGHT and math.hypot(*cast) <= _MOST_CAST and np.abs(scene[:, 1:]).max() >= 2)


def _paint(picture: Image, plate: Box) -> Lab:
    """The smoother part of the body, which leaves out grilles, badges and trim. Nothing if too little is in view."""
    metre = math.sqrt(plate.area) / _PLATE_SIDE_M
    whole = _BODY_M.scaled(metre, metre).moved(plate.cx, plate.cy)
    seen = whole.clipped(picture.shape[1], picture.shape[0])
    if seen.area <= 0.6 * whole.area or min(seen.w, seen.h) < 2:
        return np.empty((0, 3), np.float32)
    patch = _lab(cv2.resize(picture[seen.slices(*picture.shape[1::-1])], _PATCH, interpolation=cv2.INTER_AREA))
    edges = cv2.morphologyEx(patch[:, 0].reshape(_PATCH[::-1]), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    own = plate.grown(1.2, 1.5).moved(-seen.x, -seen.y).scaled(_PATCH[0] / seen.w, _PATCH[1] / seen.h)
    edges[own.slices(*_PATCH)] = np.inf
    return patch[edges.argsort(axis=None, kind="stable")[: edges.size // 2]]


def _is_painted_blue(lightness: Lab, chroma: Lab) -> bool:
    """Rather than a body that mirrors the sky, as a very light or dark one does most."""
    return bool(np.median(chroma) > (19 if 20 < np.median(lightness) < 60 else 28))


def _shade(lightness: Lab, tint: float, plate_white: float) -> str:
    """The plate is in the same light as the body, and so shows how bright white is there."""
    low, middle, high = np.percentile(lightness, (25, 50, 75))
    if middle < 20 and high < 27 and plate_white >= 55:  # in deep shade, any body is as dark
        return "black"
    if (middle >= 72 and high >= plate_white + 5) or (middle >= 62 and high > max(75, plate_white + 20)):
        return "white"
    if 42 <= middle < 68 and high - low < 15 and high < plate_white - 4 and tint < 4.5:
        return "grey"
    return ""
