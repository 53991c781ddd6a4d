"""Rendering plates with known text, in the layouts of many countries."""

import string
from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import ImageFont

from ...core import Box, Image
from ...errors import UserError
from ...reading.text import ALPHABET, bare
from ..lettering import SOLID, paint

Glyphs = dict[str, Image]

_WIDTH = 220
# A is a letter, 9 a digit and ? either; a space may hold a dash, a dot, a seal or an emblem.
_LONG = [
    "AA 999AA", "AA 999 AA", "A AA 9999", "AA A 999", "AA AA 99", "AAA AA 999", "AA99 AAA", "9A9 9999", "9AA 9999",
    "AA 99999", "AA 9999A", "9999 AAA", "99 AAA 9", "AA 99 AAA", "A 999 AAA", "AAA 999", "AA 9999 AA", "9 AAA 999",
    "AA 99 AA 9999", "A999AA 99", "??? ????", "???????", "?? ???",
]  # fmt: skip
_MEDIUM = ["AAA 9999", "AAA 9999", "AAA 9999", "AAA9A99", "AAA 999", "??? ????"]
_SHORT = [
    "9AAA999", "AAA 9999", "AAA 999", "999 AAA", "AA9 A9A", "AA9 A9A", "A99 AAA", "AA 99999", "999 999", "9AA 999",
    "9999 AA", "??????", "???????", "??? ???", "AAAAAA", "?????", "AAAAAAA", "????",
]  # fmt: skip
_TWO_ROW = [
    ("99 A9", "999 99"),
    ("AA99", "AAA"),
    ("AAA", "9999"),
    ("AA 99", "AA 9999"),
    ("???", "????"),
    ("AA", "A 999"),
]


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
        ink = np.array(mask, np.uint8).reshape(mask.size[::-1])
        x, y, w, h = cv2.boundingRect(ink)
        if not w:
            raise UserError(f"{path}: the font has no {character}")
        glyphs[character] = ink[y : y + h, x : x + w]
    return glyphs


def _fill(layout: str, rng: Random) -> str:
    classes = {"A": string.ascii_uppercase, "9": string.digits, "?": ALPHABET, " ": " "}
    return "".join(rng.choice(classes[mark]) for mark in layout)


def _line(text: str, font: Glyphs, rng: Random) -> tuple[Image, list[float]]:
    """A row of white characters, and where its gaps are as shares of its width."""
    height, pitch = 44, font["H"].shape[1] * 44 // font["H"].shape[0]
    equal_cells, plain_one, barred = rng.random() < 0.6, rng.random() < 0.2, rng.random() < 0.4
    spacing, gap = round(pitch * rng.uniform(0.08, 0.35)), round(pitch * rng.uniform(0.25, 1.1))
    canvas, x, gaps = np.zeros((height, 4 * pitch * len(text)), np.uint8), 0, []
    for character in text:
        if character == " ":
            gaps.append(x + (gap - spacing) / 2)
            x += gap
            continue
        glyph = font["I" if character == "1" and plain_one else character]
        width = min(max(2, glyph.shape[1] * height // glyph.shape[0]), 2 * pitch)
        if equal_cells and character not in "1I":
            width = round(pitch * rng.uniform(0.92, 1.05))
        cell = max(pitch, width) if equal_cells or character == "I" else width
        left = x + (cell - width) // 2
        canvas[:, left : left + width] = cv2.resize(glyph, (width, height))
        if character == "I" and barred:
            canvas[:6, x + cell // 6 : x + cell - cell // 6] = canvas[-6:, x + cell // 6 : x + cell - cell // 6] = 255
        if character == "J" and barred:  # as on German and many other plates
            canvas[:6, left + width // 8 : left + width] = 255
        x += cell + spacing
    canvas = canvas[:, : x - spacing]
    if (weight := rng.random()) < 0.4:
        canvas = (cv2.dilate if weight < 0.2 else cv2.erode)(canvas, np.ones((2, 2), np.uint8))
    return canvas, [place / canvas.shape[1] for place in gaps]


def _small_print(plate: Image, box: Box, fonts: Sequence[Glyphs], shade: float, rng: Random) -> None:
    """A state's name, a slogan or a dealer: lettering that is not to be read."""
    letters = rng.choice([string.ascii_uppercase, string.ascii_lowercase, ALPHABET]) + "  "
    count = int(np.clip(box.w / box.h * rng.uniform(0.9, 1.6), 1, 16))
    paint(
        plate,
        _line(rng.choice(ALPHABET) + "".join(rng.choices(letters, k=count - 1)), rng.choice(fonts), rng)[0],
        box,
        shade,
    )


def _emblem(plate: Image, box: Box, rng: Random) -> None:
    blob = cv2.resize(np.frombuffer(rng.randbytes(20), np.uint8).reshape(5, 4), (24, 32), interpolation=cv2.INTER_CUBIC)
    outline = cv2.ellipse(np.zeros_like(blob), (12, 16), (11, 15), 0, 0, 360, (255,), -1)
    paint(plate, outline, box, rng.uniform(40, 220))
    paint(plate, cv2.min(blob, outline), box, rng.uniform(0, 255))


def _characters(plate: Image, text: str, box: Box, font: Glyphs, shade: float, rng: Random) -> None:
    line, gaps = _line(text, font, rng)
    if rng.random() < 0.3:  # embossing
        paint(plate, line, box.moved(rng.choice([-1, 1, 2]), rng.choice([-1, 1, 2])), rng.uniform(60, 255))
    paint(plate, line, box, shade)
    room = box.w / len(text)
    for place in gaps:
        cx, mark = box.x + place * box.w, rng.random()
        if mark < 0.3:
            paint(plate, SOLID, Box.around(cx, box.cy, room * rng.uniform(0.15, 0.4), box.h * 0.12), shade)
        elif mark < 0.45:
            _emblem(plate, Box.around(cx, box.cy, room * rng.uniform(0.4, 0.7), box.h * rng.uniform(0.3, 0.7)), rng)
        elif mark < 0.6:
            for side in (-0.25, 0.25):
                _emblem(plate, Box.around(cx, box.cy + side * box.h, room * 0.55, box.h * 0.42), rng)


def render_plate(fonts: Sequence[Glyphs], artwork: Image, rng: Random) -> tuple[Image, str]:
    """A flat, clean plate and its text. `artwork` is any picture, used as a faint background design."""
    style = rng.choices(["long", "medium", "short", "two-row"], [33, 17, 40, 10])[0]
    aspects = {"long": (4.0, 5.0), "medium": (2.7, 3.3), "short": (1.8, 2.3), "two-row": (1.1, 1.9)}
    height = round(_WIDTH / rng.uniform(*aspects[style]))
    paper, ink = rng.uniform(140, 255), rng.uniform(0, 100)
    if rng.random() < 0.15:
        paper, ink = ink, paper

    def part(x: float, y: float, w: float, h: float) -> Box:
        return Box(x, y, w, h).scaled(_WIDTH, height)

    plate: Image = np.full((height, _WIDTH), ink if rng.random() < 0.6 else paper, np.uint8)
    paint(plate, SOLID, Box(2, 2, _WIDTH - 4, height - 4), paper)
    if rng.random() < (0.65 if style == "short" else 0.25):
        design = cv2.resize(artwork, (_WIDTH, height))
        strength = rng.uniform(0.1, 0.6)
        plate = cv2.addWeighted(plate, 1, design, strength, -strength * float(design.mean()))
    font, left, right = rng.choice(fonts), rng.uniform(0.03, 0.08), rng.uniform(0.03, 0.08)
    if style == "two-row":
        rows = [_fill(layout, rng) for layout in rng.choice(_TWO_ROW)]
        for text, top in zip(rows, (rng.uniform(0.07, 0.14), rng.uniform(0.53, 0.57)), strict=True):
            width = min(0.88, len(text) * rng.uniform(0.14, 0.21))
            _characters(plate, text, part(0.5 - width / 2, top, width, rng.uniform(0.32, 0.38)), font, ink, rng)
        return plate, bare("".join(rows))
    if style == "long":
        text, tall = _fill(rng.choice(_LONG), rng), rng.uniform(0.62, 0.8)
        top = (1 - tall) * rng.uniform(0.3, 0.6)
        if rng.random() < 0.75:  # the country band
            paint(plate, SOLID, part(0, 0, 0.085, 1), rng.uniform(30, 140))
            _small_print(plate, part(0.015, 0.62, 0.055, 0.25), fonts, rng.uniform(150, 255), rng)
            left += 0.07
        if rng.random() < 0.12:
            paint(plate, SOLID, part(0.92, 0, 0.08, 1), rng.uniform(30, 140))
            right += 0.07
    elif style == "medium":
        text, tall, top = _fill(rng.choice(_MEDIUM), rng), rng.uniform(0.46, 0.58), rng.uniform(0.28, 0.38)
        if rng.random() < 0.5:
            paint(plate, SOLID, part(0.14, 0.06, 0.72, 0.2), paper + rng.uniform(-60, 0))
        _small_print(plate, part(rng.uniform(0.16, 0.3), 0.1, rng.uniform(0.4, 0.56), 0.13), fonts, ink, rng)
    else:
        text, tall = _fill(rng.choice(_SHORT), rng), rng.uniform(0.4, 0.56)
        top = (1 - tall) * rng.uniform(0.45, 0.65)
        framed = rng.random() < 0.35
        for y, room in ((0.0, top), (top + tall, 1 - top - tall)):
            shade, width = ink if rng.random() < 0.6 else rng.uniform(0, 200), rng.uniform(0.3, 0.8)
            if framed and rng.random() < 0.7:
                paint(plate, SOLID, part(0, y + 0.03 * (y > 0), 1, room - 0.03), ink)
                shade = paper
            _small_print(
                plate, part(0.5 - width / 2, y + room * 0.22, width, room * rng.uniform(0.35, 0.68)), fonts, shade, rng
            )
            for x in (0.03, 0.83):
                if rng.random() < 0.35:  # a tax sticker
                    sticker = part(x, y + room * 0.15, 0.14, room * 0.7)
                    paint(plate, SOLID, sticker, rng.uniform(30, 240))
                    _small_print(plate, sticker.grown(0.7, 0.6), fonts, rng.uniform(0, 255), rng)
        if rng.random() < 0.2:
            _emblem(plate, part(0.03, top, 0.16, tall).grown(*[rng.uniform(0.6, 1)] * 2), rng)
            left += 0.16
    width = min(1 - left - right, len(text) * rng.uniform(0.125, 0.19))
    _characters(plate, text, part(left + (1 - left - right - width) / 2, top, width, tall), font, ink, rng)
    if rng.random() < 0.3:  # bolts
        y, shade = rng.choice([0.1, 0.5]) * height, rng.uniform(0, 255)
        for x in (rng.uniform(0.15, 0.35), rng.uniform(0.65, 0.85)):
            cv2.circle(plate, (round(x * _WIDTH), round(y)), rng.randint(2, 3), (shade,), -1)
    return plate, bare(text)
