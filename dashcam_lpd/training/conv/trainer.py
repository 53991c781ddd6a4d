"""Training the convolutional cascade: both levels at once, and then again with the mistakes that they make."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...base.threads import map_on_threads
from ...vision.modelfile import save_model
from ...vision.networks import Network
from ..dataset import digest
from ..fitting import Schedule, best_device, checkpoint_folder, fit, to_onnx
from ..pictures import LabelledImage
from .batches import Batch, Batches
from .cascade import ConvCascade
from .faces import FACES
from .mining import Mistake, mine_mistakes
from .plates import PLATES
from .scenes import Picture

_QUARRIES = {"conv": PLATES, "faces": FACES}
_BATCH = 48
_FIRST_ROUND = 0.18  # of the steps
_MINING_SCALE = 0.9


def train_conv(
    kind: str, images: Sequence[LabelledImage], output: Path, steps: int | None, batch: int | None, seed: int
) -> None:
    quarry = _QUARRIES[kind]
    steps, batch = steps or quarry.steps, batch or _BATCH
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True  # every batch has the same shape
    cascade, pictures = ConvCascade(quarry.detector.lens), list(map_on_threads(partial(Picture.of, quarry), images))
    data = f"{digest(images)}/{batch}"
    with checkpoint_folder(output) as folder:

        def train(name: str, share: float, mistakes: Sequence[Mistake]) -> dict[str, NDArray[np.uint8]]:
            schedule = Schedule(name, max(1, round(steps * share)), seed, folder / name, data, 4e-3, muon=True)
            _fit(cascade, Batches(quarry, pictures, mistakes, batch, f"{seed}/{name}"), schedule)
            return _graphs(cascade)

        first = train("cascade1", _FIRST_ROUND, [])
        detector = quarry.detector(Network(first["coarse"].tobytes()), Network(first["fine"].tobytes()))
        mistakes = mine_mistakes(pictures, detector, _MINING_SCALE)
        save_model(output, kind, train("cascade2", 1 - _FIRST_ROUND, mistakes))


def _graphs(cascade: ConvCascade) -> dict[str, NDArray[np.uint8]]:
    return {
        "coarse": to_onnx(cascade.coarse, (1, 1, 64, 64), (2, 3)),
        "fine": to_onnx(cascade.fine, (1, 1, *cascade.lens.window[::-1]), ()),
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
