"""The `live` command."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..files.guard import Guard
from . import options as shared
from .groups import option_group
from .output import counted, say, wrote

if TYPE_CHECKING:
    from ..loop.recipe import Recipe


@option_group("guard", shared.make_guard)
@option_group("recipe", shared.make_recipe)
def live(
    source: Annotated[
        str, typer.Argument(help="A camera's number or device, an RTSP or HTTP address, or a file.")
    ] = "0",
    csv: Annotated[
        Path | None, typer.Option(help="The log of rows, continued if it exists; - is standard output.", readable=False)
    ] = None,
    video: Annotated[Path | None, typer.Option(help="Record an annotated video; NAME-2 if NAME is taken.")] = None,
    show: Annotated[bool, typer.Option(help="Open the window.")] = True,
    seconds: Annotated[
        float | None, typer.Option(min=0.001, callback=shared.finite, help="Stop this long after the first frame.")
    ] = None,
    size: Annotated[str | None, typer.Option(help="The camera's mode, such as 1920x1080.")] = None,
    fps: Annotated[
        float | None, typer.Option(min=1, max=1000, callback=shared.finite, help="The camera's rate.")
    ] = None,
    password_file: Annotated[
        Path | None, typer.Option(help="A file with the stream's password; or set DASHCAM_LPD_PASSWORD.")
    ] = None,
    trust: Annotated[
        Path | None,
        typer.Option(help="The camera's own certificate or its authority's, as PEM.", exists=True, dir_okay=False),
    ] = None,
    verify: Annotated[bool, typer.Option(help="Check the certificate of an HTTPS or RTSPS stream.")] = True,
    *,
    recipe: "Recipe",
    guard: Guard,
) -> None:
    """Track plates from a camera or stream as it happens, in a window."""
    from ..commands.live.access import Access
    from ..commands.live.log import LiveLog
    from ..commands.live.recorder import Recorder, claim_recording
    from ..commands.live.run import percentile, run_live
    from ..commands.live.sources import open_source
    from ..footage.output_names import default_output
    from ..results.schema import TRACKS
    from ..window.viewer import Viewer

    mode = None if size is None else shared.parse_size("--size", size)
    if not (show or csv or video):
        csv = default_output([], "live.csv")
    guard.claim_files(csv)
    if video and (free := claim_recording(guard, video)) != video:
        say(f"{video} is kept; recording to {free}")
        video = free
    opened = open_source(source, mode, fps, recipe.stream, Access.load(password_file, trust, verify), say)
    log = LiveLog(csv, TRACKS.given(read=recipe.read), say) if csv else None
    with ExitStack() as stack:
        viewer = stack.enter_context(Viewer(opened.name, "use --no-show to run without one", say)) if show else None
        recorder = stack.enter_context(Recorder(opened, log, video))
        outcome = run_live(opened, recipe, recorder, viewer, seconds, say)
    delays = viewer.window.delays_ms if viewer else None
    parts = [
        f"{counted(outcome.plates, 'plate')} in {counted(outcome.frames, 'frame')}, {outcome.dropped:,} dropped",
        f"99% on screen within {percentile(delays, 0.99)} ms" if delays else "",
        counted(outcome.reconnections, "reconnection") if outcome.reconnections else "",
        f"{counted(recorder.unrecorded, 'frame')} too many for the encoder" if recorder.unrecorded else "",
    ]
    say("; ".join(filter(None, parts)) + wrote([csv, video] if outcome.frames else []))
