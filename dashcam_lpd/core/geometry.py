"""Rectangles."""

from typing import NamedTuple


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
