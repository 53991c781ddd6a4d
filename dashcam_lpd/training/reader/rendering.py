"""Rendering plates with known text, in the layouts of many countries."""

import string
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...core import Box, Image
from ...reading.text import ALPHABET, CLASSES, bare
from ..lettering import SOLID, paint
from .typefaces import Glyphs

_WIDTH = 220
# A is a letter, 9 a digit and ? either; a space may hold a dash, a dot, a seal or an emblem.
_LONG = [
    "AA 999AA", "AA 999 AA", "A AA 9999", "AA A 999", "AA AA 99", "AAA AA 999", "AA99 AAA", "9A9 9999", "9AA 9999",
    "AA 99999", "AA 9999A", "9999 AAA", "99 AAA 9", "AA 99 AAA", "A 999 AAA", "AAA 999", "AA 9999 AA", "9 AAA 999",
    "AA 99 AA 9999", "A999AA 99", "AA 999AA", "AA AA 999", "AAA 99 99", "99 AA 999", "A 9999 AA", "AA 999 999",
    "AA 99 AA", "99 AA 99", "99 AA AA", "AA 999 A", "9 AAA 99", "AAA 99 A", "AAA 99A", "AA 99 999", "A 99999 A",
    "A 999 AA", "AAA A999", "AAA 9AA9", "AA AA 9999", "A A 9999", "AAA A 99", "A AA 999A", "9999 AA 9", "A999 AAA",
    "99 AAA 999", "99 A 99999", "999 A 9999", "AA 9999", "A 9999 AAA", "999 AAA", "AA99 AAA", "AA 999AA",
    "??? ????", "???????", "?? ???", "?? ?????", "??? ?????", "??????", "?? ??? ??",
]  # fmt: skip
_MEDIUM = ["AAA 9999", "AAA 9999", "AAA 9999", "AAA 9999", "AAA9A99", "AAA 999", "AA 999 AA", "??? ????",
    "??? ???", "??? ???", "?? ????", "???? ??"]  # fmt: skip
_SHORT = [
    "9AAA999", "9AAA999", "AAA 9999", "AAA9999", "AAA 999", "AAA999", "999 AAA", "AA9 A9A", "AA9 A9A", "A99 AAA",
    "AA 99999", "A99 9999", "999 999", "9999999", "9AA 999", "AAA A99", "AAAA 999", "9999 AA", "9A99999", "??????",
    "???????", "??? ???", "AAAAAA", "?????", "AAAAAAA", "????",
    "A?A 999", "A9A 999", "?? 9999", "9999 ??", "??? 999", "999 ???", "?? 999", "999 ??", "9AA 9AA", "AAAAAAAA",
]  # fmt: skip
_TWO_ROW = [
    ("99 A9", "999 99"), ("AA99", "AAA"), ("AAA", "9999"), ("AA 99", "AA 9999"), ("???", "????"), ("AA", "A 999"),
    ("AA 99", "9999"), ("AA", "999 AA"),
]  # fmt: skip
_RARE = "IOQ"  # most countries leave out the letters that look like digits


class Row(NamedTuple):
    text: str
    box: Box


def _fill(layout: str, rng: Random) -> str:
    classes = CLASSES | {" ": " "}
    return "".join(
        rng.choices(classes[mark], [0.6 if option in _RARE else 1 for option in classes[mark]])[0] for mark in layout
    )


def _line(text: str, font: Glyphs, rng: Random) -> tuple[Image, list[tuple[float, float]]]:
    """A row of white characters, and the middle and width of each gap as shares of the row's width."""
    height, pitch = 44, font["H"].shape[1] * 44 // font["H"].shape[0]
    equal_cells, narrow_one = rng.random() < 0.6, rng.random() < 0.4
    spacing, gap = round(pitch * rng.uniform(0.08, 0.35)), round(pitch * rng.uniform(0.25, 1.3))
    canvas, x, gaps = np.zeros((height + 5, 4 * pitch * len(text)), np.uint8), 0, []
    for character in text:
        if character == " ":
            gaps.append((x + (gap - spacing) / 2, gap + spacing))
            x += gap
            continue
        glyph = font[character]
        tall = min(height + 5, height * glyph.shape[0] // font["H"].shape[0]) if character == "Q" else height
        width = min(max(2, glyph.shape[1] * tall // glyph.shape[0]), 2 * pitch)
        if equal_cells and character not in "1I":
            width = round(pitch * rng.uniform(0.92, 1.05))
        cell = max(pitch, width) if character in "1I" and not narrow_one else width
        left = x + (cell - width) // 2
        canvas[:tall, left : left + width] = cv2.resize(glyph, (width, tall))
        if character in "AOU" and rng.random() < 0.05:  # an umlaut, which is read as its plain letter
            canvas[:tall, left : left + width] = 0
            canvas[8:tall, left : left + width] = cv2.resize(glyph, (width, tall - 8))
            for dot in (left, left + width - width // 3):
                canvas[:6, dot : dot + width // 3] = 255
        x += cell + spacing
    canvas = canvas[:, : x - spacing]
    if (weight := rng.random()) < 0.3:
        canvas = (cv2.dilate if weight < 0.15 else cv2.erode)(canvas, np.ones((2, 2), np.uint8))
    return canvas, [(middle / canvas.shape[1], room / canvas.shape[1]) for middle, room in gaps]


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


def _noise(rng: Random, cells: tuple[int, int], size: tuple[int, int]) -> Image:
    coarse = np.frombuffer(rng.randbytes(cells[0] * cells[1]), np.uint8).reshape(cells[::-1])
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def _emblem(plate: Image, box: Box, rng: Random) -> None:
    """A seal, a shield, a star or a state's outline."""
    outline: Image = np.zeros((32, 24), np.uint8)
    shape = rng.random()
    if shape < 0.35:
        cv2.ellipse(outline, (12, 16), (11, 15), 0, 0, 360, (255,), -1)
    elif shape < 0.5:
        outline[:] = 255
    else:
        turns = np.linspace(0, 2 * np.pi, rng.randint(6, 14), endpoint=False) + rng.random()
        reach = np.array([rng.uniform(0.35, 1.1) for _ in turns])
        corners = np.column_stack([12 + 12 * reach * np.cos(turns), 16 + 16 * reach * np.sin(turns)])
        cv2.fillPoly(outline, [corners.astype(np.int32)], (255,))
    paint(plate, outline, box, rng.uniform(0, 220))
    if rng.random() < 0.75:
        pattern = _noise(rng, (rng.randint(3, 9), rng.randint(4, 11)), (24, 32))
        paint(plate, cv2.min(cv2.addWeighted(pattern, 3, pattern, 0, -256), outline), box, rng.uniform(0, 255))


def _characters(plate: Image, text: str, box: Box, font: Glyphs, shade: float, rng: Random) -> Row:
    line, gaps = _line(text, font, rng)
    with_tails = Box(box.x, box.y, box.w, box.h * 49 / 44)
    for middle, room in gaps:
        cx, width, mark = box.x + middle * box.w, room * box.w, rng.random()
        if mark < 0.33:
            dash = min(width * 0.7, box.h * rng.uniform(0.12, 0.3))
            paint(plate, SOLID, Box.around(cx, box.cy, dash, box.h * rng.uniform(0.09, 0.16)), shade)
        elif mark < 0.62:
            _emblem(plate, Box.around(cx, box.cy, width * rng.uniform(0.55, 1), box.h * rng.uniform(0.3, 0.95)), rng)
        elif mark < 0.75:
            for side in (-0.25, 0.25):
                _emblem(plate, Box.around(cx, box.cy + side * box.h, width * 0.7, box.h * 0.42), rng)
    if rng.random() < 0.4:  # embossing: a lit edge and a shaded one
        dx, dy = rng.choice([-1, 0, 1, 2]), rng.choice([-2, -1, 1, 2])
        paint(plate, line, with_tails.moved(dx, dy), rng.uniform(150, 255))
        paint(plate, line, with_tails.moved(-dx, -dy), rng.uniform(40, 200))
    if rng.random() < 0.15:  # worn paint
        wear = _noise(rng, (rng.randint(8, 50), rng.randint(2, 10)), line.shape[::-1])
        line = cv2.min(line, cv2.addWeighted(wear, 1.5, wear, 0, rng.uniform(30, 110)))
    paint(plate, line, with_tails, shade)
    return Row(bare(text), box)


def paint_badge(picture: Image, box: Box, font: Glyphs, rng: Random) -> None:
    """A maker's or model's name, straight on the bodywork."""
    layout = rng.choice(["AAAA", "AAAAA", "AAAAAA", "AAAAAAA", "A 999", "999A", "AA 999", "AAA 99", "A9 AAA"])
    line, light = _line(_fill(layout, rng), font, rng)[0], float(picture[box.slices(*picture.shape[::-1])].mean())
    paint(picture, line, box.moved(rng.uniform(-2, 2), 2), light * rng.uniform(0.2, 1))
    paint(picture, line, box, rng.uniform(0, 60) if light > 170 else rng.uniform(min(light + 60, 250), 255))


def render_plate(font: Glyphs, fonts: Sequence[Glyphs], artwork: Image, rng: Random) -> tuple[Image, list[Row]]:
    """A flat plate in `font`, with small print in `fonts`. `artwork` is any picture, used as a faint design."""
    style = rng.choices(["long", "medium", "short", "two-row"], [37, 15, 40, 8])[0]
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
    left, right = rng.uniform(0.03, 0.08), rng.uniform(0.03, 0.08)
    if style == "two-row":
        rows = []
        for layout, top in zip(rng.choice(_TWO_ROW), (rng.uniform(0.07, 0.14), rng.uniform(0.53, 0.57)), strict=True):
            width = min(0.88, len(layout) * rng.uniform(0.14, 0.21))
            place = part(0.5 - width / 2, top, width, rng.uniform(0.3, 0.38))
            rows.append(_characters(plate, _fill(layout, rng), place, font, ink, rng))
        return plate, rows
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
            room = rng.uniform(0.1, 0.26)
            _emblem(plate, part(0.03, top, room, tall).grown(rng.uniform(0.7, 1), rng.uniform(0.5, 1.2)), rng)
            left += room
    width = min(1 - left - right, len(text) * rng.uniform(0.125, 0.19))
    row = _characters(plate, text, part(left + (1 - left - right - width) / 2, top, width, tall), font, ink, rng)
    if rng.random() < 0.4:  # bolts
        y, shade = rng.choice([0.1 * height, row.box.y, row.box.cy, row.box.y + row.box.h]), rng.uniform(0, 255)
        for x in (rng.uniform(0.1, 0.35), rng.uniform(0.65, 0.9)):
            cv2.circle(plate, (round(x * _WIDTH), round(y)), rng.randint(2, 3), (shade,), -1)
    if rng.random() < 0.25:  # dirt
        dirt, strength = _noise(rng, (rng.randint(4, 60), rng.randint(3, 25)), (_WIDTH, height)), rng.uniform(0.05, 0.3)
        plate = cv2.addWeighted(plate, 1 - strength, dirt, strength, 0)
    return plate, [row]
