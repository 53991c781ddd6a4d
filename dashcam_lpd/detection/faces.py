"""Faces, which are found only to be covered: the convolutional cascade, with weights of its own."""

import math
from functools import lru_cache
from pathlib import Path

from ..base.assets import MODELS
from ..base.errors import UserError
from ..core import Detection
from ..vision.modelfile import load_model
from .conv import ConvDetector, Lens
from .odds import logit, probability
from .targets import Target

FACE_MODEL = MODELS / "faces.npz"


class FaceDetector(ConvDetector):
    lens = Lens((64, 64), 30.0)
    """With the head and shoulders, which tell a small or turned face better than its features do."""
    _doubt = ((24, 44), (0.0, 0.0))

    def _joined(self, lead: Detection, look: Detection) -> Detection:
        """The levels err on different things, so their evidence adds."""
        return Detection(look.box, probability(logit(look.confidence) + 1.5 * logit(lead.confidence)), look.corners)


@lru_cache(maxsize=2)
def face_target(path: Path = FACE_MODEL) -> Target:
    if (model := load_model(path)).kind != "faces":
        raise UserError(f"{path}: a {model.kind} model, not one made by `train faces`")
    return Target(FaceDetector.stored(model), min_size=12, min_new_size=12, clear_size=math.inf)
