"""Training the plate reader."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...modelfile import save_model
from ...reading.straighten import CROP
from ..dataset import digest
from ..fitting import Schedule, checkpoint_folder, to_onnx
from ..pictures import LabelledImage
from .recogniser import train_recogniser
from .rendering import load_fonts
from .teacher import Teacher, label_plates

STEPS = 14_000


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
    real = label_plates(images, Teacher(teacher)) if teacher else []
    say(f"{len(glyphs)} fonts, and {len(real):,} real plates labelled by the teacher")
    with checkpoint_folder(output) as folder:
        data = f"{digest(images)} {len(glyphs)} {len(real)}"
        network = train_recogniser(
            images, real, glyphs, Schedule("reader", steps or STEPS, seed, folder / "reader", data)
        )
        save_model(output, "reader", {"recogniser": to_onnx(network, (1, 1, *CROP[::-1]), ())})
