"""What a user can choose about tracking."""

import re
from dataclasses import dataclass

from .core import Box
from .errors import UserError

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
        left, top, right, bottom = self.box(width, height).corners
        return left <= plate.cx < right and top <= plate.cy < bottom


@dataclass(frozen=True)
class Settings:
    every: int | None = None
    """Frames from one full scan to the next. None follows the frame rate, at `scans_per_s`."""
    scans_per_s: float = 3.0
    min_confidence: float = 0.9
    """The mean confidence that a candidate's last `hits_to_promote` looks must reach for it to become a known car."""
    hits_to_promote: int = 3
    spawn_confidence: float = 0.7
    """The least confidence that starts a candidate."""
    hit_confidence: float = 0.25
    """The least confidence that counts as seeing a car again."""
    candidate_ttl_s: float = 0.15
    known_ttl_s: float = 2.0
    """How long a hidden car keeps its id."""
    max_gap_s: float = 0.5
    """The longest time without a hit through which a car still gets rows."""
    hold_back_s: float = 1.0
    """How long results wait for hindsight. With 0, each frame's result is given at once."""
    keep_unconfirmed: bool = False
    """Also report where a car probably went after its last hit, and before its first."""
    ignore: tuple[Region, ...] = ()

    def __post_init__(self) -> None:
        if self.every is not None and self.every < 1:
            raise UserError(f"every must be 1 or more, not {self.every}")
        if not 0 <= self.min_confidence <= 1:
            raise UserError(f"min_confidence must be from 0 to 1, not {self.min_confidence}")

    @property
    def least_new(self) -> float:
        return min(self.spawn_confidence, self.min_confidence)

    @property
    def gone_after_s(self) -> float:
        """An id that has had no row for this long will have no more."""
        return self.known_ttl_s + 1

    def scan_interval(self, fps: float) -> int:
        return self.every or max(1, round(fps / self.scans_per_s))


LIVE = Settings(scans_per_s=10, hits_to_promote=2, hold_back_s=0)
"""Without hindsight a plate's first frames cannot be filled in later, so it must be found and promoted sooner."""
