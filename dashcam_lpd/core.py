"""The types that every stage shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

import cv2
from numpy.typing import NDArray

Image = NDArray[Any]
"""8-bit pixels: height × width for luma, height × width × 3 for BGR."""


class Box(NamedTuple):
    """A rectangle in pixels, from the top left."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, cx: float, cy: float, w: float, h: float) -> "Box":
        return cls(cx - w / 2, cy - h / 2, w, h)

    @property
    def cx(self) -> float:
        return self.x + self.w / 2

    @property
    def cy(self) -> float:
        return self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    @property
    def corners(self) -> tuple[float, float, float, float]:
        return self.x, self.y, self.x + self.w, self.y + self.h

    def overlap(self, other: "Box") -> float:
        """The area that the two boxes share."""
        w = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        h = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return w * h if w > 0 and h > 0 else 0.0

    def iou(self, other: "Box") -> float:
        shared = self.overlap(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def moved(self, dx: float, dy: float) -> "Box":
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def grown(self, fx: float, fy: float) -> "Box":
        """The box with its sides multiplied, about the same centre."""
        return Box.around(self.cx, self.cy, self.w * fx, self.h * fy)

    def scaled(self, fx: float, fy: float) -> "Box":
        """The same box in a picture resized by these factors."""
        return Box(self.x * fx, self.y * fy, self.w * fx, self.h * fy)

    def clipped(self, width: float, height: float) -> "Box":
        """The part inside a picture; empty if there is none."""
        left, top = min(max(self.x, 0.0), width), min(max(self.y, 0.0), height)
        right, bottom = min(max(self.x + self.w, left), width), min(max(self.y + self.h, top), height)
        return Box(left, top, right - left, bottom - top)

    def towards(self, other: "Box", share: float) -> "Box":
        return Box(*(a + (b - a) * share for a, b in zip(self, other, strict=True)))

    def slices(self, width: int, height: int) -> tuple[slice, slice]:
        """Rows and columns of the pixels that the box touches."""
        left, top, right, bottom = self.clipped(width, height).corners
        return slice(int(top), -int(-bottom // 1)), slice(int(left), -int(-right // 1))


class Detection(NamedTuple):
    """A plate seen in one picture, with a confidence from 0 to 1."""

    box: Box
    confidence: float


@dataclass(frozen=True)
class Scene:
    """A preprocessed picture, ready for a detector."""

    luma: Image
    equalised: Image
    """The luma after Gaussian blur and histogram equalisation."""
    bgr: Callable[[], Image] | None = None
    """Colour costs a conversion, so it is made only on request. None for a grey picture."""
    min_confidence: float = 0.0
    """The caller has no use for hits below this, which a detector may use to save work."""


class Detector(Protocol):
    def detect(self, scene: Scene) -> list[Detection]:
        """Every plate in the scene, best first. Faint ones are included, with a low confidence."""


@runtime_checkable
class Inspector(Protocol):
    """A detector that can check given places much more cheaply than it scans a frame."""

    def inspect(self, luma: Image, boxes: Sequence[Box]) -> list[Detection]:
        """For each box, the plate at or near it, with a confidence near 0 if there is none."""


@dataclass(frozen=True)
class Frame:
    """One upright picture of a video."""

    index: int
    time_s: float
    luma: Image
    bgr: Callable[[], Image]
    """Converts to colour. Each call returns a new array."""
    pixel_aspect: float = 1.0
    """A pixel's width over its height, as it is meant to be shown."""
    captured_at: datetime | None = None
    decoded: Any = None
    """The decoder's own `av.VideoFrame`, which lets writers skip the round trip through BGR."""

    @property
    def size(self) -> tuple[int, int]:
        return self.luma.shape[1], self.luma.shape[0]

    @cached_property
    def square_luma(self) -> Image:
        """The luma at display shape, which is what detectors and trackers see."""
        if self.pixel_aspect == 1:
            return self.luma
        return cv2.resize(self.luma, (round(self.size[0] * self.pixel_aspect), self.size[1]))


@dataclass(frozen=True)
class Plate:
    """A known car's plate in one frame."""

    track_id: int
    box: Box
    confidence: float
    state: Literal["detected", "tracked"]
    text: str = ""
    text_confidence: float = 0.0


@dataclass(frozen=True)
class FrameResult:
    frame: Frame
    plates: tuple[Plate, ...]
    candidates: tuple[Detection, ...] = ()
    """Hits that had not earned an id."""


class Sink(Protocol):
    def write(self, result: FrameResult) -> None: ...
