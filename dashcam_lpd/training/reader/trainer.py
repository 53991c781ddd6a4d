"""Training the plate reader."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from ...reading.straighten import CROP
from ...vision.modelfile import save_model
from ..dataset import digest
from ..fitting import Schedule, checkpoint_folder, to_onnx
from ..pictures import LabelledImage
from .judge import JudgedRecogniser, train_judge
from .recogniser import train_recogniser
from .samples import Sampler
from .teacher import Teacher, label_plates, written_plates
from .typefaces import load_fonts

STEPS = 40_000
_JUDGE_SHARE = 0.05  # of the steps


def train_reader(
    images: Sequence[LabelledImage],
    output: Path,
    steps: int | None,
    seed: int,
    fonts: Path,
    teacher: Path | None,
    say: Callable[[str], None],
) -> None:
    glyphs = load_fonts(fonts)
    real = written_plates(images) + (label_plates(images, Teacher(teacher)) if teacher else [])
    say(f"{len(glyphs)} fonts, and {len(real):,} real plates with text")
    with checkpoint_folder(output) as folder:
        data = f"{digest(images)} {len(glyphs)} {len(real)}"
        schedule = Schedule("recogniser", steps or STEPS, seed, folder / "reader", data, muon=True)
        sampler = Sampler(images, real, glyphs)
        recogniser = train_recogniser(sampler, schedule)
        judging = Schedule(
            "judge", math.ceil(schedule.steps * _JUDGE_SHARE), seed, folder / "reader-judge", data, muon=True
        )
        network = JudgedRecogniser(recogniser, train_judge(recogniser, sampler, judging))
        save_model(output, "reader", {"recogniser": to_onnx(network, (1, 1, *CROP[::-1]), ())})
