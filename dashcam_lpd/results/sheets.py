"""Contact sheets: captioned tiles in a grid."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..core import Box, Image
from ..vision.preprocess import resample

TILE = (200, 120)
_CAPTION = 36
_FONT = cv2.FontFace("sans")


def close_up(picture: Image, box: Box, colour: tuple[int, int, int]) -> Image:
    """The box, outlined, with some of its surroundings."""
    span = max(2.2 * box.w, 1.4 * box.h * TILE[0] / TILE[1])
    region = Box.around(box.cx, box.cy, span, span * TILE[1] / TILE[0])
    tile = resample(picture, region, TILE)
    outline = box.moved(-region.x, -region.y).scaled(TILE[0] / span, TILE[0] / span)
    return cv2.rectangle(tile, [round(value) for value in outline], colour, 1)


def contact_sheet(tiles: Sequence[tuple[Image, str, str]], empty: str, columns: int = 8) -> Image:
    """Tiles of size `TILE`, each over two lines of text."""
    width, height = TILE[0] + 4, TILE[1] + _CAPTION + 4
    sheet = np.full(
        (max(1, -(-len(tiles) // columns)) * height, min(max(len(tiles), 2), columns) * width, 3), 28, np.uint8
    )
    for number, (tile, *lines) in enumerate(tiles):
        x, y = number % columns * width + 2, number // columns * height + 2
        sheet[y : y + TILE[1], x : x + TILE[0]] = tile
        for row, line in enumerate(lines):
            text = line.encode(errors="replace").decode()[-28:]
            cv2.putText(sheet, text, (x + 2, y + TILE[1] + 15 + 16 * row), (240, 240, 240), _FONT, 13)
    if not tiles:
        cv2.putText(sheet, empty, (12, height // 2), (240, 240, 240), _FONT, 18)
    return sheet
