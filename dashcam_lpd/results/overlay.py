"""Drawing boxes, ids and text on a frame."""

import colorsys
from functools import lru_cache

import cv2
import numpy as np

from ..core import Box, FrameResult, Image, Plate
from ..video.canvas import Canvas, Colour
from ..video.writer import VideoWriter

_FONT = cv2.FontFace("sans")


def track_colour(track_id: int) -> Colour:
    """Bright enough for black text. Steps of the golden ratio keep neighbouring ids far apart."""
    red, green, blue = colorsys.hsv_to_rgb((track_id * 0.618034 + 0.75) % 1, 0.62, 1.0)
    return round(blue * 255), round(green * 255), round(red * 255)


def text_size(canvas: Canvas) -> int:
    return max(13, round(min(canvas.size) / 42))


@lru_cache(maxsize=512)
def _lettering(text: str, size: int) -> Image:
    """Dark text on white, with a margin."""
    width = cv2.getTextSize((0, 0), text, (0, 0), _FONT, size, 600)[2]
    label = np.full((round(size * 1.35), width + size // 2), 255, np.uint8)
    cv2.putText(label, text, (size // 4, round(size * 1.02)), (25,), _FONT, size, 600)
    return label


def draw_label(canvas: Canvas, text: str, x: float, bottom: float, colour: Colour, size: int | None = None) -> Box:
    """A coloured tag, moved as far as is needed to keep it in the picture."""
    lettering = _lettering(text, size or text_size(canvas))
    height, width = lettering.shape
    left, top = max(0, min(round(x), canvas.size[0] - width)), max(0, min(round(bottom), canvas.size[1]) - height)
    tag = Box(left, top, width, height)
    canvas.fill(tag, colour)
    area = canvas.areas(tag)[0]
    shown = lettering[: area.shape[0], : area.shape[1]]
    area[:] = cv2.multiply(area, shown if area.ndim == 2 else cv2.merge([shown] * 3), scale=1 / 255)
    return tag


def draw_outline(canvas: Canvas, box: Box, colour: Colour) -> Box:
    """A frame just outside the box, so that it hides none of the plate."""
    line = max(2, round(min(canvas.size) / 400))
    x, y, w, h = round(box.x) - line, round(box.y) - line, round(box.w) + 2 * line, round(box.h) + 2 * line
    for side in ((x, y, w, line), (x, y + h - line, w, line), (x, y, line, h), (x + w - line, y, line, h)):
        canvas.fill(Box(*side), colour)
    return Box(x, y, w, h)


def draw_plate(canvas: Canvas, plate: Plate, box: Box, confidence: bool = False) -> None:
    parts = [f"#{plate.track_id}", plate.text, f"{plate.confidence:.0%}" if confidence else ""]
    outline = draw_outline(canvas, box, track_colour(plate.track_id))
    draw_label(canvas, " ".join(filter(None, parts)), outline.x, outline.y - 2, track_colour(plate.track_id))


class AnnotatedVideo:
    def __init__(self, writer: VideoWriter) -> None:
        self._writer = writer

    def write(self, result: FrameResult) -> None:
        canvas = Canvas.of(result.frame)
        for plate in result.plates:
            draw_plate(canvas, plate, plate.box)
        self._writer.write(result.frame, canvas)
