"""Covering burnt-in text. None of its own pixels are used, so nothing of it can be recovered."""

import cv2
import numpy as np

from ...core import Box, Image
from ...video.canvas import Canvas
from .cover import mask

_BORDER = 0.012  # of the picture's height: the rows that lend their colour
_CELLS = 24  # across the picture


def frost(canvas: Canvas, box: Box, style: str) -> None:
    """The colours just above and below are drawn across it, so that it looks like frosted glass."""
    if style == "fill" or box.h > canvas.size[1] / 2:
        mask(canvas, box)
        return
    for plane, scale in zip(canvas.planes, (1, 0.5, 0.5), strict=False):
        rows, columns = box.scaled(scale, scale).slices(plane.shape[1], plane.shape[0])
        area, depth = plane[rows, columns], max(round(_BORDER * len(plane)), 1)
        sides = plane[max(rows.start - depth, 0) : rows.start, columns], plane[rows.stop : rows.stop + depth, columns]
        cells = max(round(_CELLS * box.w / canvas.size[0]), 2)
        colours = [_smeared(side, cells) for side in sides if side.size]
        if area.size:
            area[:] = cv2.resize(np.vstack(colours), area.shape[1::-1]) if colours else 128


def _smeared(rows: Image, cells: int) -> Image:
    means = cv2.resize(cv2.reduce(rows, 0, cv2.REDUCE_AVG), (cells, 1), interpolation=cv2.INTER_AREA)
    return cv2.resize(means, (rows.shape[1], 1), interpolation=cv2.INTER_CUBIC)
