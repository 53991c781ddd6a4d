"""Scanning a very big picture in parts, as a detector's memory grows with the pixels that it is given."""

from collections.abc import Iterator
from itertools import product

import cv2

from ..core import Box, Detection, Frame, Image
from ..detection.merging import keep_best
from ..detection.targets import Target
from ..video.frames import frame_from_array

MAX_WHOLE_PIXELS = 17_000_000  # so that a phone's usual photo is scanned whole

_TILE = 2400
_OVERLAP = 240  # on each side; a plate up to twice this that has its centre in a tile lies wholly in that scan
_SHRINK = 3  # of the overview, which finds the plates that may not


def scan_in_tiles(picture: Image, target: Target) -> list[Detection]:
    """Best first. A picture of an ordinary size is one tile."""
    height, width = picture.shape[:2]
    if width * height <= MAX_WHOLE_PIXELS:
        return target.study(_frame(picture))
    return keep_best([*_small_hits(picture, target), *_large_hits(picture, target)])


def _small_hits(picture: Image, target: Target) -> Iterator[Detection]:
    height, width = picture.shape[:2]
    for top, left in product(range(0, height, _TILE), range(0, width, _TILE)):
        rows, columns = Box(left - _OVERLAP, top - _OVERLAP, *(_TILE + 2 * _OVERLAP,) * 2).slices(width, height)
        for found in target.study(_frame(picture[rows, columns])):
            hit = placed(found, 1, columns.start, rows.start)
            centre = hit.box.clipped(width, height)
            if left <= centre.cx < left + _TILE and top <= centre.cy < top + _TILE and hit.box.size <= 2 * _OVERLAP:
                yield hit


def _large_hits(picture: Image, target: Target) -> Iterator[Detection]:
    overview = cv2.resize(picture, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA)
    hits = (placed(found, _SHRINK, 0, 0) for found in target.study(_frame(overview)))
    return (hit for hit in hits if hit.box.size >= _OVERLAP)


def _frame(picture: Image) -> Frame:
    return frame_from_array(picture, 0, 0.0)


def placed(hit: Detection, scale: float, dx: float, dy: float) -> Detection:
    a, b, c, d = ((x * scale + dx, y * scale + dy) for x, y in hit.corners)
    return Detection(hit.box.scaled(scale, scale).moved(dx, dy), hit.confidence, (a, b, c, d))
