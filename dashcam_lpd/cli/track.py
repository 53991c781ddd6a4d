"""The commands that find plates in recordings and in stills."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..base.errors import UserError
from ..base.limits import SKIM_CAVEAT
from ..files.guard import Guard
from . import options as shared
from .events import make_event_plan
from .groups import option_group
from .output import conclude, counted, say, wrote

if TYPE_CHECKING:
    from ..batch.executor import Executor
    from ..events.publisher import EventPlan
    from ..footage.selection import Selection
    from ..loop.recipe import Recipe

TablePath = Annotated[
    Path | None, typer.Option("--csv", help="Where the rows go; - is standard output.", readable=False)
]


@option_group("guard", shared.make_guard)
@option_group("executor", shared.make_executor)
@option_group("recipe", shared.make_recipe)
@option_group("selection", shared.make_selection)
@option_group("plan", make_event_plan)
def track(
    inputs: shared.Inputs,
    csv: TablePath = None,
    format: Annotated[
        Literal["csv", "jsonl", "mot", "cvat"], typer.Option(case_sensitive=False, help="The format of --csv.")
    ] = "csv",
    video: Annotated[Path | None, typer.Option(help="An annotated copy; a folder for several clips.")] = None,
    summary: Annotated[Path | None, typer.Option(help="A CSV with one row for each plate.")] = None,
    crops: Annotated[Path | None, typer.Option(help="A folder for each plate's best crop and its vehicle.")] = None,
    route: Annotated[Path | None, typer.Option(help="The route and where each plate was: a .geojson or .gpx.")] = None,
    show: Annotated[bool, typer.Option(help="Play the clips in a window.")] = False,
    skim: shared.Skim = False,
    *,
    plan: "EventPlan | None",
    selection: "Selection",
    recipe: "Recipe",
    executor: "Executor",
    guard: Guard,
) -> None:
    """Track plates in recordings, from one clip to a whole memory card."""
    from ..card.run import CardRun
    from ..commands.track import TrackFiles, TrackOutputs, default_tracks

    if executor.is_remote and (video or show):
        raise UserError("--video and --show run on this machine, so cannot be used with --scheduler")
    if skim and video:
        raise UserError("--skim decodes too few frames for --video; run without it, with --from and --to")
    clips, named = selection.clips(inputs, say), TrackOutputs(csv, format, video, summary, crops, route, plan)
    clips = [clip.skimmed() if skim else clip for clip in clips]
    recipe = replace(recipe, read=recipe.read or bool(plan))
    if not (named.paths or show or (plan and plan.has_outputs)):
        named = replace(named, tracks=default_tracks(inputs, clips, format))
    files = TrackFiles(clips, named, guard, say, has_texts=recipe.read)
    with ExitStack() as stack:
        window = None
        if show:
            from ..window.viewer import Viewer

            window = stack.enter_context(Viewer(inputs[0].name, "leave out --show", say))
        outcome = CardRun(clips, recipe, files, window).run(executor)
    outcome.notes += files.notes
    frames = counted(outcome.frames, "key frame" if skim else "frame")
    found = f"{counted(outcome.plates, 'plate')} in {frames} of {counted(outcome.files, 'clip')}"
    found += f"; this was {SKIM_CAVEAT}" if skim else f" at {outcome.fps:.0f} fps"
    conclude(outcome, found + wrote(named.paths))


@option_group("guard", shared.make_guard)
@option_group("recipe", shared.make_recipe, without=("every", "min_confidence", "stream"))
def detect(
    inputs: shared.Inputs,
    csv: TablePath = None,
    min_confidence: Annotated[float, shared.confidence_option("The least confidence to report.")] = 0.5,
    *,
    recipe: "Recipe",
    guard: Guard,
) -> None:
    """Find plates in images, or folders of them."""
    from ..commands.detect import detect_files
    from ..footage.output_names import default_output

    csv = csv or default_output(inputs, "detections.csv")
    outcome = detect_files(inputs, csv, recipe, min_confidence, guard)
    conclude(outcome, f"{counted(outcome.plates, 'plate')} in {counted(outcome.files, 'image')}{wrote([csv])}")
