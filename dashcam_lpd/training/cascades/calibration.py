"""Turning a scanner's evidence into a confidence, on pictures that the cascade was not trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...base.threads import map_on_threads
from ...detection.cascades.cascade import Floats
from ...detection.cascades.detector import EVIDENCE, CascadeDetector
from ...vision.preprocess import preprocess
from ..pictures import LabelledImage

_CHECK_MISS_RATE = 0.01


def fit_logistic(evidence: np.ndarray, is_right: np.ndarray) -> Floats:
    """By Newton's method. A light pull towards 0 keeps the weights finite when the classes separate."""
    weights, pull = np.zeros(evidence.shape[1]), 0.05 * np.eye(evidence.shape[1])
    for _ in range(30):
        chance = 0.5 + 0.5 * np.tanh(evidence @ weights / 2)
        curvature = evidence.T * (chance * (1 - chance)) @ evidence + pull
        weights += 0.5 * np.linalg.solve(curvature, evidence.T @ (is_right - chance) - pull @ weights)
    return weights.astype(np.float32)


def calibrated(detector: CascadeDetector, images: Sequence[LabelledImage]) -> CascadeDetector:
    def judge(image: LabelledImage) -> list[tuple[float, ...]]:
        return [
            (*evidence, is_right)
            for box, evidence in detector.candidates(preprocess(image.luma))
            if (is_right := any(box.iou(plate) >= 0.4 for plate in image.plates))
            or not any(map(box.overlap, image.doubtful))
        ]

    rows = np.array([row for rows in map_on_threads(judge, images) for row in rows]).reshape(-1, len(EVIDENCE) + 1)
    evidence, is_right = rows[:, :-1], rows[:, -1] > 0
    least = (
        float(np.quantile(evidence[is_right, -1], _CHECK_MISS_RATE, method="lower")) if is_right.sum() >= 100 else -1e9
    )
    return replace(detector, calibration=fit_logistic(evidence, is_right), min_check=least)
