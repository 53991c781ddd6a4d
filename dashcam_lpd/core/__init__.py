"""The types that every stage shares."""

from .detections import Detection, Detector, Glancer, Inspector, Scene, Studier
from .frames import Frame, Image
from .geometry import Box, Corners
from .tracks import FrameResult, Guess, Mark, Plate, Sink

__all__ = [
    "Box",
    "Corners",
    "Detection",
    "Detector",
    "Frame",
    "FrameResult",
    "Glancer",
    "Guess",
    "Image",
    "Inspector",
    "Mark",
    "Plate",
    "Scene",
    "Sink",
    "Studier",
]
