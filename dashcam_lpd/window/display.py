"""What the window shows."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..core import Box, FrameResult, Image
from ..results.overlay import draw_label, draw_outline, draw_plate, text_size, track_colour
from ..video.canvas import Canvas
from ..vision.preprocess import preprocess, resample

HELP = (
    "Q or Esc: quit",
    "Space: pause",
    "N: step one frame",
    "S: save a snapshot",
    "C: show candidates",
    "P: show the preprocessed picture",
    "H: this help",
)
MATCH = (90, 90, 255)

_TRAIL_S = 0.8
_PANEL, _ALERT = (235, 235, 235), (90, 200, 255)


@dataclass
class Toggles:
    candidates: bool = False
    preprocessed: bool = False
    help: bool = False


class Display:
    def __init__(self, toggles: Toggles) -> None:
        self._toggles = toggles
        self._trails: list[tuple[float, dict[int, Box]]] = []

    def remember(self, result: FrameResult) -> None:
        """It makes a new list, as another thread may be drawing the old."""
        now_s = result.frame.time_s
        recent = [moment for moment in self._trails if 0 <= now_s - moment[0] <= _TRAIL_S]
        self._trails = [*recent, (now_s, {plate.track_id: plate.box for plate in result.plates})]

    def draw_blank(self, room: tuple[int, int], status: str, notice: str) -> Image:
        picture = np.full((room[1], room[0], 3), 40, np.uint8)
        self._draw_words(Canvas([picture]), status, notice, {})
        return picture

    def draw(
        self, result: FrameResult, room: tuple[int, int], status: str, notice: str, matches: dict[str, str]
    ) -> Image:
        """Drawn at the window's size, so that lettering is equally sharp whatever the video's size.

        `matches` has a label for each text that is on the watch list.
        """
        frame, toggles = result.frame, self._toggles
        full = (
            cv2.cvtColor(preprocess(frame.luma).equalised, cv2.COLOR_GRAY2BGR) if toggles.preprocessed else frame.bgr()
        )
        down = min(room[0] / (frame.size[0] * frame.pixel_aspect), room[1] / frame.size[1])
        across = down * frame.pixel_aspect
        picture = cv2.resize(full, (max(1, round(frame.size[0] * across)), max(1, round(frame.size[1] * down))))
        canvas = Canvas([picture])
        for box, confidence in result.candidates if toggles.candidates else ():
            outline = draw_outline(canvas, box.scaled(across, down), _PANEL)
            draw_label(canvas, f"? {confidence:.0%}", outline.x, outline.y - 2, _PANEL)
        for plate in result.plates:
            boxes = [boxes[plate.track_id] for _, boxes in self._trails if plate.track_id in boxes]
            trail = np.array([(box.cx * across, (box.y + box.h) * down + 3) for box in boxes], np.int32)
            cv2.polylines(picture, [trail], False, track_colour(plate.track_id), 2, cv2.LINE_AA)
            box = plate.box.scaled(across, down)
            if plate.text in matches:
                draw_outline(canvas, draw_outline(canvas, draw_outline(canvas, box, MATCH), MATCH), MATCH)
            draw_plate(canvas, plate, box, confidence=True)
        _draw_crops(canvas, full, result)
        self._draw_words(canvas, status, notice, matches)
        return picture

    def _draw_words(self, canvas: Canvas, status: str, notice: str, matches: dict[str, str]) -> None:
        line = round(text_size(canvas) * 1.35)
        draw_label(canvas, status, 0, canvas.size[1], _PANEL)
        if notice:
            draw_label(canvas, notice, 0, canvas.size[1] - line - 4, _ALERT)
        for number, text in enumerate(HELP if self._toggles.help else ()):
            draw_label(canvas, text, line, canvas.size[1] / 3 + number * line, _PANEL)
        for number, label in enumerate(matches.values(), 1):
            bottom = canvas.size[1] - number * (2 * line + 4)
            draw_label(canvas, f"MATCH {label:.80}", 0, bottom, MATCH, round(1.5 * text_size(canvas)))


def _draw_crops(canvas: Canvas, full: Image, result: FrameResult) -> None:
    """A magnified crop of each plate along the top, smaller if there are many."""
    across = int(np.clip(len(result.plates), 7, 16))
    width = canvas.size[0] // across - 8
    height, line = width // 2, round(text_size(canvas) * 1.35)
    for number, plate in enumerate(result.plates if height >= 8 else ()):
        slot = Box(6 + number % across * (width + 8), 6 + number // across * (height + line + 8), width, height)
        [area] = canvas.areas(slot)
        if area.shape[:2] == (height, width):
            span = max(1.25 * plate.box.w, 2.4 * plate.box.h / result.frame.pixel_aspect)
            region = Box.around(plate.box.cx, plate.box.cy, span, span / 2 * result.frame.pixel_aspect)
            area[:] = resample(full, region, (width, height))
            outline = draw_outline(canvas, slot, track_colour(plate.track_id))
            label = f"#{plate.track_id} {plate.text}".strip()
            draw_label(canvas, label, outline.x, outline.y + outline.h + line, track_colour(plate.track_id))
