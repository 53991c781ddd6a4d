"""Filming a script: compositing each frame, and knowing where every plate truly is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from ..core import Box, Image
from ..files.writing import whole_file
from ..reading.text import bare
from .scenery import LIGHT, Scenery, Setting
from .vehicles import ModelCar, Sprite, tinted

_SPEED = 14.0  # metres a second
_NEAREST, _FURTHEST = 1.5, 190.0
_LENGTH = 4.0
_REQUIRED_WIDTH = 20


@dataclass(frozen=True)
class Drive:
    vehicle: ModelCar
    path: Sequence[tuple[float, float, float]]
    """Waypoints: seconds, metres to the right of the camera, and metres ahead."""

    def at(self, time_s: float) -> tuple[float, float]:
        # Averaging over a second rounds the path's corners.
        times, across, ahead = np.array(self.path).T
        around = time_s + np.linspace(-0.5, 0.5, 15)
        return float(np.interp(around, times, across).mean()), float(np.interp(around, times, ahead).mean())


@dataclass(frozen=True)
class Script:
    setting: Setting
    drives: Sequence[Drive]
    seconds: float = 6.0
    fps: int = 30
    size: tuple[int, int] = (1280, 720)
    started_at: datetime = datetime(2026, 5, 1, 12, 30)


class TruePlate(NamedTuple):
    track_id: int
    box: Box
    required: bool
    """False for a plate that is tiny, cut or partly hidden."""
    text: str


class Film:
    def __init__(self, script: Script) -> None:
        self._script, self._scenery = script, Scenery(script.setting, script.size)
        self._roadside = self._scenery.roadside(script.seconds * _SPEED + _FURTHEST)
        self._light = np.array(LIGHT[script.setting], np.float32)
        self._pyramids: dict[int, list[Image]] = {}

    def frame(self, time_s: float) -> tuple[Image, list[TruePlate]]:
        self._picture = self._scenery.backdrop(time_s * _SPEED)
        self._owner = np.zeros(self._picture.shape[:2], np.uint8)
        places = [drive.at(time_s) for drive in self._script.drives]
        things = [(along - time_s * _SPEED, across, sprite, 0) for along, across, sprite in self._roadside]
        things += [
            (z, x, d.vehicle.sprite, n)
            for n, (d, (x, z)) in enumerate(zip(self._script.drives, places, strict=True), 1)
        ]
        for z, x, sprite, number in sorted(things, key=lambda thing: -thing[0]):
            if _NEAREST < z < _FURTHEST:
                if number:
                    self._draw_flank(self._script.drives[number - 1].vehicle, x, z, number)
                self._paste(sprite, x, z, number)
        plates = [self._true_plate(number, x, z) for number, (x, z) in enumerate(places, 1) if z > _NEAREST]
        return self._develop(time_s), [plate for plate in plates if plate]

    def _pyramid(self, sprite: Sprite) -> list[Image]:
        """The lit sprite with premultiplied alpha, at ever smaller sizes."""
        if id(sprite) not in self._pyramids:
            lit = sprite.colour * self._light + sprite.glow * (self._script.setting != "day") * (1 - self._light.mean())
            levels = [np.dstack([lit * sprite.alpha[..., None], sprite.alpha])]
            while min(levels[-1].shape[:2]) > 8:
                levels.append(cv2.resize(levels[-1], None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA))
            self._pyramids[id(sprite)] = levels
        return self._pyramids[id(sprite)]

    def _paste(self, sprite: Sprite, x: float, z: float, number: int) -> None:
        left, top = self._scenery.project(x - sprite.width / 2, sprite.height, z)
        box = Box(left, top, sprite.width * self._scenery.focal / z, sprite.height * self._scenery.focal / z)
        rows, columns = box.slices(*self._script.size)
        area = self._picture[rows, columns]
        if area.size:
            levels = self._pyramid(sprite)
            level = next((level for level in reversed(levels) if level.shape[1] >= box.w), levels[0])
            sx, sy = box.w / level.shape[1], box.h / level.shape[0]
            matrix = np.array([[sx, 0, left - columns.start + sx / 2 - 0.5], [0, sy, top - rows.start + sy / 2 - 0.5]])
            layer = cv2.warpAffine(level, matrix, area.shape[1::-1]) * min(1, 3 * (1 - z / _FURTHEST))
            area[:] = area * (1 - layer[..., 3:]) + layer[..., :3]
            self._owner[rows, columns][layer[..., 3] > 0.5] = number

    def _draw_flank(self, vehicle: ModelCar, x: float, z: float, number: int) -> None:
        """Its shadow, and the side that faces the camera."""
        (width, height), sill, side = vehicle.size, vehicle.sill, -1 if x > 0 else 1
        low, high = x + side * (width / 2 - 0.02), x + side * (vehicle.roof + 0.04)
        shadow = [
            (x + dx * width * 0.54, 0, z + dz) for dx, dz in ((-1, -0.25), (1, -0.25), (1, _LENGTH), (-1, _LENGTH))
        ]
        self._polygon(shadow, (34, 30, 28), 0)
        for axle in (0.75, 3.2):
            self._polygon(
                [(low, 0.31 + 0.31 * np.sin(a), z + axle + 0.33 * np.cos(a)) for a in np.arange(0, 6.3, 0.4)],
                (18, 17, 17),
                number,
            )
        cabin = [
            (low, sill - 0.1, z),
            (high, height - 0.05, z),
            (high, height - 0.05, z + 2.2),
            (low, sill - 0.1, z + 3.1),
        ]
        glass = [
            (low, sill + 0.02, z + 0.35),
            (high, height - 0.14, z + 0.3),
            (high, height - 0.14, z + 2.1),
            (low, sill + 0.02, z + 2.8),
        ]
        flank = [
            (low, 0.28, z),
            (low, sill - 0.05, z),
            (low, sill - 0.08, z + 3.1),
            (low, sill - 0.3, z + _LENGTH),
            (low, 0.28, z + _LENGTH),
        ]
        self._polygon(cabin, tinted(vehicle.paint, 0.85), number)
        self._polygon(glass, (58, 48, 42), number)
        self._polygon(flank, tinted(vehicle.paint, 0.68), number)

    def _polygon(self, points: Sequence[tuple[float, float, float]], colour: Sequence[float], number: int) -> None:
        outline = np.array([self._scenery.project(*point) for point in points])
        rows, columns = Box(*outline.min(0), *np.ptp(outline, axis=0)).slices(*self._script.size)
        area = self._picture[rows, columns]
        if area.size:
            corners = np.rint((outline - (columns.start, rows.start) - 0.5) * 16).astype(np.int32)
            mask = cv2.fillPoly(np.zeros(area.shape[:2], np.uint8), [corners], (255,), cv2.LINE_AA, 4)
            area += (np.array(colour, np.float32) * self._light - area) * (mask[..., None] / np.float32(255))
            self._owner[rows, columns][mask > 127] = number

    def _true_plate(self, number: int, x: float, z: float) -> TruePlate | None:
        vehicle = self._script.drives[number - 1].vehicle
        (y, w, h), scale = vehicle.plate, self._scenery.focal / z
        box = Box.around(*self._scenery.project(x, y, z), w * scale, h * scale)
        owners = self._owner[box.slices(*self._script.size)]
        if not (owners == number).any():
            return None
        visible = (owners == number).mean() * box.clipped(*self._script.size).area / box.area
        return TruePlate(
            number,
            box.clipped(*self._script.size),
            bool(visible > 0.95 and box.w >= _REQUIRED_WIDTH),
            bare(vehicle.text),
        )

    def _develop(self, time_s: float) -> Image:
        """Lens bloom and softness, the bonnet, and the camera's burnt-in text."""
        (width, height), picture = self._script.size, self._picture
        if self._script.setting != "day":
            bright = (cv2.resize(picture, (width // 8, height // 8), interpolation=cv2.INTER_AREA) - 205).clip(0, 250)
            picture += cv2.resize(cv2.GaussianBlur(bright, (0, 0), width / 500) * 2, (width, height))
        pixels = cv2.GaussianBlur(cv2.convertScaleAbs(picture), (3, 3), 0.55)
        bonnet = (np.array((70, 52, 42)) * self._light).tolist()
        cv2.ellipse(
            pixels,
            (width // 2, round(height * 1.1)),
            (round(width * 0.72), round(height * 0.19)),
            0,
            0,
            360,
            bonnet,
            -1,
            cv2.LINE_AA,
        )
        now = self._script.started_at + timedelta(seconds=time_s)
        stamp = f"{now:%Y/%m/%d  %H:%M:%S}    {_SPEED * 3.6:03.0f} KM/H    DASHCAM"
        cv2.putText(
            pixels, stamp, (width // 4, round(height * 0.978)), (240, 240, 240), cv2.FontFace("sans"), height // 30, 500
        )
        return pixels


def frames(script: Script) -> Iterator[tuple[Image, list[TruePlate]]]:
    film = Film(script)
    return (film.frame(index / script.fps) for index in range(round(script.seconds * script.fps)))


def film(script: Script, path: Path, crf: int = 24) -> list[list[TruePlate]]:
    """Write the clip, and return each frame's true plates."""
    truth = []
    with (
        whole_file(path) as draft,
        av.open(str(draft), "w", format="mp4", options={"movflags": "faststart"}) as container,
    ):
        stream = container.add_stream("libx264", script.fps, {"crf": str(crf), "preset": "fast"})
        stream.width, stream.height = script.size
        for picture, plates in frames(script):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
            truth.append(plates)
        container.mux(stream.encode())
    return truth
