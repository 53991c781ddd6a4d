"""Glyphs for rendered plates: from font files, and invented in the styles that plates are stamped in."""

import string
from pathlib import Path
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageFont

from ...base.errors import UserError
from ...core import Image
from ...reading.text import ALPHABET

Glyphs = dict[str, Image]

# Plates use forms that print fonts lack: an open 4, a straight-tailed 6, a shallow M and W, a serifed B and D.
# A point is its x and y on a grid from 00 at the top left to 88, with ~ for a rounded corner. A comma lifts the pen.
_RING = "40 80~ 88~ 08~ 00~ 40"
_FORMS = {
    "0": [*[_RING] * 9, f"{_RING}, 26 62", "70 00~ 08~ 88~ 83"],
    "1": ["40 48", "40 48", "22 50 58", "31 50 58", "12 40 48, 18 78", "20 40 48, 18 78", "13 60 68", "30 50 58"],
    "2": ["02 00~ 80~ 83~ 08 88", "02 00~ 80~ 84~ 05~ 08 88", "01 00~ 80~ 83~ 06~ 08 88", "01 00~ 80~ 83~ 07 08 88 87"],
    "3": [
        "01 00~ 80~ 84~ 34, 34 84~ 88~ 08~ 07",
        "02 00~ 80~ 84~ 44, 44 84~ 88~ 08~ 06",
        "00 80 33, 33 83~ 88~ 08~ 07",
        "00 70~ 74~ 24, 24 84~ 88~ 08",
    ],
    "4": [
        "68 60 06 86",
        "68 60 50 05 06 86",
        "40 06 86, 64 68",
        "30 06 86, 63 68",
        "20 05 85, 62 68",
        "00 05 85, 61 68",
    ],
    "5": [
        "70 00 03 83~ 88~ 08~ 07",
        "80 10 04 23 83~ 88~ 08~ 06",
        "70 00 03 83~ 88~ 08",
        "80 00 04, 04 03~ 83~ 88~ 08~ 06",
    ],
    "6": [
        "81 80~ 00~ 08~ 88~ 83~ 03",
        "82 80~ 00~ 08~ 88~ 84~ 04~ 06",
        "50 05, 43 83~ 88~ 08~ 03~ 43",
        "60 01~ 08~ 88~ 83~ 03~ 05",
        "60 00~ 08~ 88~ 84~ 04",
    ],
    "7": ["00 80 28", "01 00 80 38", "00 80 44~ 38", "02 00 80 81 38"],
    "8": ["40 80~ 84~ 04~ 00~ 40, 44 84~ 88~ 08~ 04~ 44", "40 70~ 73~ 13~ 10~ 40, 43 83~ 88~ 08~ 03~ 43"],
    "A": ["08 40 88, 16 76", "08 30 50 88, 16 76", "08 40 88, 25 65", "08 30 50 88, 25 65", "08 00~ 80~ 88, 05 85"],
    "B": [*["04 84~ 88~ 08 00 80~ 84~ 04"] * 2, "04 84~ 88~ 08 00 70~ 74~ 04", "00 80~ 84~ 14, 14 84~ 88~ 08, 10 18"],
    "C": ["82 80~ 00~ 08~ 88~ 86", "81 80~ 00~ 08~ 88~ 87", "80 00~ 08~ 88"],
    "D": [*["04 00 80~ 88~ 08 04"] * 3, "00 80~ 88~ 08, 20 28", "00 80~ 88~ 08, 10 18"],
    "E": ["80 00 08 88, 04 64", "80 00 08 88, 04 54", "80 00 08 88, 04 74"],
    "F": ["80 00 08, 04 64", "80 00 08, 04 54", "81 80 00 08, 04 74"],
    "G": [
        "82 80~ 00~ 08~ 88~ 84 44",
        "81 80~ 00~ 08~ 88~ 85 55",
        "70 00~ 08~ 88 84 54",
        "82 80~ 00~ 08~ 88~ 85, 45 85 88",
    ],
    "H": ["00 08, 80 88, 04 84"],
    "I": ["40 48", "20 60, 40 48, 28 68", "10 70, 40 48, 18 78"],
    "J": ["80 88~ 08~ 06", "70 78~ 18~ 17", "20 80 88~ 08~ 06", "70 78~ 08", "40 80, 60 68~ 08~ 06"],
    "K": ["00 08, 80 05, 33 88", "00 08, 70 14 88", "00 08, 04 34, 80 34 88"],
    "L": ["00 08 88", "00 08 88", "00 08 88 87"],
    "M": ["08 00 44 80 88", "08 00 45 80 88", "08 00 43 80 88", "08 00 47 80 88", "08 00 10 44 70 80 88"],
    "N": ["08 00 88 80", "08 00, 01 87, 80 88", "08 00 10 78 88 80"],
    "O": [_RING],
    "P": ["08 00 80~ 84~ 04", "08 00 80~ 85~ 05", "08 00 80~ 84~ 34"],
    "Q": [f"{_RING}, {tail}" for tail in ("45 88", "56 99", "46 89", "57 89", "46 49", "48 49~ 89", "55 98")],
    "R": ["08 00 80~ 84~ 04, 44 88", "08 00 80~ 84~ 04, 34 88", "08 00 80~ 84~ 04, 44 84~ 88", "08 00 80~ 84~ 34 88"],
    "S": ["81 80~ 00~ 04~ 84~ 88~ 08~ 07", "82 80~ 00~ 03~ 85~ 88~ 08~ 06", "70 00~ 03~ 85~ 88~ 18"],
    "T": ["00 80, 40 48", "00 80, 40 48", "01 00 80 81, 40 48"],
    "U": ["00 08~ 88~ 80"],
    "V": ["00 48 80", "00 38 58 80", "00 03 48 83 80"],
    "W": ["00 28 42 68 80", "00 08 44 88 80", "00 18 43 78 80", "00 08 45 88 80", "00 28 40 68 80", "00 18 44 78 80"],
    "X": ["00 88, 80 08", "10 88, 70 08"],
    "Y": ["00 44 80, 44 48", "00 45 80, 45 48", "00 01 44 81 80, 44 48"],
    "Z": ["00 80 08 88", "00 80 81 07 08 88", "10 80 08 88"],
}
_HEIGHT = 96
_ALONG = np.linspace(0, 1, 7)[:, None]


def load_fonts(folder: Path) -> list[Glyphs]:
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in {".ttf", ".otf", ".woff", ".woff2"}]
    if not paths:
        raise UserError(f"{folder}: no TrueType, OpenType or WOFF fonts there")
    return [_glyphs(path) for path in paths]


def _glyphs(path: Path) -> Glyphs:
    try:
        font = ImageFont.truetype(path, 64)
    except OSError:
        raise UserError(f"{path}: not a usable font") from None
    glyphs = {}
    for character in ALPHABET + string.ascii_lowercase:
        mask = font.getmask(character)
        glyphs[character] = _trimmed(np.array(mask, np.uint8).reshape(mask.size[::-1]))
        if not glyphs[character].size:
            raise UserError(f"{path}: the font has no {character}")
    return glyphs


def _trimmed(ink: Image) -> Image:
    x, y, w, h = cv2.boundingRect(ink)
    return ink[y : y + h, x : x + w]


def _path(points: NDArray[np.float64], rounded: list[bool], radius: float, fullness: float) -> NDArray[np.float64]:
    """The line through the points, with each rounded corner cut by a Bezier curve."""
    parts = [points[:1]]
    for index in range(1, len(points)):
        corner = points[index]
        if not rounded[index]:
            parts.append(corner[None])
            continue
        ends = []
        for other in (index - 1, index + 1):
            side = points[other] - corner
            ends.append(corner + side * min(radius / np.hypot(*side), 0.5 if rounded[other] else 1))
        start, end = ends
        first, second = start + (corner - start) * fullness, end + (corner - end) * fullness
        t, s = _ALONG, 1 - _ALONG
        parts.append(s**3 * start + 3 * s * s * t * first + 3 * s * t * t * second + t**3 * end)
    return np.concatenate(parts)


def invent_typeface(rng: Random) -> Glyphs:
    """Capitals and digits drawn with one pen, each in one of its forms."""
    width, pen = _HEIGHT * rng.uniform(0.36, 0.7), round(_HEIGHT * rng.uniform(0.09, 0.21))
    pen = min(pen, round(width * 0.42))
    radius, fullness = width * rng.uniform(0.25, 0.7), 0 if rng.random() < 0.04 else rng.uniform(0.5, 0.7)
    square_pen, wide = rng.random() < 0.5, rng.choice([1, 1, 1.15])
    glyphs = {}
    for character in ALPHABET:
        across = np.linspace(0, width * (wide if character in "MW" else 1) * 9 / 8, 10)
        down = np.interp(range(10), [0, 4, 8, 9], [0, rng.gauss(0.49, 0.025), 1, 1.08]) * _HEIGHT
        canvas = np.zeros((_HEIGHT + 60, _HEIGHT + 40), np.uint8)
        thickness = round(pen * (rng.uniform(0.75, 1) if character in "MW" else 1))
        corners = thickness // 2 if square_pen else 1
        for stroke in rng.choice(_FORMS["6" if character == "9" else character]).split(","):
            marks = stroke.split()
            points = np.array([(across[int(mark[0])], down[int(mark[1])]) for mark in marks])
            path = _path(points, ["~" in mark for mark in marks], radius, fullness) + 20
            cv2.polylines(canvas, [np.rint(path).astype(np.int32)], False, (255,), thickness - corners + 1)
        glyph = _trimmed(cv2.dilate(canvas, np.ones((corners, corners), np.uint8)))
        glyph = cv2.resize(glyph, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        glyphs[character] = cv2.rotate(glyph, cv2.ROTATE_180) if character == "9" else glyph
    return glyphs
