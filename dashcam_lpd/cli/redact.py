"""The `redact` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..base.errors import UserError
from ..files.guard import Guard
from . import options as shared
from .groups import option_group
from .output import conclude, counted, wrote

if TYPE_CHECKING:
    from ..batch.executor import Executor
    from ..loop.recipe import Recipe

_DECIDE_IDS = ("detector", "every", "min_confidence", "ignore", "stream")


def _as_track_would(context: typer.Context) -> dict[str, Any]:
    """The options that `track` would have, given the same settings file and those of ours that were typed."""
    root, config = context.find_root(), context.params["config"]
    arguments = [*([f"--config={config}"] if config else []), "clip"]
    track = root.command.commands["track"].make_context("track", arguments, root)  # type: ignore[attr-defined]
    is_typed = {name: getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE" for name in _DECIDE_IDS}
    return {name: (context if is_typed[name] else track).params[name] for name in _DECIDE_IDS}


@option_group("guard", shared.make_guard)
@option_group("executor", shared.make_executor)
@option_group("recipe", shared.make_recipe, without=("min_confidence", "ignore", *shared.READING))
def redact(
    context: typer.Context,
    inputs: shared.Inputs,
    output: Annotated[Path, typer.Option("--output", "-o", help="The copy; a folder for several inputs.")],
    style: Annotated[
        Literal["blur", "mosaic", "fill"], typer.Option(case_sensitive=False, help="How plates are covered.")
    ] = "blur",
    mask: Annotated[
        list[str] | None, typer.Option(help="A fixed region to fill: x,y,w,h in pixels or %, or such as bottom:8%.")
    ] = None,
    keep: Annotated[list[int] | None, typer.Option(min=1, help="The id of a plate to leave readable.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Write the covered boxes here, to review or edit.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="Write a contact sheet of the plates, still readable.")] = None,
    tracks: Annotated[Path | None, typer.Option(help="Cover the boxes in this CSV instead of searching.")] = None,
    min_confidence: Annotated[
        float | None, shared.confidence_option("As given to track, so that ids agree. It uncovers nothing.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="As given to track, so that ids agree. Plates there are still covered.")
    ] = None,
    *,
    recipe: "Recipe",
    executor: "Executor",
    guard: Guard,
) -> None:
    """Cover every plate in clips or images, so that they can be shared. Faces are not covered."""
    from ..commands.redaction.choices import RedactionChoices
    from ..commands.redaction.run import RedactionFiles, RedactionRun
    from ..core.regions import Region

    numbering = shared.make_recipe(context, **_as_track_would(context))
    if keep and not tracks and numbering.stream != recipe.stream:
        raise UserError(
            f"--keep takes the ids of track, which {context.params['config']} sets to another stream; give --stream"
        )
    masks = tuple(map(Region.parse, mask or ()))
    choices = RedactionChoices(recipe, numbering, style, masks, tuple(keep or ()), bool(csv), bool(sheet))
    redaction = RedactionRun(inputs, RedactionFiles(output, csv, sheet, tracks), choices, guard)
    outcome = redaction.run(executor)
    kept = f" and left {', '.join(f'#{track_id}' for track_id in keep)} readable" if keep else ""
    conclude(
        outcome,
        f"Covered {counted(outcome.plates, 'plate')} and look-alikes{kept} in {counted(outcome.frames, 'frame')} of "
        f"{counted(outcome.files, 'file')} at {outcome.fps:.0f} fps; faces are not covered; "
        f"dropped {', '.join(sorted(redaction.dropped))}{wrote([output, csv, sheet])}",
    )
