"""Finding the text that a camera burns into the top or bottom of its picture.

Railings, vents and shop signs also make level rows of marks. What tells an overlay from them is a date, time or
position: a line on which the plate reader finds many digits. That needs no motion, so it serves for a parked car.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from ...core import Box, Image
from ...reading.lines import read_line
from ...vision.text_lines import Word, find_words

SAMPLES = 10
"""How many of a clip's frames are worth giving."""

_EDGE, _MARGIN, _TALLEST = 0.2, 0.1, 0.09  # of the picture's height
_SHORT_SIDE = 1080  # a larger picture is shrunk
_BLACK = 32
_MOST_WORDS = 12  # of one shade, at one edge
_DATE_DIGITS, _DATE_LENGTH = 8, 8  # a plate may have as many digits, but in fewer times their height
_STAMP_DIGITS = 12
_LEAST_CHARACTERS, _PLAIN_CONTRAST = 5, 80
_MOVING = 0.6  # how much of the frames' detail is left in their mean
_SINGLES = 3  # frames that are searched alone too, for text that is not always there


@dataclass(frozen=True)
class Overlay:
    """Its boxes are in shares of the picture."""

    areas: tuple[Box, ...] = ()
    """What is to be covered. A dated line's runs from side to side, as its fields come, go and change in length."""
    words: tuple[Box, ...] = ()
    """Those on a line with more digits than any plate has."""

    def __add__(self, other: "Overlay") -> "Overlay":
        return Overlay(tuple(_merged(self.areas + other.areas)), self.words + other.words)


class _Text(NamedTuple):
    word: Word
    text: str

    @property
    def digits(self) -> int:
        return sum(map(str.isdigit, self.text))


def find_overlay(pictures: Iterable[Image]) -> Overlay:
    """From a BGR photo, or from frames spread over a clip. Their mean keeps fixed text, and loses what goes by."""
    frames: list[Image] = []
    for picture in pictures:
        shrink = min(_SHORT_SIDE / min(picture.shape[:2]), 1)
        size = frames[0].shape[1::-1] if frames else [round(side * shrink) for side in picture.shape[1::-1]]
        frames.append(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
    if not frames:
        return Overlay()
    mean = cv2.convertScaleAbs(sum(frames[1:], frames[0].astype(np.uint16)), alpha=1 / len(frames))
    content, singles = _within_bars(mean), frames[:: math.ceil(len(frames) / _SINGLES)] if frames[1:] else []
    found = [_texts(view, content) for view in (mean, *singles)]
    return _overlay(found, _detail(mean) < _MOVING * np.mean(list(map(_detail, frames))), content, mean.shape[1::-1])


def _detail(picture: Image) -> float:
    small = cv2.resize(cv2.resize(picture, (640, 360)), (160, 90), interpolation=cv2.INTER_AREA)
    return float(cv2.norm(small[:, 1:], small[:, :-1], cv2.NORM_L1))


def _within_bars(picture: Image) -> Box:
    """Night may pass for a bar above or below, which does no harm. At the sides, one must end in a straight edge."""
    is_lit, width = cv2.inRange(picture, (0, 0, 0), (_BLACK,) * 3) == 0, picture.shape[1]
    x, y, w, h = cv2.boundingRect(is_lit.view(np.uint8))
    bar = min(x, width - x - w)
    bar *= bool(h and is_lit[y : y + h, min(bar + 4, width - 1)].mean() > 0.5)
    return Box(bar, y, width - 2 * bar, h)


def _shades(picture: Image) -> list[Image]:
    """Ways for ink to be light. Red on grey is so in one colour, green on white is dark in one, and both are vivid."""
    colours = cv2.split(picture)
    most, least = reduce(cv2.max, colours), reduce(cv2.min, colours)
    return [most, cv2.bitwise_not(least), most - least]


def _texts(picture: Image, content: Box) -> list[_Text]:
    """Where two words overlap, as a character and its outline do, the one that reads better."""
    first, depth = max(int(content.y) - 4, 0), math.ceil(_EDGE * len(picture))
    texts: list[_Text] = []
    for top in {first, max(int(content.y + content.h) - depth, first)}:
        for shades in _shades(picture[top : top + depth + 4]):
            for word in find_words(shades, round(_TALLEST * len(picture)))[:_MOST_WORDS]:
                texts.append(_Text(word._replace(box=word.box.moved(0, top)), read_line(shades, word.box)))
    kept: list[_Text] = []
    for text in sorted(texts, key=lambda text: (-text.digits, -len(text.text))):
        if all(text.word.box.overlap(other.word.box) < 0.6 * text.word.box.area for other in kept):
            kept.append(text)
    return kept


def _dated_lines(texts: Sequence[_Text]) -> Iterator[list[_Text]]:
    for word in (text.word for text in texts if text.digits >= _DATE_DIGITS / 2):
        line = [
            own for own in texts if abs(own.word.box.cy - word.box.cy) < 0.3 * word.box.h and _alike(own.word, word)
        ]
        digits, length = sum(own.digits for own in line), sum(own.word.box.w for own in line if own.text)
        if digits >= (_DATE_DIGITS if length >= _DATE_LENGTH * word.box.h else _STAMP_DIGITS):
            yield line


def _alike(word: Word, other: Word) -> bool:
    return 0.7 < word.box.h / other.box.h < 1.4


def _overlay(found: Sequence[Sequence[_Text]], is_moving: bool, content: Box, size: Sequence[int]) -> Overlay:
    """The mean's texts are first. One with no date counts if it is like a date's, or stays as all else moves."""

    def strip(word: Word) -> Box:
        return _padded(word.box._replace(x=content.x, w=content.w), 0)

    lines = [line for texts in found for line in _dated_lines(texts)]
    dated = [own.word for line in lines for own in line]
    stamped = [own.word for line in lines if sum(own.digits for own in line) >= _STAMP_DIGITS for own in line]
    areas = list(map(strip, dated))
    for word, text in found[0]:
        box, peers = word.box, [peer for peer in dated if _alike(word, peer) and word.contrast > 0.6 * peer.contrast]
        is_at_edge = abs(box.cy - content.cy) > content.h / 2 - _MARGIN * size[1]
        is_legible = len(text) >= _LEAST_CHARACTERS and word.contrast >= _PLAIN_CONTRAST
        if text and any(abs(box.cy - peer.box.cy) < 2.5 * peer.box.h for peer in peers):
            areas.append(strip(word))
        elif (text and peers and is_at_edge) or (is_legible and is_moving):
            areas.append(_padded(box, 3))
    shares = 1 / size[0], 1 / size[1]
    return Overlay(
        tuple(_to_edge(area, size[1]).clipped(*size).scaled(*shares) for area in _merged(areas)),
        tuple(_padded(word.box, 1).scaled(*shares) for word in stamped),
    )


def _padded(box: Box, sideways: float) -> Box:
    """For descenders and outlines; and by so many heights, for characters that were not found."""
    return Box.around(box.cx, box.cy, box.w + 2 * sideways * box.h, 1.8 * box.h + 4)


def _to_edge(area: Box, height: int) -> Box:
    """A sliver of picture beyond it would look untidy."""
    edge = height * (area.cy > height / 2)
    return area.hull(area._replace(y=edge, h=0)) if abs(area.cy - edge) < area.h else area


def _merged(boxes: Sequence[Box]) -> list[Box]:
    merged: list[Box] = []
    for box in boxes:
        whole = box
        while touching := [other for other in merged if other.grown(1, 1.6).overlap(whole)]:
            whole, merged = reduce(Box.hull, touching, whole), [other for other in merged if other not in touching]
        merged.append(whole)
    return merged
