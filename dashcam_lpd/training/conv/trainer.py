"""Training the whole convolutional cascade: the coarse level, then the fine level in rounds of mining."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from ...core import Detection, Scene
from ...detection.conv import WINDOW, ConvDetector, propose
from ...vision.modelfile import save_model
from ...vision.networks import Network
from ..dataset import digest
from ..fitting import Schedule, checkpoint_folder, to_onnx
from ..pictures import LabelledImage
from .coarse import train_coarse
from .fine import Mistake, mine_mistakes, train_fine
from .networks import Fine

STEPS = 36_000
# Each round of the fine level: its share of the steps, its learning rate, and the scales to mine mistakes at.
_ROUNDS = ((1 / 9, 2.5e-3, (1.0, 0.6)), (2 / 9, 2e-3, (1.0,)), (6 / 9, 2e-3, (1.25, 0.6)))


def train_conv(images: Sequence[LabelledImage], output: Path, steps: int | None, seed: int) -> None:
    """`steps` is for each level."""
    steps = steps or STEPS
    with checkpoint_folder(output) as folder:
        schedule = Schedule("coarse", steps, seed, folder / "coarse", digest(images), 4e-3, 0.03)
        graphs = {"coarse": to_onnx(train_coarse(images, schedule), (1, 1, 64, 64), (2, 3))}
        coarse = Network(graphs["coarse"].tobytes())
        torch.manual_seed(seed)
        fine = Fine()
        scan: Callable[[Scene], list[Detection]] = lambda scene: propose(coarse, scene.equalised)  # noqa: E731
        kept: list[Mistake] = []
        for number, (share, rate, scales) in enumerate(_ROUNDS, 1):
            name = f"fine{number}"
            mistakes = kept + mine_mistakes(images, scan, scales)
            own = {"steps": max(1, round(steps * share)), "learning_rate": rate, "weight_decay": 0.08}
            train_fine(fine, images, mistakes, replace(schedule, name=name, checkpoint=folder / name, **own))  # type: ignore[arg-type]
            graphs["fine"] = to_onnx(fine, (1, 1, *WINDOW[::-1]), ())
            # From here on the whole cascade mines. Its boxes fit its mistakes as neatly as they fit plates, and a
            # network that never saw such boxes takes a neat fit for proof.
            scan = ConvDetector(coarse, Network(graphs["fine"].tobytes())).detect
            kept = mistakes if number > 1 else []
        save_model(output, "conv", graphs)
