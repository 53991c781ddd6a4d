"""Finding what the detector, as it runs in use, mistakes for plates in the training pictures."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2

from ...base.progress import progress_bar
from ...base.threads import map_on_threads
from ...core import Box, Detector
from ...vision.preprocess import preprocess
from .outlines import bounds
from .scenes import LEAST_LABELLED, Picture

_LEAST = 0.2  # as low as any use of the detector asks for
_MOST_IN_A_PICTURE = 10


class Mistake(NamedTuple):
    picture: Picture
    box: Box
    confidence: float


def is_unlabelled(box: Box, labels: Sequence[Box]) -> bool:
    return all(box.iou(label) < 0.1 for label in labels)


def mine_mistakes(pictures: Sequence[Picture], detector: Detector, scale: float) -> list[Mistake]:
    def mine(picture: Picture) -> list[Mistake]:
        size = [max(1, round(side * scale)) for side in picture.luma.shape[::-1]]
        hits = detector.detect(preprocess(cv2.resize(picture.luma, size, interpolation=cv2.INTER_AREA), None, _LEAST))
        found = (Mistake(picture, box.scaled(1 / scale, 1 / scale), confidence) for box, confidence in hits)
        labels = [*map(bounds, picture.plates), *picture.doubtful]
        wrong = [hit for hit in found if hit.box.size > LEAST_LABELLED and is_unlabelled(hit.box, labels)]
        return wrong[:_MOST_IN_A_PICTURE]

    with progress_bar("pictures/s") as bar:
        found = bar.track(map_on_threads(mine, pictures), len(pictures), description="mining")
        return [mistake for mistakes in found for mistake in mistakes]
