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
from ...detection.faces import FaceDetector
from ...vision.modelfile import save_model
from ...vision.networks import Network
from ..dataset import digest
from ..fitting import Schedule, best_device, checkpoint_folder, fit, low_precision, to_onnx
from ..pictures import LabelledImage
from .batches import Batch, Batches
from .cascade import ConvCascade
from .cutouts import cut_out
from .faces import FACES
from .judge import train_judge
from .mining import Mistake, mine_mistakes
from .plates import PLATES
from .scenes import Picture

_QUARRIES = {"conv": PLATES, "faces": FACES}
_BATCH = 48
_FIRST_ROUND, _JUDGE_ROUND = 0.18, 5 / 6  # of the steps
_JUDGE_BATCHES = 4  # its views are far smaller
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

        def schedule(name: str, share: float) -> Schedule:
            return Schedule(name, max(1, round(steps * share)), seed, folder / name, data, 4e-3, muon=True)

        def train(name: str, share: float, mistakes: Sequence[Mistake]) -> dict[str, NDArray[np.uint8]]:
            _fit(cascade, Batches(quarry, pictures, mistakes, batch, f"{seed}/{name}"), schedule(name, share))
            return _graphs(cascade)

        first = train("cascade1", _FIRST_ROUND, [])
        mistakes = mine_mistakes(pictures, quarry.detector(*_networks(first)), _MINING_SCALE)
        graphs = train("cascade2", 1 - _FIRST_ROUND, mistakes)
        if quarry is FACES:
            faces, others = cut_out(images, FaceDetector(*_networks(graphs)))
            if others:  # or there is nothing left to learn
                graphs["judge"] = train_judge(faces, others, _JUDGE_BATCHES * batch, schedule("judge", _JUDGE_ROUND))
        save_model(output, kind, graphs)


def _networks(graphs: dict[str, NDArray[np.uint8]]) -> list[Network]:
    return [Network(graphs[level].tobytes()) for level in ("coarse", "fine")]


def _graphs(cascade: ConvCascade) -> dict[str, NDArray[np.uint8]]:
    return {
        "coarse": to_onnx(cascade.coarse, (1, 1, 64, 64), (2, 3)),
        "fine": to_onnx(cascade.fine, (1, 1, *cascade.lens.window[::-1]), ()),
    }


def _fit(cascade: ConvCascade, batches: Batches, schedule: Schedule) -> None:
    device = best_device()
    stream: Iterator[Batch] | None = None
    noise = torch.Generator(device)

    def loss_at(rng: Random, step: int) -> Tensor:
        nonlocal stream
        stream = stream or batches.from_step(step)
        with low_precision(device):
            loss, errors = cascade(next(stream), noise.manual_seed(rng.getrandbits(48)))
        batches.learn(step, errors, rng)
        return loss

    fit(cascade, loss_at, schedule, batches.state)
