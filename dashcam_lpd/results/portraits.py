"""Each track's best moment, and the pictures cut from it."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from heapq import heappush, heapreplace
from typing import NamedTuple

import cv2

from ..core import Box, Frame, Image, Plate
from ..loop.events import Update
from ..reading.outline import Outline
from ..reading.reader import legibility, shipped_reader
from ..reading.stacking import Patch, stacked
from .colours import body_colour

_SCENE_WIDTH = 1280
_JUDGED_EVERY_S = 0.25
_STACKED, _STACKED_FROM = 24, 0.6  # frames at most; and their least quality, as a share of the best's


@dataclass(frozen=True)
class Portrait:
    frame: int
    time_s: float
    box: Box
    frame_size: tuple[int, int]
    quality: float
    pictures: dict[str, bytes]
    """JPEGs, of those asked for: the `plate` and its `vehicle`, the whole `scene`, and the plate `stacked`."""
    colour: str = ""


def _cut(picture: Image, kind: str, frame: Frame, box: Box) -> bytes:
    if kind == "scene":
        width = min(_SCENE_WIDTH, frame.square_luma.shape[1])
        height = round(width * frame.size[1] / frame.square_luma.shape[1])
        part = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    else:
        # A car is about four plates wide, and most of it is above the plate.
        vehicle = Box.around(box.cx, box.cy - 0.7 * box.w, 6 * box.w, 4.5 * box.w)
        part = picture[(box.grown(1.2, 1.4) if kind == "plate" else vehicle).slices(*frame.size)]
    return _jpeg(part, 95 if kind == "plate" else 82)


def _jpeg(picture: Image, quality: int) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


class _Pose(NamedTuple):
    quality: float
    frame: Frame
    plate: Plate
    outline: Outline


@dataclass
class _Sitter:
    best: _Pose | None = None
    """With the outline the right way round."""
    rival: _Pose | None = None
    """A more legible one, which may yet prove to be partly hidden."""
    judged_s: float = -math.inf
    patches: list[tuple[float, int, Patch]] = field(default_factory=list)
    """A heap of the most legible, with their frames' numbers."""


class PortraitPicker:
    """Keeps two frames at most for each track in view, and converts one to colour only when the track is over."""

    def __init__(self, kinds: tuple[str, ...]) -> None:
        self._kinds = kinds
        self._sitters: dict[int, _Sitter] = defaultdict(_Sitter)
        self.portraits: dict[int, Portrait] = {}
        """Of the tracks that have ended."""

    def see(self, update: Update) -> None:
        for result in update.results:
            for plate in result.plates:
                self._consider(self._sitters[plate.track_id], result.frame, plate)
        for event in update.ended:
            self._take(event.plate.track_id)

    def _consider(self, sitter: _Sitter, frame: Frame, plate: Plate) -> None:
        if plate.state != "detected" and sitter.best and sitter.best.plate.state == "detected":
            return
        outline = Outline.round(plate)
        quality = legibility(frame.luma, outline) * plate.confidence
        if all(quality > pose.quality for pose in (sitter.best, sitter.rival) if pose):
            sitter.rival = _Pose(quality, frame, plate, outline)
        if sitter.rival and frame.time_s >= sitter.judged_s + _JUDGED_EVERY_S:
            sitter.judged_s = frame.time_s
            _judge(sitter)
        if "stacked" in self._kinds and (len(sitter.patches) < _STACKED or quality > sitter.patches[0][0]):
            keep = heappush if len(sitter.patches) < _STACKED else heapreplace
            keep(sitter.patches, (quality, frame.index, Patch.cut(frame.luma, outline)))

    def _take(self, track_id: int) -> None:
        portrait = self.so_far(track_id)
        del self._sitters[track_id]
        if track_id not in self.portraits or portrait.quality > self.portraits[track_id].quality:
            self.portraits[track_id] = portrait

    def so_far(self, track_id: int) -> Portrait:
        """Of a track that has not ended."""
        sitter = self._sitters[track_id]
        _judge(sitter)
        assert sitter.best
        quality, frame, plate, upright = sitter.best
        picture = frame.bgr()
        pictures = {kind: _cut(picture, kind, frame, plate.box) for kind in self._kinds if kind != "stacked"}
        if "stacked" in self._kinds:
            others = [patch for own, _, patch in sitter.patches if own >= quality * _STACKED_FROM]
            pictures["stacked"] = _jpeg(stacked(Patch(frame.luma, upright), others), 95)
        place = frame.index, frame.time_s, plate.box, frame.size
        return Portrait(*place, quality, pictures, body_colour(picture, plate.box))


def _judge(sitter: _Sitter) -> None:
    """Let the rival take the best's place, unless the reader finds a part of it hidden."""
    if rival := sitter.rival:
        look = shipped_reader().look_every_way(rival.frame.luma, rival.outline)
        rival = rival._replace(quality=rival.quality * min(1, 0.05 + 1.5 * look.whole), outline=look.outline)
        sitter.best, sitter.rival = max(rival, sitter.best or rival, key=lambda pose: pose.quality), None
