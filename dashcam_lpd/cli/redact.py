"""The `redact` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..base.errors import UserError
from ..files.guard import Guard
from . import options as shared
from .config import OWN_KEYS
from .groups import option_group
from .output import conclude, counted, wrote

if TYPE_CHECKING:
    from ..batch.executor import Executor
    from ..footage.selection import Selection
    from ..loop.recipe import Recipe

_DECIDE_IDS = ("detector", "every", "min_confidence", "ignore", "stream")


def _is_typed(context: typer.Context, name: str) -> bool:
    return getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"


def _as_track_would(context: typer.Context) -> dict[str, Any]:
    """The options that `track` would have, given the same settings file and those of ours that were typed."""
    root, config = context.find_root(), context.params["config"]
    arguments = [*([f"--config={config}"] if config else []), "clip"]
    track = root.command.commands["track"].make_context("track", arguments, root)  # type: ignore[attr-defined]
    return {name: (context if _is_typed(context, name) else track).params[name] for name in _DECIDE_IDS}


def _of_overlays(count: int, files: int) -> str:
    if not count:
        return "no burnt-in text was found (--mask covers any that was missed)"
    where = f" in {counted(count, 'file')}, and none was found in {files - count:,}" if count < files else ""
    return f"the strip of burnt-in text is covered (--keep-overlay keeps it){where}"


@option_group("guard", shared.make_guard)
@option_group("executor", shared.make_executor)
@option_group("selection", shared.make_selection)
@option_group("recipe", shared.make_recipe, without=("min_confidence", "ignore", *shared.READING))
def redact(
    context: typer.Context,
    inputs: shared.Inputs,
    output: Annotated[Path, typer.Option("--output", "-o", help="The copy; a folder for several inputs.")],
    style: Annotated[
        Literal["blur", "mosaic", "fill"], typer.Option(case_sensitive=False, help="How plates and faces are covered.")
    ] = "blur",
    mask: Annotated[
        list[str] | None, typer.Option(help="A fixed region to fill: x,y,w,h in pixels or %, or such as bottom:8%.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A region to leave as it is, such as a logo's; written like --mask.")
    ] = None,
    faces: Annotated[bool, typer.Option(help="Cover faces too.")] = True,
    face_model: Annotated[Path | None, typer.Option(help="A face detector that you trained.", exists=True)] = None,
    keep_overlay: Annotated[
        bool, typer.Option("--keep-overlay", help="Leave the burnt-in date, speed and position readable.")
    ] = False,
    mute: Annotated[bool, typer.Option("--mute", help="Drop the sound.")] = False,
    quality: Annotated[
        Literal["low", "normal", "high"], typer.Option(case_sensitive=False, help="Of a video: low is the smallest.")
    ] = "normal",
    keep: Annotated[list[int] | None, typer.Option(min=1, help="The id of a plate to leave readable.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Write the covered boxes here, to review or edit.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="Write a contact sheet of the plates, still readable.")] = None,
    tracks: Annotated[Path | None, typer.Option(help="Cover the boxes in this CSV instead of searching.")] = None,
    min_confidence: Annotated[
        float | None, shared.confidence_option("As given to track, so that ids agree. It uncovers nothing.")
    ] = None,
    *,
    selection: "Selection",
    recipe: "Recipe",
    executor: "Executor",
    guard: Guard,
) -> None:
    """Cover every plate and face in clips or images, so that they can be shared."""
    from ..commands.redaction.choices import RedactionChoices
    from ..commands.redaction.run import RedactionFiles, RedactionRun
    from ..core.regions import Region

    numbering = shared.make_recipe(context, **_as_track_would(context))
    if keep and not tracks and numbering.stream != recipe.stream:
        raise UserError(
            f"--keep takes the ids of track, which {context.params['config']} sets to another stream; give --stream"
        )
    # A region that a settings file gives to every command was meant for the search, and must not uncover anything.
    is_ours = _is_typed(context, "ignore") or "ignore" in context.meta.get(OWN_KEYS, ())
    choices = RedactionChoices(
        recipe,
        numbering,
        style,
        masks=tuple(map(Region.parse, mask or ())),
        keep=tuple(keep or ()),
        with_rows=bool(csv),
        with_tiles=bool(sheet),
        ignore=tuple(map(Region.parse, ignore or ())) if is_ours else (),
        quality=quality,
        mute=mute,
        faces=faces,
        face_model=face_model.absolute() if face_model else RedactionChoices.face_model,
        keep_overlay=keep_overlay,
    )
    redaction = RedactionRun(inputs, RedactionFiles(output, csv, sheet, tracks), choices, guard, selection)
    outcome = redaction.run(executor)
    kept = f", and left {', '.join(f'#{track_id}' for track_id in keep)} readable" if keep else ""
    with_faces = f" and {counted(redaction.faces, 'face')}" if faces else ""
    extent = counted(outcome.files, "file")
    if outcome.frames > outcome.files:
        extent = f"{counted(outcome.frames, 'frame')} of {extent} at {outcome.fps:.0f} fps"
    clauses = [
        f"Covered {counted(outcome.plates, 'plate')}{with_faces}, counting look-alikes, in {extent}{kept}",
        not faces and "faces are not covered",
        "any burnt-in text is kept" if keep_overlay else _of_overlays(redaction.overlays, outcome.files),
        choices.ignore and f"nothing is covered in {counted(len(choices.ignore), 'ignored region')}",
        redaction.has_sound and not mute and "the sound is kept, voices included (--mute drops it)",
        f"dropped {', '.join(['the sound'] * (mute and redaction.has_sound) + sorted(redaction.dropped))}",
    ]
    conclude(outcome, "; ".join(clause for clause in clauses if clause) + wrote([output, csv, sheet]))
