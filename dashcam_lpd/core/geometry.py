"""Rectangles."""

import math
from typing import NamedTuple

Point = tuple[float, float]
Corners = tuple[Point, ...]
"""Four points, clockwise from the top left of a plate's rows. A plate that is upside down has the same."""

LEVEL: Corners = ((0, 0), (1, 0), (1, 1), (0, 1))
"""The outline of a plate filling its box. An outline is corners in shares of a box, and moves and grows with it."""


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
    def size(self) -> float:
        """The longer side, which unlike the width says how large a plate is at any angle."""
        return max(self.w, self.h)

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        return self.x, self.y, self.x + self.w, self.y + self.h

    def corners_at(self, outline: Corners = LEVEL) -> Corners:
        return tuple((self.x + across * self.w, self.y + down * self.h) for across, down in outline)

    def outline_of(self, corners: Corners) -> Corners:
        return tuple(((x - self.x) / self.w, (y - self.y) / self.h) for x, y in corners)

    def overlap(self, other: "Box") -> float:
        """The area that the two boxes share."""
        w = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        h = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return w * h if w > 0 and h > 0 else 0.0

    def iou(self, other: "Box") -> float:
        shared = self.overlap(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def hull(self, other: "Box") -> "Box":
        """The least box that holds both."""
        left, top, right, bottom = zip(self.edges, other.edges, strict=True)
        return Box(min(left), min(top), max(right) - min(left), max(bottom) - min(top))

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
        left, top, right, bottom = self.clipped(width, height).edges
        return slice(int(top), -int(-bottom // 1)), slice(int(left), -int(-right // 1))


def tilted_rectangle(cx: float, cy: float, length: float, height: float, angle: float) -> Corners:
    """`angle` is in radians, clockwise on the screen."""
    cos, sin = math.cos(angle), math.sin(angle)
    level = Box.around(0, 0, length, height).corners_at()
    return tuple((cx + x * cos - y * sin, cy + x * sin + y * cos) for x, y in level)


def aspect_of(corners: Corners) -> float:
    """A rectangle's length over its height."""
    return math.dist(corners[0], corners[1]) / math.dist(corners[0], corners[3])


def tilt_degrees(corners: Corners) -> float:
    """How far a plate's rows are turned clockwise."""
    (left, start), (right, end), *_ = corners
    return math.degrees(math.atan2(end - start, right - left))
