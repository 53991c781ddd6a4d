"""Parts of the picture that a user names."""

import re
from dataclasses import dataclass

from ..base.errors import UserError
from .geometry import Box

_SIDES = {"top": "0,0,100%,{}", "left": "0,0,{},100%", "bottom": "0,-{0},100%,{0}", "right": "-{0},0,{0},100%"}


@dataclass(frozen=True)
class Region:
    """A fixed part of the upright picture."""

    values: tuple[float, ...]
    """x, y, w and h. A negative x or y counts from the far edge."""
    relative: tuple[bool, ...]
    """Which of the values are percentages rather than pixels."""

    @classmethod
    def parse(cls, text: str) -> "Region":
        """From `x,y,w,h` or `SIDE:size`, each number in pixels or with a % sign."""
        side, _, size = text.lower().replace(" ", "").partition(":")
        parts = (_SIDES[side].format(size) if side in _SIDES else side + size).split(",")
        if len(parts) == 4 and all(re.fullmatch(r"-?\d+(\.\d+)?%?", part) for part in parts):
            values, relative = tuple(float(part.rstrip("%")) for part in parts), tuple("%" in part for part in parts)
            if all(value >= 1 or (value > 0 and share) for value, share in zip(values[2:], relative[2:], strict=True)):
                return cls(values, relative)
        raise UserError(f"the region {text!r} is not understood: write x,y,w,h in pixels or %, or such as bottom:15%")

    def box(self, width: int, height: int) -> Box:
        sides = (width, height) * 2
        x, y, w, h = (v * side / 100 if r else v for v, r, side in zip(self.values, self.relative, sides, strict=True))
        return Box(x + width * (x < 0), y + height * (y < 0), w, h)

    def holds(self, plate: Box, width: int, height: int) -> bool:
        left, top, right, bottom = self.box(width, height).edges
        return left <= plate.cx < right and top <= plate.cy < bottom
