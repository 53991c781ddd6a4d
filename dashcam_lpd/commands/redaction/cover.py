"""Covering a part of a picture so that no text can be recovered from it."""

import cv2
import numpy as np

from ...core import Box
from ...video.canvas import Canvas

STYLES = ("blur", "mosaic", "fill")

# Blur and mosaic keep only this many averages, whatever the plate's size: each spans several characters.
_CELLS = (3, 2)
_LEVEL_STEP = 4
_FILL = (24, 24, 24)


def cover(canvas: Canvas, box: Box, style: str) -> None:
    if style == "fill":
        canvas.fill(box, _FILL)
        return
    for area in canvas.areas(box):
        if area.size:
            # Rounded, so that the averages of many frames do not add up to a finer picture.
            cells = cv2.resize(area, _CELLS, interpolation=cv2.INTER_AREA) // _LEVEL_STEP * np.uint8(_LEVEL_STEP)
            spread = cv2.INTER_LINEAR if style == "blur" else cv2.INTER_NEAREST
            area[:] = cv2.resize(cells, area.shape[1::-1], interpolation=spread)


def mask(canvas: Canvas, box: Box) -> None:
    """A fixed region is always filled: it may be far wider than the text in it is tall."""
    canvas.fill(box, _FILL)
