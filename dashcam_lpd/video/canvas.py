"""A picture to paint on, in BGR or in the decoder's own YUV planes, which saves two colour conversions a frame."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import av
import cv2
import numpy as np

from ..core import Box, Frame, Image
from .frames import as_yuv420, plane_pixels, quarter_turns, turned

Colour = tuple[int, int, int]
"""Blue, green, red."""


@dataclass(frozen=True)
class Canvas:
    planes: list[Image]
    """Upright: one BGR array, or Y, U and V."""
    source: av.VideoFrame | None = None
    """What YUV planes were copied from, for its colour tags and rotation."""
    encodable: av.VideoFrame | None = None
    """The picture of which the planes are views, if it needs no turning or padding to be encoded."""

    @classmethod
    def of(cls, frame: Frame) -> "Canvas":
        """A YUV copy of the frame. The decoder's own planes are references for later frames, so must not change."""
        decoded = frame.decoded or av.VideoFrame.from_ndarray(frame.bgr(), format="bgr24")
        yuv, turns = as_yuv420(decoded), quarter_turns(decoded)
        planes = [plane_pixels(plane) for plane in yuv.planes]
        if turns or yuv.width % 2 or yuv.height % 2:
            return cls([turned(plane, turns) if turns else plane.copy() for plane in planes], yuv)
        own = av.VideoFrame(yuv.width, yuv.height, "yuv420p")
        views = [plane_pixels(plane) for plane in own.planes]
        for view, plane in zip(views, planes, strict=True):
            view[:] = plane
        return cls(views, yuv, own)

    @property
    def size(self) -> tuple[int, int]:
        return self.planes[0].shape[1], self.planes[0].shape[0]

    def areas(self, box: Box) -> list[Image]:
        """A view of the box in each plane."""
        return [
            plane[box.scaled(scale, scale).slices(plane.shape[1], plane.shape[0])]
            for plane, scale in zip(self.planes, (1, 0.5, 0.5), strict=False)
        ]

    @contextmanager
    def sparing(self, boxes: Iterable[Box]) -> Iterator[None]:
        """Whatever is painted within the block leaves these as they are."""
        kept = [(area, area.copy()) for box in boxes for area in self.areas(box)]
        yield
        for area, pixels in kept:
            area[:] = pixels

    def fill(self, box: Box, colour: Colour) -> None:
        for area, shade in zip(self.areas(box), self.shades(colour), strict=True):
            area[:] = shade

    def shades(self, colour: Colour) -> list[Colour] | list[int]:
        if len(self.planes) == 1:
            return [colour]
        yuv = cv2.cvtColor(np.full((2, 2, 3), colour, np.uint8), cv2.COLOR_BGR2YUV_I420).ravel()
        return yuv[3:].tolist()
