"""The default detector: a two-level convolutional cascade.

The coarse level scans a pyramid of the equalised luma and proposes places. The fine level looks at a window of plain
luma round each, and gives a confidence, a better box and the plate's tilt.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from ..core import Box, Detection, Image, Scene
from ..core.geometry import Corners, tilt_degrees, tilted_rectangle
from ..vision.modelfile import ModelFile
from ..vision.networks import Network
from ..vision.preprocess import equalisation_table, resample, shrunk
from .merging import FAINTEST, keep_best
from .odds import logit, probability

STRIDE = 8
"""Pixels between the coarse level's cells."""
ALIGNMENT = 32
"""The coarse network's deepest stride, which its input's sides must be a multiple of."""
ANCHOR = 32.0
"""The plate width that a coarse output of 0 stands for."""
PYRAMID_STEP = 3
FINE_OUTPUTS = 9

_MIN_PROPOSAL = 0.2
_STUDY_SHRINKS = (2, 4)  # sizes between those of the pyramid
_FULL_DETAIL_SIZE = 100
_TOP_LEVEL = 26  # its longer side, at the least
_SMALL_LEVEL = 128
_LEVEL_DEGREES = 12
_DOUBT = ((24, 44), (0.8, 1.3))
"""Sizes, and what is taken off the fine level's logit at them. Plates are far rarer on a road than in its training, and
a large one shows enough to leave no doubt."""
_PRIOR = ((32, 56), (0.4, 1.8))
"""Sizes, and what a scan adds to its evidence at them. A large place that both levels chose is worth following."""


class Lens(NamedTuple):
    """What the fine level sees of a place."""

    window: tuple[int, int]
    size: float
    """Of the thing in the window, in pixels."""

    def region(self, box: Box, size: float) -> Box:
        """What the window shows round a box, in which the thing has this size."""
        return Box.around(box.cx, box.cy, *(side * size / self.size for side in self.window))


def decode(outputs: Sequence[float], cx: float, cy: float, unit: float) -> Detection:
    """Both levels give a logit, a shift in units, and the logs of width and height.

    The fine level may add the cosine and sine of twice the tilt, and the logs of the plate's own length and height.
    """
    score, dx, dy, log_w, log_h, *tilt = outputs
    box = Box.around(cx + dx * unit, cy + dy * unit, *_sides(log_w, log_h, unit))
    if not tilt:
        return Detection(box, probability(score))
    cos, sin, log_length, log_height = tilt
    corners = tilted_rectangle(box.cx, box.cy, *_sides(log_length, log_height, unit), math.atan2(sin, cos) / 2)
    return Detection(box, probability(score), corners)


def least_lead(min_confidence: float) -> float:
    """Weak leads are most of the fine level's work, and seldom turn into confident hits."""
    return _MIN_PROPOSAL + 0.45 * min(min_confidence, 0.5)


def _sides(log_w: float, log_h: float, unit: float) -> tuple[float, float]:
    return unit * math.exp(min(max(log_w, -2), 2)), unit / 2 * math.exp(min(max(log_h, -3), 3))


def _levelled(luma: Image, corners: Corners, lens: Lens) -> Image:
    """The fine level's window, turned with the plate."""
    (cx, cy), length = np.mean(corners, 0).tolist(), max(math.dist(corners[0], corners[end]) for end in (1, 3))
    side = math.ceil(math.hypot(*lens.window))
    square = resample(luma, Box.around(cx, cy, *[side * length / lens.size] * 2), (side, side))
    turn = cv2.getRotationMatrix2D([(side - 1) / 2] * 2, tilt_degrees(corners), 1)
    turn[:, 2] = turn[:, 2] - np.subtract(side, lens.window) / 2
    return cv2.warpAffine(square, turn, lens.window)


def _scaled(proposals: list[Detection], scale: float) -> list[Detection]:
    return [Detection(box.scaled(scale, scale), score) for box, score in proposals]


class LevelConvDetector:
    """For plates that are about level, and wider than tall. Models of format 1 are of this kind."""

    lens = Lens((96, 64), 36.0)
    _fine_outputs = 5
    _beyond_doubt = 1.0

    def __init__(self, coarse: Network, fine: Network) -> None:
        self._coarse, self._fine = coarse, fine

    @classmethod
    def stored(cls, model: ModelFile) -> Self:
        coarse = Network.stored(model, "coarse", (1, 1, 64, 64), (1, 5, 64 // STRIDE, 64 // STRIDE))
        return cls(coarse, Network.stored(model, "fine", (1, 1, *cls.lens.window[::-1]), (1, cls._fine_outputs)))

    def detect(self, scene: Scene) -> list[Detection]:
        leads = self._propose(scene.equalised, scene.min_confidence, scene.rows)
        return self.confirm(scene.luma, leads, scene.min_confidence)

    def confirm(self, luma: Image, leads: Sequence[Detection], min_confidence: float) -> list[Detection]:
        hits: list[Detection] = []
        for lead in leads:  # two levels of the pyramid often lead to one plate
            if not any(hit.confidence > self._beyond_doubt and hit.box.iou(lead.box) > 0.5 for hit in hits):
                hits += self._sights_of(luma, [lead], max(FAINTEST, min_confidence / 2))
        return keep_best(hit for hit in hits if hit.confidence >= FAINTEST)

    def _sights_of(self, luma: Image, leads: Sequence[Detection], least: float) -> list[Detection]:
        """One for each lead whose first look reaches `least`."""
        first = self.inspect(luma, [lead.box for lead in leads])
        likely = ((lead, look) for lead, look in zip(leads, first, strict=True) if look.confidence >= least)
        return [self._joined(lead, self._look_again(luma, look)) for lead, look in likely]

    def inspect(self, luma: Image, boxes: Sequence[Box]) -> list[Detection]:
        hits = []
        for box in boxes:  # one at a time: a batch is no faster on one thread, and leaves the cache
            unit = self._size(box)
            window = resample(luma, self.lens.region(box, unit), self.lens.window)
            hits.append(decode(self._judge(window, unit), box.cx, box.cy, unit))
        return hits

    def _judge(self, window: Image, size: float) -> list[float]:
        return list(self._fine(window[None, None])[0].tolist())

    def _look_again(self, luma: Image, first: Detection) -> Detection:
        """A second look, now centred on the plate, is surer than the first."""
        return self.inspect(luma, [first.box])[0]

    def _joined(self, lead: Detection, look: Detection) -> Detection:
        """The levels err on different things, so their evidence adds; focal loss leaves the coarse one's too timid.

        A small plate shows too little to be as certain as a large one.
        """
        evidence = 0.8 * (logit(look.confidence) + 2 * logit(lead.confidence)) + self._prior(self._size(look.box))
        detail = math.sqrt(min(self._size(look.box) / _FULL_DETAIL_SIZE, 1))
        return Detection(look.box, probability(evidence * detail if evidence > 0 else evidence), look.corners)

    def _propose(self, equalised: Image, min_confidence: float, band: range | None = None) -> list[Detection]:
        """The coarse level's peaks, over a pyramid that reaches plates as large as the picture."""
        min_score = least_lead(min_confidence)
        level, scale, proposals = equalised, 1, self._finest_peaks(equalised, min_score, band)
        while self._is_scanned(rows := len(level) // PYRAMID_STEP, columns := level.shape[1] // PYRAMID_STEP):
            whole = level[: rows * PYRAMID_STEP, : columns * PYRAMID_STEP]
            level, scale = cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), scale * PYRAMID_STEP
            proposals += _scaled(self._peaks(level, min_score), scale)
        return sorted(proposals, key=lambda proposal: -proposal.confidence)

    def _finest_peaks(self, equalised: Image, min_score: float, band: range | None) -> list[Detection]:
        return self._peaks(equalised, min_score)

    def _peaks(self, level: Image, min_score: float) -> list[Detection]:
        (height, width), margin = level.shape, self._margin(level)
        below, beside = margin + -height % ALIGNMENT, margin + -width % ALIGNMENT
        padded = cv2.copyMakeBorder(level, margin, below, margin, beside, cv2.BORDER_REPLICATE)
        cells = self._coarse(padded[None, None])[0, :, margin // STRIDE :, margin // STRIDE :]
        cells = cells[:, : -(-height // STRIDE), : -(-width // STRIDE)]
        logits = cells[0]
        is_peak = (logits >= cv2.dilate(logits, np.ones((3, 3), np.uint8))) & (logits > logit(min_score))
        rows, columns = np.nonzero(is_peak)
        return [
            decode(outputs, (column + 0.5) * STRIDE, (row + 0.5) * STRIDE, ANCHOR)
            for row, column, outputs in zip(
                rows.tolist(), columns.tolist(), cells[:, rows, columns].T.tolist(), strict=True
            )
        ]

    def _size(self, box: Box) -> float:
        return box.w

    def _prior(self, size: float) -> float:
        return 0.0

    def _is_scanned(self, rows: int, columns: int) -> bool:
        return columns >= 40 and rows >= 12

    def _margin(self, level: Image) -> int:
        return 0


class ConvDetector(LevelConvDetector):
    """For plates at any angle, up to one that fills the picture."""

    _fine_outputs = FINE_OUTPUTS
    _beyond_doubt = 0.99
    _doubt = _DOUBT

    def glance(self, luma: Image, shrink: int, min_confidence: float) -> list[Detection]:
        small = shrunk(luma, shrink)  # which blurs it enough
        return _scaled(self._propose(cv2.LUT(small, equalisation_table(small)), min_confidence), shrink)

    def leads(self, scene: Scene) -> list[Detection]:
        """Every place that a thorough search would look at."""
        glanced = [lead for shrink in _STUDY_SHRINKS for lead in self.glance(scene.luma, shrink, 0.0)]
        return self._propose(scene.equalised, 0.0) + glanced

    def sights(self, scene: Scene) -> list[Detection]:
        return self._sights_of(scene.luma, self.leads(scene), FAINTEST / 2)

    def _finest_peaks(self, equalised: Image, min_score: float, band: range | None) -> list[Detection]:
        """A band is widened to the network's own grid, so that it gives what the whole picture would."""
        band = band if band and band.start < len(equalised) else range(len(equalised))
        top, bottom = band.start - band.start % ALIGNMENT, band.stop + -band.stop % ALIGNMENT
        return [Detection(box.moved(0, top), score) for box, score in self._peaks(equalised[top:bottom], min_score)]

    def _judge(self, window: Image, size: float) -> list[float]:
        score, *shape = super()._judge(window, size)
        return [score - float(np.interp(size, *self._doubt)), *shape]

    def _look_again(self, luma: Image, first: Detection) -> Detection:
        """Each look errs in its own way, so they are averaged. The level knows a plate best when it lies level."""
        second = super()._look_again(luma, first)
        logits = [logit(first.confidence), logit(second.confidence)]
        if abs(tilt_degrees(second.corners)) > _LEVEL_DEGREES:
            logits[0] = self._judge(_levelled(luma, second.corners, self.lens), second.box.size)[0]
        return Detection(second.box, probability(sum(logits) / 2), second.corners)

    def _prior(self, size: float) -> float:
        return float(np.interp(size, *_PRIOR))

    def _size(self, box: Box) -> float:
        return box.size

    def _is_scanned(self, rows: int, columns: int) -> bool:
        return max(rows, columns) >= _TOP_LEVEL and min(rows, columns) >= 4

    def _margin(self, level: Image) -> int:
        """A plate that fills a level needs surroundings, as it had in training."""
        return ALIGNMENT if max(level.shape) < _SMALL_LEVEL else 0


def stored_conv(model: ModelFile) -> LevelConvDetector:
    return (LevelConvDetector if model.version == 1 else ConvDetector).stored(model)
