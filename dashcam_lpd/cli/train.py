"""The `train` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..base.errors import UserError, needing_extra
from ..files.guard import Guard
from . import options as shared
from .groups import option_group
from .output import counted, say, wrote

_CASCADES = ("haar", "two-level", "mct", "sobel", "snow")
_APPLIES_TO = {
    "--steps": ("conv", "faces", "reader"),
    "--window": _CASCADES,
    "--stages": _CASCADES,
    "--no-ranking": ("haar", "two-level", "sobel"),
    "--learner ffs": ("haar", "two-level", "sobel"),
    "--learner discrete": ("mct",),
    "--xml": ("haar",),
    "--fonts": ("reader",),
    "--teacher": ("reader",),
    "--batch": ("conv", "faces"),
}


@option_group("guard", shared.make_guard)
def train(
    kind: Annotated[
        Literal["conv", "haar", "two-level", "mct", "sobel", "snow", "faces", "reader"],
        typer.Argument(case_sensitive=False),
    ],
    data: Annotated[Path, typer.Argument(help="A folder of pictures with labels.csv, or YOLO, VOC or COCO labels.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The model file.", show_default="KIND.npz")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="The same seed and data give the same model.")] = 0,
    steps: Annotated[int | None, typer.Option(min=1, help="conv, faces, reader: optimiser steps.")] = None,
    batch: Annotated[
        int | None, typer.Option(min=2, max=4096, help="conv, faces: views in a step.", show_default="48")
    ] = None,
    window: Annotated[str | None, typer.Option(help="Cascades: the window's shape.", show_default="44x22")] = None,
    stages: Annotated[int | None, typer.Option(min=1, max=50, help="Cascades: at most this many stages.")] = None,
    learner: Annotated[
        Literal["ffs", "discrete"] | None, typer.Option(help="Cascades: another learner than the method's.")
    ] = None,
    ranking: Annotated[bool, typer.Option(help="Haar cascades: choose from ranked short lists of features.")] = True,
    xml: Annotated[Path | None, typer.Option(help="haar: also write the cascade as OpenCV XML.")] = None,
    fonts: Annotated[Path | None, typer.Option(help="reader: a folder of fonts to render plates in.")] = None,
    teacher: Annotated[
        Path | None,
        typer.Option(help="reader: a PP-OCR network to label real plates.", exists=True),
    ] = None,
    *,
    guard: Guard,
) -> None:
    """Train a plate detector, the face detector or the plate reader on your own pictures."""
    given = {
        "--steps": steps,
        "--batch": batch,
        "--window": window,
        "--stages": stages,
        "--no-ranking": not ranking,
        "--xml": xml,
    }
    for option, value in (given | {f"--learner {learner}": learner, "--fonts": fonts, "--teacher": teacher}).items():
        if value and kind not in _APPLIES_TO[option]:
            raise UserError(f"{option} is for {', '.join(_APPLIES_TO[option])}, not {kind}")
    if kind == "reader" and not fonts:
        raise UserError("the reader learns from rendered plates, so needs --fonts FOLDER")
    from ..files.paths import unused_path
    from ..training.dataset import check_pictures, load_dataset

    shape = shared.parse_size("--window", window or "44x22")
    output, images = output or unused_path(Path(f"{kind}.npz")), load_dataset(data)
    guard.protect([*(image.path for image in images), *data.glob("*.*")])
    guard.claim_files(output, xml)
    if kind in _CASCADES:
        from ..training.cascades.export import export_xml
        from ..training.cascades.trainer import Choices, train_cascade

        choices = Choices(shape, stages, seed, ranking, learner)
        check_pictures(images)
        detector = train_cascade(kind, images, choices)
        detector.save(output)
        if xml:
            export_xml(detector.scanner, xml)
    else:
        with needing_extra(f"train {kind}", "train"):
            from ..training.conv.trainer import train_conv
            from ..training.reader.trainer import train_reader

        check_pictures(images)
        if fonts:
            train_reader(images, output, steps, seed, fonts, teacher, say)
        else:
            train_conv(kind, images, output, steps, batch, seed)
    plates = counted(sum(len(image.plates) for image in images), "face" if kind == "faces" else "plate")
    say(f"Trained {kind} on {plates} in {counted(len(images), 'picture')}{wrote([output, xml])}")
