"""Each track's best moment, and the pictures cut from it."""

from dataclasses import dataclass

import cv2

from ..core import Box, Frame, FrameResult, Image, Plate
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

    def __init__(self, kinds: tuple[str, ...], forget_after_s: float) -> None:
        self._kinds, self._forget_after_s = kinds, forget_after_s
        self._best: dict[int, tuple[float, Frame, Plate]] = {}
        self._seen_s: dict[int, float] = {}
        self._portraits: dict[int, Portrait] = {}

    def write(self, result: FrameResult) -> None:
        frame = result.frame
        for plate in result.plates:
            self._seen_s[plate.track_id] = frame.time_s
            best = self._best.get(plate.track_id)
            if plate.state == "detected" or not best:
                quality = legibility(frame.luma, plate.box) * plate.confidence
                if not best or quality > best[0]:
                    self._best[plate.track_id] = quality, frame, plate
        for track_id in [i for i, seen_s in self._seen_s.items() if frame.time_s - seen_s > self._forget_after_s]:
            self._close(track_id)

    def finish(self) -> dict[int, Portrait]:
        for track_id in list(self._best):
            self._close(track_id)
        return self._portraits

    def _close(self, track_id: int) -> None:
        quality, frame, plate = self._best.pop(track_id)
        del self._seen_s[track_id]
        if track_id not in self._portraits or quality > self._portraits[track_id].quality:
            picture = frame.bgr() if self._kinds else frame.luma
            pictures = {kind: _cut(picture, kind, frame, plate.box) for kind in self._kinds}
            self._portraits[track_id] = Portrait(frame.index, frame.time_s, plate.box, frame.size, quality, pictures)
