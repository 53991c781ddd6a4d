"""What a user can choose about tracking."""

import math
import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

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


def check_number(name: str, value: object, least: float, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        wanted = f"{least:g} or more" if most == math.inf else f"from {least:g} to {most:,}"
        raise UserError(f"{name} must be {wanted}, not {value!r}")
    return float(value)


class _Usual(int):
    """A default that gives way to the live one, unlike the same number chosen by the user."""


_THREE = _Usual(3)
_RANGES = {
    "scans_per_s": (0.001, math.inf),
    "min_confidence": (0, 1),
    "spawn_confidence": (0, 1),
    "hit_confidence": (0, 1),
    "candidate_ttl_s": (0, math.inf),
    "known_ttl_s": (0.001, math.inf),
    "max_gap_s": (0, math.inf),
    "hold_back_s": (0, math.inf),
}
_LIVE_DEFAULTS: dict[str, Any] = {"scans_per_s": 10, "hits_to_promote": 2}


@dataclass(frozen=True)
class Settings:
    every: int | None = None
    """Frames from one full scan to the next. None follows the frame rate, at `scans_per_s`."""
    scans_per_s: float = _THREE
    """By default 3, or 10 for live frames."""
    min_confidence: float = 0.9
    """The mean confidence that a candidate's last `hits_to_promote` looks must reach for it to become a known car."""
    hits_to_promote: int = _THREE
    """By default 3, or 2 for live frames."""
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
    """Where there are no plates. A region may also be given as the text that `Region.parse` takes."""

    def __post_init__(self) -> None:
        for name, limits in _RANGES.items():
            check_number(name, getattr(self, name), *limits)
        for name in ("hits_to_promote",) if self.every is None else ("hits_to_promote", "every"):
            count = getattr(self, name)
            if not (check_number(name, count, 1) < 2**31 and count == int(count)):
                raise UserError(f"{name} must be a whole number under two billion, not {count!r}")
            if not isinstance(count, int):
                object.__setattr__(self, name, int(count))
        if self.keep_unconfirmed not in (True, False):
            raise UserError(f"keep_unconfirmed must be True or False, not {self.keep_unconfirmed!r}")
        regions = tuple(self.ignore) if isinstance(self.ignore, list | tuple | set) else (self.ignore,)
        if not all(isinstance(region, Region | str) for region in regions):
            raise UserError(f"ignore must hold regions, such as Region.parse('bottom:15%'), not {self.ignore!r}")
        object.__setattr__(self, "ignore", tuple(Region.parse(r) if isinstance(r, str) else r for r in regions))

    def for_live(self) -> "Settings":
        """Without hindsight a plate's first frames cannot be filled in later, so it is found and promoted sooner."""
        unchosen = {name: value for name, value in _LIVE_DEFAULTS.items() if isinstance(getattr(self, name), _Usual)}
        return replace(self, hold_back_s=0, **unchosen)

    @property
    def least_new(self) -> float:
        return min(self.spawn_confidence, self.min_confidence)

    @property
    def gone_after_s(self) -> float:
        """An id that has had no row for this long will have no more."""
        return self.known_ttl_s + 1

    def scan_interval(self, fps: float) -> int:
        return self.every or max(1, round(fps / self.scans_per_s))
