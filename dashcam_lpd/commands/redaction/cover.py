"""Covering a part of a picture so that no text or face can be recovered from it."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core import Box, Image
from ...video.canvas import Canvas
from .shapes import Shape

STYLES = ("blur", "mosaic", "fill")

# Blur and mosaic keep only this many averages, whatever the size: each spans several characters, or half a face.
_CELLS = (3, 2)
_LEVEL_STEP = 4
_FILL = (24, 24, 24)
_STEPS_IN_RIM = 4


def cover(canvas: Canvas, shape: Shape, style: str) -> None:
    box = shape.bounds(shape.fade)
    areas = canvas.areas(box)
    if not areas[0].size:
        return
    opacity = _opacity(shape, *box.slices(*canvas.size))
    for area, shade in zip(areas, canvas.shades(_FILL), strict=True):
        if area.size:
            paint = np.full_like(area, shade) if style == "fill" else _averages(area, style)
            share = cv2.resize(opacity, area.shape[1::-1])
            area[:] = cv2.blendLinear(paint, area, share, 1 - share)


def _averages(area: Image, style: str) -> Image:
    grid = _CELLS if area.shape[1] >= area.shape[0] else _CELLS[::-1]
    # Rounded, so that the averages of many frames do not add up to a finer picture.
    cells = cv2.resize(area, grid, interpolation=cv2.INTER_AREA) // _LEVEL_STEP * _LEVEL_STEP + _LEVEL_STEP // 2
    spread = cv2.INTER_LINEAR if style == "blur" else cv2.INTER_NEAREST
    return cv2.resize(cells, area.shape[1::-1], interpolation=spread)


def _opacity(shape: Shape, rows: slice, columns: slice) -> NDArray[np.float32]:
    """On a coarse grid over these pixels. It is 1 for a step beyond the shape, so that it still is when enlarged."""
    step = shape.fade / _STEPS_IN_RIM
    x, y = _grid(columns, step) - shape.cx, _grid(rows, step)[:, None] - shape.cy
    cos, sin = math.cos(shape.angle), math.sin(shape.angle)
    along, across, a, b = np.abs(x * cos + y * sin), np.abs(y * cos - x * sin), shape.length / 2, shape.height / 2
    if shape.is_oval:
        beyond = np.hypot(along, across) * (1 - 1 / (np.hypot(along / a, across / b) + 1e-9))
    else:
        beyond = np.hypot(np.maximum(along - a, 0), np.maximum(across - b, 0))
    share = np.clip((shape.fade - beyond) / (shape.fade - 1.5 * step), 0, 1)
    return np.asarray(share * share * (3 - 2 * share), np.float32)


def _grid(pixels: slice, step: float) -> NDArray[np.float64]:
    span = pixels.stop - pixels.start
    count = min(span, math.ceil(span / step))
    return np.asarray(pixels.start + (np.arange(count) + 0.5) * span / count)


def mask(canvas: Canvas, box: Box) -> None:
    """A fixed region is always filled: it may be far wider than the text in it is tall."""
    canvas.fill(box, _FILL)
