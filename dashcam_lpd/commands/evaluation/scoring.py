"""Judging boxes against labels: precision, recall and AP."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core import Plate
from .labels import Label, Labels

MIN_WIDTH = 16


@dataclass(frozen=True)
class Judged:
    """One picture, without the boxes that count neither way."""

    source: int
    frame: int
    labels: list[Label]
    found: list[Plate]
    hits: list[Label | None]
    """For each found box, the label that it hit."""


def judge(labels: Labels, found: Mapping[tuple[int, int], Sequence[Plate]], min_iou: float) -> list[Judged]:
    """The surest boxes choose first. A wrong box is excused if it is on a doubtful label, or too small to label."""
    pictures = []
    for key in sorted(labels.keys() | found.keys()):
        free = [label for label in labels.get(key, ()) if label.required]
        doubtful = [label.box for label in labels.get(key, ()) if not label.required]
        picture = Judged(*key, list(free), [], [])
        for plate in sorted(found.get(key, ()), key=lambda plate: -plate.confidence):
            overlaps = [plate.box.iou(label.box) for label in free]
            hit = free.pop(overlaps.index(max(overlaps))) if max(overlaps, default=0) >= min_iou else None
            if hit or not (plate.box.w < MIN_WIDTH or any(plate.box.iou(box) > 0.1 for box in doubtful)):
                picture.found.append(plate)
                picture.hits.append(hit)
        pictures.append(picture)
    return pictures


@dataclass(frozen=True)
class Curve:
    """Precision and recall as ever less confident boxes are let in."""

    confidence: NDArray[np.float64]
    precision: NDArray[np.float64]
    recall: NDArray[np.float64]

    @classmethod
    def of(cls, pictures: Sequence[Judged]) -> "Curve":
        # Among equal confidences the wrong boxes come first, so that ties cannot flatter.
        boxes = sorted(
            (-p.confidence, hit is not None) for one in pictures for p, hit in zip(one.found, one.hits, strict=True)
        )
        right = np.cumsum([is_right for _, is_right in boxes])
        plates = sum(len(picture.labels) for picture in pictures)
        return cls(
            -np.array([score for score, _ in boxes]), right / np.arange(1, len(boxes) + 1), right / max(plates, 1)
        )

    @property
    def average_precision(self) -> float:
        return float(np.maximum.accumulate(self.precision[::-1])[::-1] @ np.diff(self.recall, prepend=0))

    def at(self, min_confidence: float) -> tuple[float, float]:
        """Precision and recall."""
        count = int((self.confidence >= min_confidence).sum())
        return (float(self.precision[count - 1]), float(self.recall[count - 1])) if count else (0.0, 0.0)
