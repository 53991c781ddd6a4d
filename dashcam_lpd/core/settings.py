"""What a user can choose about tracking."""

import math
from dataclasses import dataclass
from numbers import Real

from ..base.errors import UserError
from .regions import Region

_RANGES = {
    "min_confidence": (0, 1),
    "spawn_confidence": (0, 1),
    "hit_confidence": (0, 1),
    "candidate_ttl_s": (0, math.inf),
    "known_ttl_s": (0.001, math.inf),
    "max_gap_s": (0, math.inf),
    "hold_back_s": (0, math.inf),
}


def check_number(name: str, value: object, least: float, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        wanted = f"{least:g} or more" if most == math.inf else f"from {least:g} to {most:,}"
        raise UserError(f"{name} must be {wanted}, not {value!r}")
    return float(value)


def _check_count(name: str, value: object) -> int:
    number = check_number(name, value, 1)
    if not (number < 2**31 and number.is_integer()):
        raise UserError(f"{name} must be a whole number under two billion, not {value!r}")
    return int(number)


@dataclass(frozen=True)
class Settings:
    every: int | None = None
    """Frames from one scan of the whole frame to the next. None follows the frame rate, at `scans_per_s`."""
    scans_per_s: float | None = None
    """None is 3, or 10 for live frames."""
    min_confidence: float = 0.9
    """The mean confidence that a candidate's last `hits_to_promote` looks must reach for it to become a known car."""
    hits_to_promote: int | None = None
    """None is 3."""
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
        if self.scans_per_s is not None:
            check_number("scans_per_s", self.scans_per_s, 0.001)
        for name in ("every", "hits_to_promote"):
            if (count := getattr(self, name)) is not None:
                object.__setattr__(self, name, _check_count(name, count))
        if self.keep_unconfirmed not in (True, False):
            raise UserError(f"keep_unconfirmed must be True or False, not {self.keep_unconfirmed!r}")
        regions = tuple(self.ignore) if isinstance(self.ignore, list | tuple | set) else (self.ignore,)
        if not all(isinstance(region, Region | str) for region in regions):
            raise UserError(f"ignore must hold regions, such as Region.parse('bottom:15%'), not {self.ignore!r}")
        object.__setattr__(self, "ignore", tuple(Region.parse(r) if isinstance(r, str) else r for r in regions))

    @property
    def least_new(self) -> float:
        return min(self.spawn_confidence, self.min_confidence)

    @property
    def gone_after_s(self) -> float:
        """An id that has had no row for this long will have no more."""
        return self.known_ttl_s + 1
