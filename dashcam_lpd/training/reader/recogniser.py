"""The reader's network, and its training on rendered and model-labelled plates."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core import Box, Image
from ...preprocess import resample
from ...reading.straighten import straighten
from ...reading.text import ALPHABET
from ..augment import View, degrade, log_uniform, random_tone
from ..fitting import Residual, Schedule, best_device, conv_unit, fit, standardise
from ..pictures import LabelledImage
from .rendering import Glyphs, render_plate
from .teacher import RealPlate

_RENDERED, _REAL = 25, 7  # crops of each batch


class Recogniser(nn.Module):
    """Gives CTC logits for an upper row of text and then a lower one. Each row finds its own height by attention."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            conv_unit(1, 16, 4, 2), conv_unit(16, 40, 3, 2), Residual(40), conv_unit(40, 72, 3, (2, 1)), Residual(72)
        )
        self.attention = nn.Conv2d(72, 2, (1, 5), padding=(0, 2))
        self.heights = nn.Parameter(torch.tensor([[1.0, 2, 2, 1, 0, -1], [-3, -3, -2, 0, 2, 1]])[None, :, :, None])
        self.sequence = nn.Sequential(_along(144, 96, 3, 1), _along(96, 96, 3, 2))
        self.classes = nn.Conv1d(96, len(ALPHABET) + 1, 1)
        self.skip = nn.Conv1d(144, len(ALPHABET) + 1, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.features(standardise(pixels))
        weights = (self.attention(features) + self.heights).softmax(2)
        upper, lower = ((features * weights[:, row : row + 1]).sum(2) for row in (0, 1))
        # Each row also sees the other, which tells the lower one whether it is only a repeat of the upper.
        rows = torch.cat([torch.cat([upper, lower], 1), torch.cat([lower, -upper], 1)], 2)
        return (self.classes(self.sequence(rows)) + self.skip(rows)).transpose(1, 2)


def _along(inputs: int, outputs: int, kernel: int, dilation: int) -> nn.Sequential:
    convolution = nn.Conv1d(inputs, outputs, kernel, padding=dilation * (kernel // 2), dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs), nn.ReLU())


def _photograph(picture: Image, plate: Box, width: float, rng: Random) -> Image:
    """The reader's crop of a plate, had a camera seen it `width` pixels wide and the detector boxed it."""
    size = round(width * 1.4), round(width * (plate.h / plate.w * 1.6 + 0.25))
    view = View((plate.cx, plate.cy), width / plate.w, size, rng, mirror=False)
    luma, box = cv2.LUT(view.render(picture), random_tone(rng)), view.place(plate)
    if rng.random() < 0.3:  # a shadow's edge
        shade = np.ones((8, 8), np.float32)
        shade[: rng.randint(2, 5), : rng.choice([4, 8, 8])] = rng.uniform(0.4, 0.8)
        luma = (luma * cv2.resize(shade, size)).astype(np.uint8)
    box = box.moved(rng.gauss(0, 0.015) * box.w, rng.gauss(0, 0.04) * box.h)
    box = box.grown(rng.uniform(0.93, 1.15), rng.uniform(0.82, 1.3))
    worn = degrade(luma, width * 0.3, rng)
    return straighten(worn if rng.random() < 0.5 else cv2.addWeighted(worn, 0.5, luma, 0.5, 0), box)


def _rendered(cars: Sequence[LabelledImage], fonts: Sequence[Glyphs], rng: Random) -> tuple[Image, str]:
    car = rng.choice(cars)
    around = rng.choice(car.plates)
    artwork = resample(car.luma, around.moved(0, -3 * around.h).grown(2, 2), (rng.randint(6, 60), rng.randint(4, 30)))
    plate, text = render_plate(fonts, artwork, rng)
    height, width = plate.shape
    picture = resample(car.luma, around.grown(1.6, 2), (width + 120, 2 * height + 40))
    box = Box(60, height // 2 + 20, width, height)
    picture[box.slices(*picture.shape[::-1])] = plate
    slant = rng.gauss(0, 0.08)
    picture = cv2.warpAffine(picture, np.array([[1, slant, -slant * box.cy], [0, 1, 0]]), picture.shape[::-1])
    return _photograph(picture, box, log_uniform(rng, 40, 180), rng), text


def train_recogniser(
    images: Sequence[LabelledImage], real: Sequence[RealPlate], fonts: Sequence[Glyphs], schedule: Schedule
) -> Recogniser:
    torch.manual_seed(schedule.seed)
    network, device = Recogniser(), best_device()
    cars = [image for image in images if image.plates]

    def loss_at(rng: Random) -> Tensor:
        samples = [
            (_photograph(plate.image.luma, plate.box, plate.box.w * rng.uniform(0.85, 1.6), rng), plate.text)
            for plate in (rng.choices(real, k=_REAL) if real else [])
        ]
        samples += [_rendered(cars, fonts, rng) for _ in range(_RENDERED + _REAL - len(samples))]
        crops, texts = zip(*samples, strict=True)
        logits = network(torch.from_numpy(np.stack(crops)[:, None]).to(device))
        classes = torch.tensor([ALPHABET.index(character) + 1 for character in "".join(texts)])
        steps = logits.log_softmax(2).transpose(0, 1).cpu()  # not every accelerator has this loss
        lengths = torch.tensor([len(text) for text in texts])
        return functional.ctc_loss(steps, classes, torch.full_like(lengths, len(steps)), lengths)

    fit(network, loss_at, schedule)
    return network
