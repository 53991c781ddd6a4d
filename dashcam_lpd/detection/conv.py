"""The default detector: a two-level convolutional cascade.

The coarse level scans a pyramid of the equalised luma and proposes places. The fine level looks at a window of plain
luma round each, and gives a confidence and a better box.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ..core import Box, Detection, Image, Scene
from ..vision.modelfile import ModelFile
from ..vision.networks import Network
from ..vision.preprocess import resample
from .merging import keep_best

STRIDE = 8
"""Pixels between the coarse level's cells."""
ALIGNMENT = 32
"""The coarse network's deepest stride, which its input's sides must be a multiple of."""
ANCHOR = 32.0
"""The plate width that a coarse output of 0 stands for."""
PYRAMID_STEP = 3
WINDOW = (96, 64)
PLATE_IN_WINDOW = 36.0

_MIN_PROPOSAL = 0.2
_MIN_CONFIDENCE = 0.03
_FULL_DETAIL_WIDTH = 100


def window_region(box: Box) -> Box:
    """What the fine level sees of a plate at `box`."""
    return Box.around(box.cx, box.cy, WINDOW[0] * box.w / PLATE_IN_WINDOW, WINDOW[1] * box.w / PLATE_IN_WINDOW)


def propose(coarse: Network, equalised: Image, min_score: float = _MIN_PROPOSAL) -> list[Detection]:
    """The coarse level's peaks, over a pyramid that reaches plates as wide as the picture."""
    proposals: list[Detection] = []
    level, scale = equalised, 1.0
    while True:
        proposals += [Detection(box.scaled(scale, scale), score) for box, score in _peaks(coarse, level, min_score)]
        rows, columns = level.shape[0] // PYRAMID_STEP, level.shape[1] // PYRAMID_STEP
        if columns < 40 or rows < 12:
            break
        level = cv2.resize(
            level[: rows * PYRAMID_STEP, : columns * PYRAMID_STEP], (columns, rows), interpolation=cv2.INTER_AREA
        )
        scale *= PYRAMID_STEP
    proposals.sort(key=lambda proposal: -proposal.confidence)
    return proposals


def _peaks(coarse: Network, level: Image, min_score: float) -> list[Detection]:
    height, width = level.shape
    padded = cv2.copyMakeBorder(level, 0, -height % ALIGNMENT, 0, -width % ALIGNMENT, cv2.BORDER_REPLICATE)
    cells = coarse(padded[None, None])[0, :, : -(-height // STRIDE), : -(-width // STRIDE)]
    logits = cells[0]
    is_peak = (logits >= cv2.dilate(logits, np.ones((3, 3), np.uint8))) & (logits > _logit(min_score))
    rows, columns = np.nonzero(is_peak)
    return [
        _decode(outputs, (column + 0.5) * STRIDE, (row + 0.5) * STRIDE, ANCHOR)
        for row, column, outputs in zip(
            rows.tolist(), columns.tolist(), cells[:, rows, columns].T.tolist(), strict=True
        )
    ]


def _logit(probability: float) -> float:
    return math.log((probability + 1e-9) / (1 - probability + 1e-9))


def _probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def _joint(coarse: float, fine: float, box: Box) -> float:
    """The two levels err on different things, so their evidence adds; focal loss leaves the coarse one's too timid.

    A small plate shows too little to be as certain as a large one.
    """
    evidence = 0.8 * (_logit(fine) + 2 * _logit(coarse))
    return _probability(evidence * math.sqrt(min(box.w / _FULL_DETAIL_WIDTH, 1)) if evidence > 0 else evidence)


def _decode(outputs: Sequence[float], cx: float, cy: float, width: float) -> Detection:
    """Both levels give a logit, a shift in reference widths, and the logs of width and height."""
    logit, dx, dy, log_w, log_h = outputs
    w, h = width * math.exp(min(max(log_w, -2), 2)), width / 2 * math.exp(min(max(log_h, -3), 3))
    return Detection(Box.around(cx + dx * width, cy + dy * width, w, h), _probability(logit))


class ConvDetector:
    def __init__(self, coarse: Network, fine: Network) -> None:
        self._coarse, self._fine = coarse, fine

    @classmethod
    def stored(cls, model: ModelFile) -> "ConvDetector":
        coarse = Network.stored(model, "coarse", (1, 1, 64, 64), (1, 5, 64 // STRIDE, 64 // STRIDE))
        return cls(coarse, Network.stored(model, "fine", (1, 1, *WINDOW[::-1]), (1, 5)))

    def detect(self, scene: Scene) -> list[Detection]:
        # Weak proposals are most of the fine level's work, and seldom turn into confident hits.
        proposals = propose(self._coarse, scene.equalised, _MIN_PROPOSAL + 0.45 * min(scene.min_confidence, 0.5))
        first = self.inspect(scene.luma, [box for box, _ in proposals])
        least = max(_MIN_CONFIDENCE, scene.min_confidence / 2)
        likely = [
            (hit.box, coarse) for hit, (_, coarse) in zip(first, proposals, strict=True) if hit.confidence >= least
        ]
        # A second look, now centred on the plate, is surer than the first.
        second = self.inspect(scene.luma, [box for box, _ in likely])
        hits = (
            Detection(box, _joint(coarse, fine, box)) for (_, coarse), (box, fine) in zip(likely, second, strict=True)
        )
        return keep_best(hit for hit in hits if hit.confidence >= _MIN_CONFIDENCE)

    def inspect(self, luma: Image, boxes: Sequence[Box]) -> list[Detection]:
        hits = []
        for box in boxes:  # one at a time: a batch is no faster on one thread, and leaves the cache
            outputs = self._fine(resample(luma, window_region(box), WINDOW)[None, None])[0]
            hits.append(_decode(outputs.tolist(), box.cx, box.cy, box.w))
        return hits
