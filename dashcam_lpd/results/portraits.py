"""Each track's best moment, and the pictures cut from it."""

from dataclasses import dataclass

import cv2

from ..core import Box, Frame, Image, Plate
from ..loop.events import Update
from ..reading.reader import legibility

_SCENE_WIDTH = 1280


@dataclass(frozen=True)
class Portrait:
    frame: int
    time_s: float
    box: Box
    frame_size: tuple[int, int]
    quality: float
    pictures: dict[str, bytes]
    """JPEGs, of those asked for: the `plate` and its `vehicle` at full resolution, and the whole `scene`."""


def _cut(picture: Image, kind: str, frame: Frame, box: Box) -> bytes:
    if kind == "scene":
        width = min(_SCENE_WIDTH, frame.square_luma.shape[1])
        height = round(width * frame.size[1] / frame.square_luma.shape[1])
        part = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    else:
        # A car is about four plates wide, and most of it is above the plate.
        vehicle = Box.around(box.cx, box.cy - 0.7 * box.w, 6 * box.w, 4.5 * box.w)
        part = picture[(box.grown(1.2, 1.4) if kind == "plate" else vehicle).slices(*frame.size)]
    return cv2.imencode(".jpg", part, [cv2.IMWRITE_JPEG_QUALITY, 95 if kind == "plate" else 82])[1].tobytes()


class PortraitPicker:
    """Keeps one frame for each track in view, and converts it to colour only when the track is over."""

    def __init__(self, kinds: tuple[str, ...]) -> None:
        self._kinds = kinds
        self._best: dict[int, tuple[float, Frame, Plate]] = {}
        self.portraits: dict[int, Portrait] = {}
        """Of the tracks that have ended."""

    def see(self, update: Update) -> None:
        for result in update.results:
            for plate in result.plates:
                self._consider(result.frame, plate)
        for event in update.ended:
            self._take(event.plate.track_id)

    def _consider(self, frame: Frame, plate: Plate) -> None:
        best = self._best.get(plate.track_id)
        if plate.state == "detected" or not best:
            quality = legibility(frame.luma, plate.box) * plate.confidence
            if not best or quality > best[0]:
                self._best[plate.track_id] = quality, frame, plate

    def _take(self, track_id: int) -> None:
        quality, frame, plate = self._best.pop(track_id)
        if track_id not in self.portraits or quality > self.portraits[track_id].quality:
            picture = frame.bgr() if self._kinds else frame.luma
            pictures = {kind: _cut(picture, kind, frame, plate.box) for kind in self._kinds}
            self.portraits[track_id] = Portrait(frame.index, frame.time_s, plate.box, frame.size, quality, pictures)
