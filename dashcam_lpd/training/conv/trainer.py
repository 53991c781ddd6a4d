"""Training the convolutional cascade: both levels at once, in rounds, each on the mistakes of those before."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...base.threads import map_on_threads
from ...detection.conv import WINDOW, ConvDetector
from ...vision.modelfile import save_model
from ...vision.networks import Network
from ..dataset import digest
from ..fitting import Schedule, best_device, checkpoint_folder, fit, to_onnx
from ..pictures import LabelledImage
from .batches import Batch, Batches
from .cascade import ConvCascade
from .mining import Mistake, mine_mistakes
from .scenes import Picture
from .teacher import ResNetTeacher

STEPS, BATCH = 36_000, 32


class _Round(NamedTuple):
    share: float
    """Of the steps."""
    mining_scale: float | None
    """The size at which the pictures are then searched for mistakes."""


_ROUNDS = (_Round(0.07, 1.0), _Round(0.23, 0.8), _Round(0.7, None))


def train_conv(
    images: Sequence[LabelledImage], output: Path, steps: int | None, batch: int | None, seed: int, teacher: Path | None
) -> None:
    steps, batch = steps or STEPS, batch or BATCH
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True  # every batch has the same shape
    cascade = ConvCascade(ResNetTeacher(teacher) if teacher else None)
    pictures, data = list(map_on_threads(Picture.of, images)), f"{digest(images)}/{batch}/{bool(teacher)}"
    mistakes: list[Mistake] = []
    with checkpoint_folder(output) as folder:
        for number, (share, scale) in enumerate(_ROUNDS, 1):
            if cascade.teacher and scale is None:
                cascade.teacher.requires_grad_(False)
                cascade.teacher_is_ready = True
            name = f"cascade{number}"
            rate = 1.2e-3 if cascade.teacher and scale else 4e-3
            schedule = Schedule(name, max(1, round(steps * share)), seed, folder / name, data, rate, muon=True)
            _fit(cascade, Batches(pictures, mistakes, batch, f"{seed}/{name}"), schedule)
            graphs = _graphs(cascade)
            if scale:
                detector = ConvDetector(Network(graphs["coarse"].tobytes()), Network(graphs["fine"].tobytes()))
                mistakes += mine_mistakes(pictures, detector, scale)
        save_model(output, "conv", graphs)


def _graphs(cascade: ConvCascade) -> dict[str, NDArray[np.uint8]]:
    return {
        "coarse": to_onnx(cascade.coarse, (1, 1, 64, 64), (2, 3)),
        "fine": to_onnx(cascade.fine, (1, 1, *WINDOW[::-1]), ()),
    }


def _fit(cascade: ConvCascade, batches: Batches, schedule: Schedule) -> None:
    device = best_device()
    stream: Iterator[Batch] | None = None
    noise = torch.Generator(device)
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16") if device.type == "cpu" else device.type == "cuda"

    def loss_at(rng: Random, step: int) -> Tensor:
        nonlocal stream
        stream = stream or batches.from_step(step)
        # Weights cached by a look that needs no gradients would get none from the next.
        with torch.autocast(device.type, torch.bfloat16, enabled=bool(has_bfloat16), cache_enabled=False):
            loss, errors = cascade(next(stream), noise.manual_seed(rng.getrandbits(48)))
        batches.learn(step, errors, rng)
        return loss

    fit(cascade, loss_at, schedule, batches.state)
