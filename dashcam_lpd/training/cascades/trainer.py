"""Building any of the five cascades, stage by stage, each on the false alarms of those before."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from numpy.typing import NDArray

from ...base.errors import UserError
from ...base.progress import progress_bar
from ...core import Box, Image
from ...detection.cascades.cascade import Cascade, Floats, Weak
from ...detection.cascades.channels import MAP_PARAMETERS
from ...detection.cascades.detector import EVIDENCE, WINDOW_SIDES, CascadeDetector
from ...detection.cascades.methods import METHODS, Method
from ...detection.cascades.scanner import Scanner
from ..pictures import LabelledImage
from .calibration import calibrated
from .feature_map import learn_feature_map
from .lookup import TableLearner
from .samples import Miner, Windows, positives
from .snow import split_up_snow
from .stumps import StumpLearner, adaboost, forward_selection

Learner = Callable[[Image, NDArray[np.bool_], Floats, int, Random], Weak]

_PLATE_SHARE = 0.73  # of the window's width; the rest shows the plate's surroundings
_HELD_OUT = 10  # one picture in this many is kept for calibration
_PICTURES_A_STAGE = 1500
_FEWEST_NEGATIVES = 50
_EARLY_MISS_RATE, _MISS_RATE = 0.014, 0.006  # of the plates, at each stage; the first four decide the speed
_STUMP_STAGES = (6, 10, 16, 28, 48, 75, 110, 150, 200, 260, 320, 380)
_COARSE_STAGES = (6, 10, 16)
_TABLE_STAGES = (8, 12, 20, 30, 40, 60, 80, 100, 120, 140, 160)
_SNOW_ROUNDS = 6


@dataclass(frozen=True)
class Choices:
    window: tuple[int, int] = (44, 22)
    stages: int | None = None
    """At most this many, for each cascade."""
    seed: int = 0
    ranking: bool = True
    learner: str | None = None
    """`ffs` for Haar stages or `discrete` for tables, in place of gentle or reinforced AdaBoost."""

    def __post_init__(self) -> None:
        if not all(side in WINDOW_SIDES for side in self.window):
            raise UserError(f"the window's sides must be even, from {WINDOW_SIDES[0]} to {WINDOW_SIDES[-1]}")


def _stages(kind: str, choices: Choices) -> list[tuple[int, Learner, int]]:
    """Each stage's cascade, learner and size."""

    if kind == "mct":
        return [(0, TableLearner(choices.learner != "discrete"), size) for size in _TABLE_STAGES[: choices.stages]]
    is_ffs, is_two_level = choices.learner == "ffs", kind == "two-level"
    learner = StumpLearner(forward_selection if is_ffs else adaboost, choices.ranking, skewed=is_two_level)
    levels = (_COARSE_STAGES, _STUMP_STAGES[2:]) if is_two_level else (_STUMP_STAGES,)
    return [
        (level, learner, min(size, 250) if is_ffs else size)  # votes are counted in a byte
        for level, sizes in enumerate(levels)
        for size in sizes[: choices.stages]
    ]


def blank_scanner(method: Method, window: tuple[int, int], images: Sequence[LabelledImage]) -> Scanner:
    aspect = float(np.exp(np.mean([np.log(plate.w / plate.h) for image in images for plate in image.plates])))
    width = min(_PLATE_SHARE * window[0], 0.9 * window[1] * aspect)
    plate = Box.around(window[0] / 2, window[1] / 2, width, width / aspect)
    return Scanner(method, window, plate, (), np.zeros(MAP_PARAMETERS, np.float32))


class _Trainer:
    def __init__(
        self, scanner: Scanner, images: Sequence[LabelledImage], seed: int, say: Callable[[str], None]
    ) -> None:
        self.scanner, self._seed, self._say = scanner, seed, say
        self._started, self._miner = time.monotonic(), Miner(images, seed)
        # A table has 512 entries to fill where a stump has two, so needs more samples.
        self._plates = positives(images, scanner, 45_000 if scanner.method.channels[0].on_codes else 13_000, seed)
        if len(self._plates) < 20:
            raise UserError(f"too few plates are about {scanner.plate.w:.0f} px wide or more; try a smaller --window")
        self._all_plates, self._others = len(self._plates), self._plates[:0]

    def _top_up(self) -> float:
        """Mine until the negatives match the positives. Returns the false alarms in a picture."""
        wanted = max(self._all_plates - len(self._others), self._all_plates // 4)
        fresh, rate = self._miner.mine(self.scanner, wanted, _PICTURES_A_STAGE)
        self._others += fresh
        return rate

    def _batch(self) -> tuple[Windows, NDArray[np.bool_]]:
        return self._plates + self._others, np.arange(len(self._plates) + len(self._others)) < len(self._plates)

    def _report(self, what: str, rate: float, negatives: int, plates_kept: int) -> None:
        self._say(
            f"{what}: trained on {negatives:,} negatives ({rate:,.1f} a picture), "
            f"keeps {plates_kept / self._all_plates:.1%} of plates, {time.monotonic() - self._started:.0f} s"
        )

    def learn_map(self) -> None:
        self._top_up()
        windows, is_plate = self._batch()
        weights, loss = learn_feature_map(windows.pixels, is_plate, self._seed)
        self.scanner = replace(self.scanner, map_weights=weights)
        self._say(f"feature map: squared error {loss:.3f}")

    def _with_cascade(self, level: int, cascade: Cascade) -> Scanner:
        return replace(self.scanner, cascades=(*self.scanner.cascades[:level], cascade))

    def add_stage(self, level: int, learner: Learner, size: int) -> bool:
        """False if too few false alarms are left to learn from."""
        channel, (width, height) = self.scanner.method.channels[level], self.scanner.window
        if is_first := level == len(self.scanner.cascades):
            window = width // channel.shrink, height // channel.shrink
            self.scanner = self._with_cascade(level, Cascade.empty(window, channel.on_codes))
        self._others = self._others.sifted(self.scanner)[0]
        rate = self._top_up()
        self._plates, plate_scores = self._plates.sifted(self.scanner)
        self._others, other_scores = self._others.sifted(self.scanner)
        if is_first and level and len(self._others) < _FEWEST_NEGATIVES:  # the level before has left nothing to reject
            self._others = self._miner.mine(replace(self.scanner, cascades=()), self._all_plates, _PICTURES_A_STAGE)[0]
            other_scores = np.zeros(len(self._others), np.float32)
        if min(len(self._others), len(self._plates)) < (1 if is_first else _FEWEST_NEGATIVES):
            if is_first:
                raise UserError("the pictures hold too little detail, or too little besides plates, to learn from")
            return False
        (windows, is_plate), cascade = self._batch(), self.scanner.cascades[level]
        number = sum(len(done.stage_ends) for done in self.scanner.cascades) + 1
        scores = np.concatenate([plate_scores, other_scores])
        weak = learner(
            windows.through(channel, self.scanner.map_weights), is_plate, scores, size, Random(f"{self._seed}/{number}")
        )
        scores = self._plates.sifted(self._with_cascade(level, cascade.with_stage(weak, -1e9)))[1]
        threshold = float(np.quantile(scores, _EARLY_MISS_RATE if number <= 4 else _MISS_RATE, method="lower")) - 1e-3
        self.scanner = self._with_cascade(level, cascade.with_stage(weak, threshold))
        self._report(
            f"stage {number}, {len(weak.splits)} features", rate, len(self._others), int((scores >= threshold).sum())
        )
        return True

    def retrain_snow(self, number: int) -> bool:
        """SNoW is one classifier, so it starts afresh each round, on every negative mined so far."""
        fresh, rate = self._miner.mine(self.scanner, self._all_plates // 2, _PICTURES_A_STAGE)
        if len(fresh) < _FEWEST_NEGATIVES and self.scanner.cascades:
            return False
        self._others += fresh
        windows, is_plate = self._batch()
        codes = windows.through(self.scanner.method.channels[0], self.scanner.map_weights)
        self.scanner = self._with_cascade(0, split_up_snow(codes, is_plate, self._seed))
        self._report(f"round {number}", rate, len(self._others), len(self._plates.sifted(self.scanner)[0]))
        return True


def train_cascade(
    kind: str, images: Sequence[LabelledImage], choices: Choices, method: Method | None = None
) -> CascadeDetector:
    """`method` stands in for the kind's own, to measure what one of its parts is worth."""
    held_out = images[_HELD_OUT // 2 :: _HELD_OUT] if len(images) >= 20 * _HELD_OUT else []
    held_paths = {image.path for image in held_out}
    used = [image for image in images if image.path not in held_paths]
    with progress_bar("stages/s") as bar:
        task = bar.add_task(kind, total=None, rate="")
        scanner = blank_scanner(method or METHODS[kind], choices.window, images)
        trainer = _Trainer(scanner, used, choices.seed, bar.console.print)
        if kind == "snow":
            for number in bar.track(range(1, (choices.stages or _SNOW_ROUNDS) + 1), task_id=task):
                if not trainer.retrain_snow(number):
                    break
        else:
            if kind == "two-level":
                trainer.learn_map()
            finished = None
            for level, learner, size in bar.track(_stages(kind, choices), task_id=task):
                if level != finished and not trainer.add_stage(level, learner, size):
                    finished = level
        return calibrated(
            CascadeDetector(kind, trainer.scanner, np.zeros(len(EVIDENCE), np.float32)), held_out or images
        )
