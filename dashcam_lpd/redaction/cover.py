"""Covering a part of a picture so that no text can be recovered from it."""

import cv2
import numpy as np

from ..core import Box
from ..video.canvas import Canvas

STYLES = ("blur", "mosaic", "fill")

# Blur and mosaic keep only this many averages, whatever the plate's size: each spans several characters.
_CELLS = (3, 2)
_LEVEL_STEP = 4
_FILL = (24, 24, 24)


def padded(box: Box, before: Box | None = None, after: Box | None = None) -> Box:
    """The box with a margin for the detector's error, and stretched over its smear towards the neighbouring frames."""
    smear = [box, *(box.towards(other, 0.5) for other in (before, after) if other)]
    lefts, tops, rights, bottoms = zip(*(part.corners for part in smear), strict=True)
    across, down = 0.15 * box.w + 2, 0.2 * box.h + 0.06 * box.w + 2
    left, top = min(lefts) - across, min(tops) - down
    return Box(left, top, max(rights) + across - left, max(bottoms) + down - top)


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
