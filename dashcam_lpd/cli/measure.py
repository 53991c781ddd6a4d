"""The commands that measure accuracy and speed."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..base.errors import needing_extra
from . import options as shared
from .output import printable, say

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _show(figures: dict[str, float], as_json: bool) -> None:
    rounded = {name: round(value, 3) for name, value in figures.items()}
    width = max(map(len, rounded))
    typer.echo(json.dumps(rounded) if as_json else "\n".join(f"{n:<{width}}  {v:g}" for n, v in rounded.items()))


def evaluate(
    data: Annotated[Path, typer.Argument(help="A folder of images or clips, or one clip.", exists=True)],
    labels: Annotated[
        Path | None, typer.Option(help="Our CSV, MOT text, or a folder of MOT text.", show_default="in DATA")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for the plot and error sheet.")
    ] = None,
    iou: Annotated[float, typer.Option(min=0.01, max=1, callback=shared.finite, help="The IoU of a right box.")] = 0.4,
    detector: shared.DetectorName = "conv",
    every: shared.Every = None,
    min_confidence: shared.MinConfidence = None,
    ignore: shared.Ignore = None,
    read: Annotated[bool, typer.Option("--read", help="Also score the text against the labels' text column.")] = False,
    pattern: shared.PatternText = None,
    reader: shared.ReaderModel = None,
    as_json: AsJson = False,
    config: shared.Config = None,
) -> None:
    """Score the product on your own labelled stills or clips."""
    recipe = shared.make_recipe(
        detector, every=every, min_confidence=min_confidence, ignore=ignore, read=read, pattern=pattern, reader=reader
    )
    from ..card.outputs import default_output

    with needing_extra("evaluate", "evaluate"):
        from ..commands.evaluation.run import evaluate_data

    output = output or default_output([data], "evaluation")
    _show(evaluate_data(data, labels, recipe, output, iou, 0.5 if min_confidence is None else min_confidence), as_json)
    say(f"The plots and the worst errors are in {output}")


def bench(
    clip: Annotated[Path | None, typer.Argument(help="A clip to time.", show_default="a sample")] = None,
    detector: shared.DetectorName = "conv",
    every: shared.Every = None,
    as_json: AsJson = False,
    config: shared.Config = None,
) -> None:
    """Time the frame loop, each of its stages, and decoding alone."""
    recipe = shared.make_recipe(detector, every=every)
    from ..base.assets import SAMPLES
    from ..commands.evaluation.timing import time_clip

    clip = clip or SAMPLES / "day.mp4"
    figures = time_clip(clip, recipe)
    say(printable(f"{clip}; the stages are in milliseconds of CPU time a frame"))
    _show(figures, as_json)
