"""Faces, which are found only to be covered: the convolutional cascade, with weights of its own."""

import math
from functools import cache

from ..base.assets import MODELS
from ..vision.modelfile import load_model
from .conv import ConvDetector, Lens
from .targets import Target


class FaceDetector(ConvDetector):
    lens = Lens((64, 64), 30.0)
    """With the head and shoulders, which tell a small or turned face better than its features do."""

    def _prior(self, size: float) -> float:
        return 0.0


@cache
def face_target() -> Target:
    detector = FaceDetector.stored(load_model(MODELS / "faces.npz"))
    return Target(detector, min_size=12, min_new_size=12, clear_size=math.inf)
