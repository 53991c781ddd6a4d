"""The types that every stage shares."""

from .detections import Detection, Detector, Inspector, Scene
from .frames import Frame, Image
from .geometry import Box
from .tracks import FrameResult, Guess, Mark, Plate, Sink

__all__ = [
    "Box",
    "Detection",
    "Detector",
    "Frame",
    "FrameResult",
    "Guess",
    "Image",
    "Inspector",
    "Mark",
    "Plate",
    "Scene",
    "Sink",
]
