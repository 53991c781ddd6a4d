"""Plates, as a thing to find and follow."""

import math
from functools import partial

from ..core import Detector, Glancer
from ..detection.targets import Target
from ..reading.reader import is_legible
from .verdicts import settled


def plate_target(detector: Detector) -> Target:
    """A plate that can be read is believed, whatever the detector thinks of its surroundings."""
    clear_size = 36 if isinstance(detector, Glancer) else math.inf  # no other detector is sure enough from one look
    settle = partial(settled, clear_size=clear_size)
    # Under 14 px, too much of the road looks like a plate.
    return Target(detector, min_size=10, min_new_size=14, clear_size=clear_size, vouches=is_legible, settle=settle)
