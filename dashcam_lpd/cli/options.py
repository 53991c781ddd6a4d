"""Options that several commands share."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..base.errors import UserError, needing_extra
from ..base.garbage import uncollected
from ..base.interrupts import uninterrupted
from ..files.guard import Guard
from .config import apply_config

if TYPE_CHECKING:
    from ..batch.executor import Executor
    from ..footage.selection import Selection
    from ..loop.recipe import Recipe


def finite(value: float | None) -> float | None:
    """NaN passes every range check."""
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter(f"{value} is not a usable number.")
    return value


def parse_size(option: str, text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*(\d{1,5})\s*[xX×]\s*(\d{1,5})\s*", text)):
        raise UserError(f"{option} {text!r} is not understood: write a width and a height, such as 64x48")
    return int(sides[1]), int(sides[2])


def confidence_option(text: str) -> Any:
    return typer.Option(min=0, max=1, callback=finite, help=text)


Inputs = Annotated[list[Path], typer.Argument(help="Files, or folders to search.", readable=False)]
Skim = Annotated[bool, typer.Option(help="Look only at a key frame a second, for plates large enough to read.")]
Config = Annotated[
    Path | None, typer.Option(is_eager=True, callback=apply_config, help="A TOML file of settings for these options.")
]
READING = ("read", "pattern", "reader")
"""The options of a recipe that are about text."""


def make_guard(context: typer.Context, config: Config = None) -> Guard:
    """The run's guard, which knows of every input that an argument or option names."""
    return context.ensure_object(Guard)


def make_recipe(
    context: typer.Context,
    detector: Annotated[
        str, typer.Option(help="conv, haar, two-level, mct, sobel, snow, a model file or an OpenCV XML.")
    ] = "conv",
    every: Annotated[
        int | None, typer.Option(min=1, help="Frames between full scans.", show_default="by frame rate")
    ] = None,
    min_confidence: Annotated[float | None, confidence_option("How sure a run of hits must be to earn an id.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A region with no plates: x,y,w,h in pixels or %, or such as bottom:15%.")
    ] = None,
    stream: Annotated[int, typer.Option(min=0, help="Which video stream of a file to use, from 0.")] = 0,
    read: Annotated[bool, typer.Option(help="Read each plate's text.")] = False,
    pattern: Annotated[
        str | None, typer.Option(help="Formats to read, such as AA99AAA: A letter, 9 digit, ? either.")
    ] = None,
    reader: Annotated[Path | None, typer.Option(help="A reader that you trained.", exists=True)] = None,
) -> "Recipe":
    """The tracking options, with their models loaded and checked."""
    with uninterrupted(), uncollected():
        require_opencv()
        from ..core.regions import Region
        from ..core.settings import Settings
        from ..detection import absolute_name
        from ..loop.recipe import Recipe

        settings = Settings(every=every, ignore=tuple(map(Region.parse, ignore or ())))
        if min_confidence is not None:
            settings = replace(settings, min_confidence=min_confidence)
        read = read or pattern is not None or reader is not None
        recipe = Recipe(settings, absolute_name(detector), stream, read, pattern, reader and reader.absolute())
        recipe.target()  # so that a bad model is reported before any work starts
        recipe.reader()
    make_guard(context).protect(recipe.models)
    return recipe


def make_selection(
    start: Annotated[
        str | None, typer.Option("--from", help="Begin here: 2026-05-01 14:30, 14:30, or +1:30 into one clip.")
    ] = None,
    end: Annotated[str | None, typer.Option("--to", help="Stop here; written like --from.")] = None,
    clock_offset: Annotated[
        str, typer.Option(help="Add this to the camera's clock, such as +1h or -2m30s.", show_default=False)
    ] = "0",
) -> "Selection":
    from ..footage.selection import Selection
    from ..footage.typed_times import TypedTime, clock_shift

    return Selection(
        None if start is None else TypedTime("--from", start),
        None if end is None else TypedTime("--to", end, is_end=True),
        clock_shift(clock_offset),
    )


def make_executor(
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Files to run at once.", show_default="one a core")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler to send the work to.")] = None,
) -> "Executor":
    if scheduler is None:
        from ..batch.local import LocalExecutor

        return LocalExecutor(jobs)
    with needing_extra("--scheduler", "cluster"):
        from ..batch.cluster import DaskExecutor
    return DaskExecutor(scheduler)


def require_opencv() -> None:
    """Say what is wrong with the two ways in which OpenCV's installation is commonly broken."""
    try:
        import cv2
    except ImportError as error:
        raise UserError(f"OpenCV does not load ({error}); on Debian, install libgl1 and libglib2.0-0") from None
    if not hasattr(cv2, "TrackerKCF"):
        from importlib import metadata

        wheels = " ".join(sorted(set(metadata.packages_distributions().get("cv2", []))))
        raise UserError(
            f"another OpenCV wheel replaced ours; run pip uninstall {wheels}, then pip install opencv-contrib-python"
        )
