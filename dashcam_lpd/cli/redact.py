"""The `redact` command."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from . import options as shared
from .output import conclude, counted, wrote

_DECIDE_IDS = ("detector", "every", "min_confidence", "ignore", "stream")


def _as_track_would(context: typer.Context, config: Path | None) -> dict[str, Any]:
    """The options that `track` would have, given the same settings file and those of ours that were typed."""
    root = context.find_root()
    arguments = [*([f"--config={config}"] if config else []), "clip"]
    track = root.command.commands["track"].make_context("track", arguments, root)  # type: ignore[attr-defined]
    is_typed = {name: getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE" for name in _DECIDE_IDS}
    return {name: (context if is_typed[name] else track).params[name] for name in _DECIDE_IDS}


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
    detector: shared.DetectorName = "conv",
    every: shared.Every = None,
    min_confidence: Annotated[
        float | None, shared.confidence_option("As given to track, so that ids agree. It uncovers nothing.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="As given to track, so that ids agree. Plates there are still covered.")
    ] = None,
    stream: shared.Stream = 0,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    config: shared.Config = None,
) -> None:
    """Cover every plate in clips or images, so that they can be shared. Faces are not covered."""
    recipe = shared.make_recipe(detector)
    from ..batch.workers import Workers
    from ..commands.redaction.job import Options
    from ..commands.redaction.run import redact_files
    from ..core.regions import Region

    masks = tuple(map(Region.parse, mask or ()))
    numbering = shared.make_recipe(**_as_track_would(context, config))
    kept_ids = tuple(keep or ())
    options = Options(recipe.detector, every, stream, style, masks, kept_ids, numbering, bool(csv), bool(sheet))
    outcome, dropped = redact_files(
        inputs, output, options, Workers(jobs, scheduler), tracks=tracks, csv=csv, sheet=sheet, config=config
    )
    kept = f" and left {', '.join(f'#{track_id}' for track_id in keep)} readable" if keep else ""
    conclude(
        outcome,
        f"Covered {counted(outcome.plates, 'plate')} and look-alikes{kept} in {counted(outcome.frames, 'frame')} of "
        f"{counted(outcome.files, 'file')} at {outcome.fps:.0f} fps; faces are not covered; "
        f"dropped {', '.join(dropped)}{wrote([output, csv, sheet])}",
    )
