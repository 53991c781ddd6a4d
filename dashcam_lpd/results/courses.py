"""How a plate has moved through the picture."""

import math
from typing import NamedTuple

from ..core import Box

_GROWN = 1.25
_MOVED = 1.5  # plate lengths


def is_in_place(box: Box, other: Box, reach: float = 0.5) -> bool:
    """Whether they are of about one size, and within `reach` plate lengths of each other."""
    small, large = sorted((box.size, other.size))
    return math.hypot(box.cx - other.cx, box.cy - other.cy) <= reach * large and large <= (1 + reach / 2) * small


class Course(NamedTuple):
    first: Box
    last: Box
    rest: Box
    """Where it has been for the last `still_s`."""
    still_s: float = 0.0

    @classmethod
    def at(cls, box: Box) -> "Course":
        return cls(box, box, box)

    def then(self, later: "Course", step_s: float) -> "Course":
        """With the stretch that starts `step_s` after this one."""
        if is_in_place(self.rest, later.first) and is_in_place(self.rest, later.last):
            return Course(self.first, later.last, self.rest, self.still_s + step_s + later.still_s)
        return later._replace(first=self.first)

    def direction(self, width: int) -> str:
        """As the camera sees it, in a picture of this width. Empty if the plate has hardly moved."""
        first, last = self.first, self.last
        is_cut = any(box.x < 1 or box.x + box.w > width - 1 for box in (first, last))
        growth = last.h / first.h if is_cut else last.w / first.w
        if not 1 / _GROWN < growth < _GROWN:
            return "towards" if growth > 1 else "away"
        across, down = last.cx - first.cx, last.cy - first.cy
        if math.hypot(across, down) < _MOVED * max(first.size, last.size):
            return ""
        if abs(across) >= abs(down):
            return "right" if across > 0 else "left"
        return "down" if down > 0 else "up"
