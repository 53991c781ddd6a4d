"""The reader's verdict on a crop, learnt once the recogniser is trained: which way round it is, and what it shows."""

from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...base.progress import progress_bar
from ...reading.look import Flip, Subject
from ..fitting import Schedule, best_device, conv_unit, fit, standardise
from .recogniser import FEATURES, Along, Recogniser
from .samples import Mix, Sampler

_MIX = Mix(real=0.45, no_plate=0.1, hidden=0.3, flipped=0.4)
_IN_USE = [0.91, 0.05, 0.01, 0.03, 0.94, 0.04, 0.02]  # the shares of each flip and subject among a detector's plates
_BATCH, _LOT = 96, 48
_CROPS_PER_STEP, _MOST_CROPS = 20, 100_000


class Judge(nn.Module):
    """The recogniser's features know the characters' shapes, but have learnt to ignore the plate's edges."""

    def __init__(self) -> None:
        super().__init__()
        self.edges = nn.Sequential(
            nn.AvgPool2d(2), conv_unit(1, 12, 4, 2), conv_unit(12, 24, 3, (2, 1)), conv_unit(24, 24, 3, (2, 1))
        )
        self.columns = nn.Sequential(conv_unit(FEATURES + 3 * 24, 64, 1), Along(64, 1), Along(64, 3))
        self.verdict = nn.Sequential(
            nn.Linear(2 * 64, 64), nn.ReLU(inplace=True), nn.Linear(64, len(Flip) + len(Subject))
        )

    def forward(self, pixels: Tensor, features: Tensor) -> Tensor:
        edges = self.edges(standardise(pixels)).flatten(1, 2)[:, :, None]
        columns = self.columns(torch.cat([edges, features], 1))
        verdict: Tensor = self.verdict(torch.cat([columns.mean((2, 3)), columns.amax((2, 3)) / 2], 1))
        return verdict


class JudgedRecogniser(nn.Module):
    """What a reader's model file holds."""

    def __init__(self, recogniser: Recogniser, judge: Judge) -> None:
        super().__init__()
        self.recogniser, self.judge = recogniser, judge

    def forward(self, pixels: Tensor) -> Tensor:
        """The logits of one crop, with its rows end to end. Each step has the verdict after its characters."""
        two_rows, places = self.recogniser.find(pixels)
        rows = places[0][torch.cat([two_rows <= 0, two_rows > 0, two_rows > 0])]
        features = self.recogniser.features(pixels.expand(rows.shape[0], -1, -1, -1), rows)
        steps = self.recogniser.characters(features).flatten(0, 1)
        verdict = self.judge(pixels, features.mean(0, keepdim=True))
        return torch.cat([steps, verdict.expand(steps.shape[0], -1)], 1)[None]


@torch.no_grad()
def _features(recogniser: Recogniser, pixels: Tensor) -> Tensor:
    """Of each crop's only row, or the mean of its two."""
    two_rows, places = recogniser.find(pixels)
    double = two_rows > 0
    features = recogniser.features(pixels, torch.where(double[:, None], places[:, 1], places[:, 0]))
    if double.any():
        features[double] = (features[double] + recogniser.features(pixels[double], places[double, 2])) / 2
    return features


def train_judge(recogniser: Recogniser, sampler: Sampler, schedule: Schedule) -> Judge:
    torch.manual_seed(schedule.seed)
    judge, device = Judge(), best_device()
    recogniser.to(device).eval()
    count = max(min(schedule.steps * _CROPS_PER_STEP, _MOST_CROPS), _BATCH) // _LOT
    cases: list[tuple[Tensor, Tensor, Tensor]] = []
    with progress_bar("lots/s") as bar:
        for number in bar.track(range(count), description="making crops"):
            lot = sampler.draw(_LOT, _MIX, Random(f"{schedule.seed}/judge/{number}"))
            pixels = torch.from_numpy(np.stack([sample.crop for sample in lot])[:, None])
            labels = torch.tensor([(sample.flip, sample.subject) for sample in lot])
            cases += zip(pixels, _features(recogniser, pixels.to(device)).half().cpu(), labels, strict=True)

    def loss_at(rng: Random, step: int) -> Tensor:
        pixels, features, labels = (
            torch.stack(part).to(device) for part in zip(*rng.sample(cases, _BATCH), strict=True)
        )
        flips, subjects = judge(pixels, features.float()).split([len(Flip), len(Subject)], 1)
        flipped = functional.cross_entropy(flips, labels[:, 0], reduction="none")
        is_plate = labels[:, 1] != int(Subject.NO_PLATE)
        return (flipped * is_plate).mean() + functional.cross_entropy(subjects, labels[:, 1])

    fit(judge, loss_at, schedule)
    judge.get_parameter("verdict.2.bias").data += _rarity().to(device)
    return judge


def _rarity() -> Tensor:
    """The log of how much rarer each flip and subject is in use than it was taught."""
    flips = [1 - _MIX.flipped, *[_MIX.flipped / 3] * 3]
    subjects = [(1 - _MIX.no_plate) * (1 - _MIX.hidden), (1 - _MIX.no_plate) * _MIX.hidden, _MIX.no_plate]
    return torch.log(torch.tensor(_IN_USE) / torch.tensor(flips + subjects))
