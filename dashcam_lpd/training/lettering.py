"""Rendered text for detector training: plates to find, and overlays, signs and badges to ignore."""

import math
import string
from random import Random

import cv2
import numpy as np

from ..core import Box, Image

_FONTS = [cv2.FontFace("sans"), cv2.FontFace("italic")]
SOLID = np.full((1, 1), 255, np.uint8)
_WORDS = "REC GPS HDR MIC FHD FRONT REAR DASHCAM 1080P 4K TAXI STOP EXIT BUS SALE HOTEL OPEN Parking Drive Road".split()  # noqa: SIM905


def _characters(rng: Random, alphabet: str, low: int, high: int) -> str:
    return "".join(rng.choices(alphabet, k=rng.randint(low, high)))


def _ink(text: str, rng: Random, weight: int, italic: bool = False) -> Image:
    """White text on black, cut tight."""
    canvas: Image = np.zeros((48, 28 * len(text) + 16), np.uint8)
    if not italic and rng.random() < 0.2:  # the look of a camera's bitmap font: equal cells, hard pixels
        for place, character in enumerate(text):
            cv2.putText(canvas, character, (2 + 11 * place, 20), (255,), _FONTS[0], 16, weight)
        canvas = cv2.resize((canvas > 110).astype(np.uint8) * 255, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    else:
        cv2.putText(canvas, text, (4, 36), (255,), _FONTS[italic], 30, weight)
    x, y, w, h = cv2.boundingRect(canvas)
    return canvas[y : y + h, x : x + w] if w else canvas


def paint(picture: Image, ink: Image, box: Box, shade: float) -> None:
    """Stretch `ink` over the box, which may lie partly outside the picture."""
    x, y, w, h = round(box.x), round(box.y), max(1, round(box.w)), max(1, round(box.h))
    area = picture[Box(x, y, w, h).slices(picture.shape[1], picture.shape[0])]
    if area.size:
        cover = cv2.resize(ink, (w, h), interpolation=cv2.INTER_AREA)[max(0, -y) :, max(0, -x) :]
        area[:] = area + (shade - area.astype(np.float32)) * (cover[: area.shape[0], : area.shape[1]] / 255)


def invent_plate(aspect: float, rng: Random) -> Image:
    """A plate in some country's style, seen from the front."""
    picture: Image = np.zeros((round(96 / math.sqrt(aspect)), round(96 * math.sqrt(aspect))), np.uint8)
    box = Box(0, 0, *picture.shape[::-1])
    paper, ink = rng.uniform(140, 255), rng.uniform(0, 90)
    if rng.random() < 0.25:
        paper, ink = ink, paper
    paint(picture, SOLID, box, ink if rng.random() < 0.5 else paper)
    paint(picture, SOLID, box.grown(0.96, 0.9), paper)
    if aspect > 3 and rng.random() < 0.5:  # the band that names the country
        paint(picture, SOLID, Box(0, 0, box.w * 0.08, box.h), rng.uniform(40, 120))
    weight = rng.randint(400, 800)
    if aspect < 1.5 or (aspect < 2.2 and rng.random() < 0.4):
        top = rng.uniform(0.18, 0.36)
        rows = [(3, 5, 0.1, top, rng.uniform(0.5, 0.8)), (4, 5, 0.18 + top, 0.72 - top, 0.84)]
    else:
        height = rng.uniform(0.6, 0.75) if aspect > 3 else rng.uniform(0.42, 0.62)
        rows = [(5, 8, rng.uniform(0.45, 0.65) * (1 - height), height, rng.uniform(0.78, 0.9))]
    for low, high, top, height, width in rows:
        text = _characters(rng, string.ascii_uppercase + string.digits * 3, low, high)
        cut = rng.randint(2, low - 1)
        line = _ink(text[:cut] + rng.choice(["", " ", "-"]) + text[cut:], rng, weight)
        paint(picture, line, Box(box.cx - box.w * width / 2, box.y + top * box.h, box.w * width, height * box.h), ink)
    return picture


def invent_sign(rng: Random) -> Image:
    """A board with words, a distance or an arrow on it, as stands by a road or hangs over a shop."""
    lines = [_ink(_sign_text(rng), rng, rng.randint(400, 900)) for _ in range(rng.choice([1, 1, 1, 2, 2, 3]))]
    margin = rng.randint(4, 18)
    width, step = max(line.shape[1] for line in lines) + 2 * margin, 26 + margin
    picture: Image = np.zeros((step * len(lines) + margin, width), np.uint8)
    paper, ink = rng.sample([rng.uniform(150, 255), rng.uniform(0, 110)], 2)
    picture[:] = paper
    if rng.random() < 0.6:
        cv2.rectangle(picture, (2, 2), (width - 3, picture.shape[0] - 3), (ink,), rng.randint(1, 3))
    for row, line in enumerate(lines):
        paint(picture, line, Box((width - line.shape[1]) / 2, margin + row * step, line.shape[1], 26), ink)
    return picture


def _sign_text(rng: Random) -> str:
    syllables = (rng.choice("bcdfghklmnprstvw") + rng.choice("aeiou") for _ in range(rng.randint(2, 4)))
    word = rng.choice(["".join(syllables), rng.choice(_WORDS)])
    distance = f"{rng.randint(1, 90) * 10}{rng.choice([' m', 'm', ' km', ' yds', ''])}"
    arrow = rng.choice(["<<<", ">>>>", "←", "→"])
    return rng.choice([word.title(), word.title(), word.upper(), distance, f"{word.title()} {arrow}", arrow])


def add_badge(picture: Image, box: Box, rng: Random) -> None:
    """A maker's or model's name, straight on the bodywork."""
    text = rng.choice([_characters(rng, string.ascii_uppercase, 3, 7), _sign_text(rng), f"{rng.randint(100, 900)}d"])
    shade = rng.uniform(170, 255) if rng.random() < 0.7 else rng.uniform(0, 60)
    paint(picture, _ink(text, rng, rng.randint(400, 900), italic=rng.random() < 0.3), box, shade)


def _overlay_text(rng: Random) -> str:
    def digits(count: int) -> str:
        return _characters(rng, string.digits, count, count)

    mark = rng.choice("/-.")
    fields = [
        f"20{digits(2)}{mark}{digits(2)}{mark}{digits(2)}",
        f"{digits(2)}:{digits(2)}:{digits(2)}",
        f"{rng.randint(0, 140):0{rng.choice([1, 3])}}{rng.choice(['KM/H', ' km/h', 'MPH', ' mph'])}",
        f"{rng.choice('NSEW')}{digits(2)}.{digits(4)}",
        rng.choice(_WORDS),
        _characters(rng, string.ascii_uppercase, 4, 8) + rng.choice(["", f" {digits(3)}"]),
        _characters(rng, string.ascii_letters, 4, 9),
    ]
    return "  ".join(rng.sample(fields, rng.choice([1, 1, 2, 3])))


def add_overlay(picture: Image, cx: float, cy: float, height: float, rng: Random, avoid: list[Box]) -> None:
    """Burn in a date, speed or logo that passes through a point, unless it would touch a plate."""
    ink = _ink(_overlay_text(rng), rng, rng.randint(300, 800), italic=rng.random() < 0.1)
    width = ink.shape[1] / ink.shape[0] * height * rng.uniform(0.7, 1.2)
    box = Box.around(cx + rng.uniform(-0.5, 0.5) * max(0, width - 4 * height), cy, width, height)
    backing = Box.around(box.cx, box.cy, box.w + height * rng.uniform(0.1, 1), height * rng.uniform(1.1, 1.8))
    if any(backing.overlap(plate.grown(1.2, 1.5)) for plate in avoid):
        return
    shade = rng.uniform(170, 255) if rng.random() < 0.8 else rng.uniform(0, 60)
    style = rng.random()
    if style < 0.3:
        paint(picture, np.full((1, 1), rng.randint(120, 255), np.uint8), backing, 255 - shade)
    elif style < 0.6:
        for dx, dy in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
            paint(picture, ink, box.moved(dx, dy), 255 - shade)
    paint(picture, ink, box, shade)
