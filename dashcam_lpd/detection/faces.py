"""Faces, which are found only to be covered: the convolutional cascade, with weights of its own."""

import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..base.assets import MODELS
from ..base.errors import UserError
from ..core import Box, Detection, Frame, Image
from ..vision.modelfile import load_model
from ..vision.networks import Network
from ..vision.preprocess import resample
from .conv import FINE_OUTPUTS, ConvDetector, Lens, decode
from .merging import grouped
from .odds import logit, probability
from .targets import Target

FACE_MODEL = MODELS / "faces.npz"
_IN_DOUBT = (0.05, 0.98)
_OWN_WEIGHT, _GREY_WEIGHT = 0.85, 0.45
_FAINTEST, _AGREES = 0.005, 0.05
_MIRROR = (1, -1, 1, 1, 1, 1, -1, 1, 1)  # what it does to a look's outputs


class FaceDetector(ConvDetector):
    lens = Lens((64, 64), 30.0)
    """With the head and shoulders, which tell a small or turned face better than its features do."""
    _doubt = ((24, 44), (0.0, 0.0))

    def _joined(self, lead: Detection, look: Detection) -> Detection:
        """The levels err on different things, so their evidence adds."""
        return Detection(look.box, probability(logit(look.confidence) + 1.5 * logit(lead.confidence)), look.corners)


class FaceJudge:
    """A third level, which sees colour. That tells a turned or shaded face from a hand or a fold of cloth."""

    lens = Lens((64, 64), 34.0)

    def __init__(self, network: Network) -> None:
        self._network = network

    def __call__(self, frame: Frame, hits: list[Detection]) -> list[Detection]:
        return [self._revised(frame, hit) if hit.confidence >= _FAINTEST else hit for hit in hits]

    def _revised(self, frame: Frame, hit: Detection) -> Detection:
        """Where one look leaves doubt, a second is centred on the face, and wider and mirrored to err another way."""
        first = last = self._look(frame, hit.box)
        if _IN_DOUBT[0] < first.confidence < _IN_DOUBT[1]:
            last = self._look(frame, first.box.grown(1.15, 1.15), mirrored=True)
        odds = (logit(first.confidence) + logit(last.confidence)) / 2
        evidence = _OWN_WEIGHT * odds + _GREY_WEIGHT * logit(hit.confidence)
        return Detection(last.box, probability(evidence), last.corners)

    def _look(self, frame: Frame, box: Box, *, mirrored: bool = False) -> Detection:
        region, (height, width) = self.lens.region(box, box.size), frame.square_luma.shape
        planes = [
            resample(plane, region.scaled(plane.shape[1] / width, plane.shape[0] / height), self.lens.window)
            for plane in (frame.square_luma, *frame.chroma)
        ]
        outputs = self._network(np.stack([plane[:, ::-1] if mirrored else plane for plane in planes])[None])[0]
        return decode((outputs * _MIRROR if mirrored else outputs).tolist(), box.cx, box.cy, box.size)


def _settled(luma: Image, sights: list[Detection]) -> list[Detection]:
    """A face is seen at several sizes, and a look-alike seldom is."""
    ranked = sorted(sights, key=lambda sight: -sight.confidence)
    hits = []
    for group in grouped([sight.box for sight in ranked]):
        best, *others = (ranked[number] for number in group)
        agreeing = sum(other.confidence > _AGREES and other.box.iou(best.box) > 0.4 for other in others)
        hits.append(Detection(best.box, probability(logit(best.confidence) + math.log1p(agreeing)), best.corners))
    return sorted((hit for hit in hits if hit.confidence >= _FAINTEST), key=lambda hit: -hit.confidence)


@lru_cache(maxsize=2)
def face_target(path: Path = FACE_MODEL) -> Target:
    if (model := load_model(path)).kind != "faces":
        raise UserError(f"{path}: a {model.kind} model, not one made by `train faces`")
    target = Target(FaceDetector.stored(model), min_size=12, min_new_size=12, clear_size=math.inf, settle=_settled)
    if "judge" not in model.arrays:
        return target
    network = Network.stored(model, "judge", (1, 3, *FaceJudge.lens.window), (1, FINE_OUTPUTS))
    return replace(target, judge=FaceJudge(network))
