"""Training the plate reader."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...reading.straighten import CROP
from ...vision.modelfile import save_model
from ..dataset import digest
from ..fitting import Schedule, checkpoint_folder, to_onnx
from ..pictures import LabelledImage
from .recogniser import train_recogniser
from .samples import Sampler
from .teacher import Teacher, label_plates
from .typefaces import load_fonts

STEPS = 40_000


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
        schedule = Schedule("recogniser", steps or STEPS, seed, folder / "reader", data, muon=True)
        network = train_recogniser(Sampler(images, real, glyphs), schedule)
        save_model(output, "reader", {"recogniser": to_onnx(network, (1, 1, *CROP[::-1]), ())})
