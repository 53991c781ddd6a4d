"""Plates as the loop follows them."""

from dataclasses import replace

from ..core import Detector
from ..detection.targets import Target, plate_target
from ..reading.reader import is_legible


def followed_plate(detector: Detector) -> Target:
    """A plate that can be read is believed, whatever the detector thinks of its surroundings."""
    return replace(plate_target(detector), vouches=is_legible)
