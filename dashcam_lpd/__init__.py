"""Find and follow licence plates in dashcam video."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from .base.release import VERSION

if TYPE_CHECKING:
    from .api import PlateTracker, detect_plates, live_events, read_plates, track_clips, track_video
    from .base.errors import UserError
    from .core import Box, Detection, Detector, FrameResult, Guess, Plate, Scene
    from .core.places import Place
    from .core.regions import Region
    from .core.settings import Settings
    from .detection import load_detector
    from .reading.fusion import Reading
    from .reading.reader import PlateReader
    from .results.vehicles import Vehicle

# ONNX Runtime reports to its makers unless this is set before it loads. Every worker imports this package first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = VERSION
__all__ = [
    "Box",
    "Detection",
    "Detector",
    "FrameResult",
    "Guess",
    "Place",
    "Plate",
    "PlateReader",
    "PlateTracker",
    "Reading",
    "Region",
    "Scene",
    "Settings",
    "UserError",
    "Vehicle",
    "detect_plates",
    "live_events",
    "load_detector",
    "read_plates",
    "track_clips",
    "track_video",
]


def __getattr__(name: str) -> object:
    """Names load on first use, so that the command line's help does not wait for OpenCV."""
    for module in ("api", "core", "core.regions", "reading.fusion") if name in __all__ else ():
        if hasattr(source := import_module(f".{module}", __name__), name):
            return getattr(source, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
