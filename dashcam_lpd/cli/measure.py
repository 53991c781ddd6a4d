"""The commands that measure accuracy and speed."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..base.errors import needing_extra
from ..files.guard import Guard
from . import options as shared
from .groups import option_group
from .output import printable, say

if TYPE_CHECKING:
    from ..loop.recipe import Recipe

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _show(figures: dict[str, float], as_json: bool) -> None:
    rounded = {name: round(value, 3) for name, value in figures.items()}
    width = max(map(len, rounded))
    typer.echo(json.dumps(rounded) if as_json else "\n".join(f"{n:<{width}}  {v:g}" for n, v in rounded.items()))


@option_group("guard", shared.make_guard)
@option_group("recipe", shared.make_recipe, without=("stream",))
def evaluate(
    context: typer.Context,
    data: Annotated[Path, typer.Argument(help="A folder of images or clips, or one clip.", exists=True)],
    labels: Annotated[
        Path | None, typer.Option(help="Our CSV, MOT text, or a folder of MOT text.", show_default="in DATA")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for the plot and error sheet.")
    ] = None,
    iou: Annotated[float, typer.Option(min=0.01, max=1, callback=shared.finite, help="The IoU of a right box.")] = 0.4,
    as_json: AsJson = False,
    *,
    recipe: "Recipe",
    guard: Guard,
) -> None:
    """Score the product on your own labelled stills or clips; with --read, its texts too."""
    from ..footage.output_names import default_output

    with needing_extra("evaluate", "evaluate"):
        from ..commands.evaluation.run import evaluate_data

    output = output or default_output([data], "evaluation")
    least = 0.5 if context.params["min_confidence"] is None else recipe.settings.min_confidence
    _show(evaluate_data(data, labels, recipe, guard.claim_folder(output), iou, least), as_json)
    say(f"The plots and the worst errors are in {output}")


@option_group("guard", shared.make_guard)
@option_group("recipe", shared.make_recipe, without=("min_confidence", "ignore", "stream", *shared.READING))
def bench(
    clip: Annotated[Path | None, typer.Argument(help="A clip to time.", show_default="a sample")] = None,
    as_json: AsJson = False,
    *,
    recipe: "Recipe",
    guard: Guard,
) -> None:
    """Time the frame loop, each of its stages, and decoding alone."""
    from ..base.assets import SAMPLES
    from ..commands.evaluation.timing import time_clip

    clip = clip or SAMPLES / "day.mp4"
    figures = time_clip(clip, recipe)
    say(printable(f"{clip}; the stages are in milliseconds of CPU time a frame"))
    _show(figures, as_json)
