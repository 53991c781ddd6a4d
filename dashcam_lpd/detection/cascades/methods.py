"""What sets each paper's detector apart at run time. All else is shared."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from ...core import Box, Image, Scene
from .cascade import Floats
from .channels import census, colour_corrected, feature_map, vertical_edges
from .checks import character_count, gradient_balance


@dataclass(frozen=True)
class Channel:
    make: Callable[[Image, Floats], Image]
    """From a pyramid level and the model's feature map weights."""
    on_codes: bool = False
    shrink: int = 1


@dataclass(frozen=True)
class Method:
    channels: tuple[Channel, ...]
    """One for each cascade, in the order that a window meets them."""
    prepare: Callable[[Scene], Image] = attrgetter("equalised")
    check: Callable[[Image, Box], float] | None = None
    averages_clusters: bool = True
    """If not, the best of overlapping hits stands for them all."""


_PIXELS = Channel(lambda level, _: level)
_CODES = Channel(lambda level, _: census(level), on_codes=True)

METHODS = {
    "haar": Method((_PIXELS,)),
    "two-level": Method((Channel(feature_map, shrink=2), _PIXELS), check=gradient_balance),
    "mct": Method((_CODES,)),
    "sobel": Method((Channel(lambda level, _: vertical_edges(level)),), check=character_count),
    "snow": Method((_CODES,), prepare=colour_corrected, averages_clusters=False),
}
