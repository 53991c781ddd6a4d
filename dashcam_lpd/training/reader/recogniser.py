"""The reader's network, and its training."""

from functools import lru_cache
from itertools import chain
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...reading.text import ALPHABET
from ..fitting import Residual, Schedule, conv_unit, fit, standardise
from .samples import Mix, Sample, Sampler

_STRIP = (128, 24)
_HEADROOM = 1.35  # a strip's height, in heights of its characters
_USUAL_PLACES = [[0, 0, 0.5, 0], [-0.35, 0, 0.27, 0], [0.35, 0, 0.27, 0]]  # the only row, the upper and the lower

FEATURES = 112

_BATCH, _MIX = 48, Mix(real=0.22, no_plate=0.01)
# Making a crop costs as much as learning from it, so each is drawn about four times, from among the latest.
_NEW_PER_STEP, _LATEST = 12, 30_000


class Along(nn.Module):
    """Lets a character see its neighbours, which settle whether a stroke is a 1 or an I."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        convolution = nn.Conv2d(channels, channels, (1, 3), padding=(0, dilation), dilation=(1, dilation), bias=False)
        self.branch = nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True))

    def forward(self, features: Tensor) -> Tensor:
        return torch.add(features, self.branch(features))


class Recogniser(nn.Module):
    """A small network finds the one or two rows of characters. A larger one reads each, cut out upright, by CTC."""

    usual: Tensor
    grid: Tensor
    moves: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.finder = nn.Sequential(
            nn.AvgPool2d(2),
            conv_unit(1, 16, 4, 2),
            conv_unit(16, 24, 3, 2),
            conv_unit(24, 32, 3, (1, 2)),
            conv_unit(32, 32, 3, (1, 2)),
            nn.Flatten(),
            nn.Linear(32 * 6 * 4, 64),
            nn.ReLU(inplace=True),
            nn.Linear(64, 13),
        )
        self.reader = nn.Sequential(
            conv_unit(1, 24, 4, 2),
            conv_unit(24, 48, 3, 2),
            Residual(48),
            conv_unit(48, 80, 3, (2, 1)),
            Residual(80),
            nn.Conv2d(80, FEATURES, (3, 1), bias=False),
            nn.BatchNorm2d(FEATURES),
            nn.ReLU(inplace=True),
            *(Along(FEATURES, dilation) for dilation in (1, 2, 5)),
        )
        self.classes = nn.Conv2d(FEATURES, len(ALPHABET) + 1, 1)
        across, down = ((torch.arange(side) + 0.5) / side * 2 - 1 for side in _STRIP)
        across, down = across.repeat(_STRIP[1]), down.repeat_interleave(_STRIP[0]) * _HEADROOM
        still = torch.zeros_like(across)
        # Where each pixel of a strip lies in the crop, and how each of a place's four numbers moves it.
        moves = [(still, still + 1), (still, across), (still, down), (down, still)]
        self.register_buffer("grid", torch.stack([across, still], 1).flatten())
        self.register_buffer("moves", torch.stack([torch.stack(move, 1).flatten() for move in moves]))
        self.register_buffer("usual", torch.tensor(_USUAL_PLACES))

    def find(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of having two rows, and the three places that a row may have."""
        found = self.finder(standardise(pixels))
        return found[:, 0], found[:, 1:].reshape(-1, 3, 4) * 0.2 + self.usual

    def features(self, pixels: Tensor, places: Tensor) -> Tensor:
        """Along the row at each place."""
        grid = (places @ self.moves + self.grid).reshape(-1, *_STRIP[::-1], 2)
        strips = functional.grid_sample(pixels.float(), grid, padding_mode="border", align_corners=False)
        features: Tensor = self.reader(standardise(strips))
        return features

    def characters(self, features: Tensor) -> Tensor:
        """The logits of each step of each row."""
        return torch.transpose(self.classes(features)[:, :, 0], 1, 2)


def _loss(network: Recogniser, samples: list[Sample], rng: Random) -> Tensor:
    device = network.grid.device
    pixels = torch.from_numpy(np.stack([sample.crop for sample in samples])[:, None]).to(device)
    two_rows, places = network.find(pixels)
    owners = [index for index, sample in enumerate(samples) for _ in sample.rows]
    slots = [slot for sample in samples for slot in ([1, 2] if len(sample.rows) == 2 else [0])]
    # Every batch has as many rows, as the convolution library keeps a plan for each size that it meets.
    owners, places = owners[:_BATCH], places[owners[:_BATCH], slots[:_BATCH]]
    texts = list(chain.from_iterable(sample.rows for sample in samples))[:_BATCH]
    true = torch.from_numpy(np.concatenate([sample.places for sample in samples])[:_BATCH]).float().to(device)
    misplaced = functional.smooth_l1_loss(places, torch.where(true.isnan(), places.detach(), true), beta=0.02)
    miscounted = functional.binary_cross_entropy_with_logits(
        two_rows, torch.tensor([len(sample.rows) - 1.0 for sample in samples], device=device)
    )
    shake = np.random.default_rng(rng.getrandbits(32)).normal(0, [0.025, 0.02, 0.02, 0.008], (_BATCH, 4))
    # Real plates have no known place, so the finder learns them only from how well they then read, and gently.
    shaken = 0.9 * places.detach() + 0.1 * places + torch.from_numpy(shake).float().to(device)
    logits = network.characters(network.features(pixels[owners], shaken))
    steps = logits.log_softmax(2).transpose(0, 1).cpu()  # not every accelerator has CTC
    classes = torch.tensor([ALPHABET.index(character) + 1 for character in "".join(texts)], dtype=torch.long)
    lengths = torch.tensor([len(text) for text in texts])
    misread = functional.ctc_loss(steps, classes, torch.full_like(lengths, len(steps)), lengths, reduction="sum")
    return misread / len(classes) + 2 * misplaced + 0.2 * miscounted


def train_recogniser(sampler: Sampler, schedule: Schedule) -> Recogniser:
    torch.manual_seed(schedule.seed)
    network = Recogniser()

    @lru_cache(2 * _LATEST // _NEW_PER_STEP)
    def lot(number: int) -> list[Sample]:
        return sampler.draw(_NEW_PER_STEP, _MIX, Random(f"{schedule.seed}/{number}"))

    def loss_at(rng: Random, step: int) -> Tensor:
        newest = step * _NEW_PER_STEP + _BATCH
        numbers = range(max(0, newest - min(_LATEST, newest // 4 + _BATCH)), newest)
        chosen = [lot(number // _NEW_PER_STEP)[number % _NEW_PER_STEP] for number in rng.sample(numbers, _BATCH)]
        return _loss(network, chosen, rng)

    fit(network, loss_at, schedule)
    return network
