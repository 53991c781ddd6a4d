"""The `live` command."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..base.errors import UserError
from ..files.guard import Guard
from ..files.paths import refuse_loop
from . import options as shared
from .config import CAMERAS
from .events import make_event_plan
from .groups import option_group
from .output import counted, say, wrote

if TYPE_CHECKING:
    from ..commands.live.cameras import CameraPlan
    from ..events.publisher import EventPlan
    from ..loop.recipe import Recipe


def _amount(least: float, text: str) -> Any:
    return typer.Option(min=least, callback=shared.finite, help=text)


@option_group("guard", shared.make_guard)
@option_group("recipe", shared.make_recipe)
@option_group("plan", make_event_plan)
def live(
    context: typer.Context,
    sources: Annotated[
        list[str] | None,
        typer.Argument(help="Cameras' numbers or devices, RTSP or HTTP addresses, or files. NAME=SOURCE names one."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(help="The log of rows, continued if it exists; - is standard output.", readable=False)
    ] = None,
    video: Annotated[Path | None, typer.Option(help="Record an annotated video; NAME-2 if NAME is taken.")] = None,
    segment_minutes: Annotated[float | None, _amount(0.01, "Record in files of this length, named by time.")] = None,
    crops: Annotated[Path | None, typer.Option(help="A folder for each event's plate and vehicle.")] = None,
    keep_days: Annotated[float | None, _amount(0.00001, "Delete our own segments and crops at this age.")] = None,
    show: Annotated[bool, typer.Option(help="Open the window.")] = True,
    seconds: Annotated[float | None, _amount(0.001, "Stop this long after the first frame.")] = None,
    status_seconds: Annotated[float, _amount(0, "How often to print each camera's health; 0 is never.")] = 60,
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
    plan: "EventPlan | None",
    recipe: "Recipe",
    guard: Guard,
) -> None:
    """Track plates from cameras or streams as it happens, and report each vehicle."""
    from ..commands.live.attendance import attend, percentile
    from ..commands.live.outputs import LiveFiles, LiveOutputs
    from ..commands.live.station import Station
    from ..footage.output_names import default_output
    from ..window.viewer import Viewer

    cameras, recipe = _cameras(context, sources or [], guard), replace(recipe, read=recipe.read or bool(plan))
    if not (show or csv or video or crops or (plan and plan.has_outputs)):
        csv = default_output([], "live.csv")
    names = [camera.name for camera in cameras]
    outputs = LiveOutputs(names, LiveFiles(csv, video, crops, segment_minutes, keep_days), plan, guard, say)
    stations = [Station(camera, recipe, say) for camera in cameras]
    with ExitStack() as stack:
        title = ", ".join(station.name or station.source.name for station in stations)
        viewer = stack.enter_context(Viewer(title, "use --no-show to run without one", say, names)) if show else None
        with outputs.opened(stations, has_texts=recipe.read):
            attend(stations, outputs, viewer, seconds, status_seconds, say)
    plates, frames, dropped, reconnections = map(
        sum, zip(*((s.plates, s.frames, s.feed.dropped, s.feed.reconnections) for s in stations), strict=True)
    )
    delays = viewer.window.delays_ms if viewer else None
    parts = [
        f"{counted(plates, 'plate')} in {counted(frames, 'frame')}, {dropped:,} dropped",
        counted(outputs.events, "event") if plan else "",
        f"99% on screen within {percentile(delays, 0.99)} ms" if delays else "",
        f"{counted(viewer.unshown, 'frame')} too many for the window" if viewer and viewer.unshown else "",
        counted(reconnections, "reconnection") if reconnections else "",
        f"{counted(outputs.unrecorded, 'frame')} too many for the encoder" if outputs.unrecorded else "",
    ]
    say("; ".join(filter(None, parts)) + wrote(outputs.paths if frames else []))


def _cameras(context: typer.Context, sources: list[str], guard: Guard) -> "list[CameraPlan]":
    """Those on the command line, where a name alone picks one from the settings file; or else all of the file's."""
    from ..commands.live.access import Access
    from ..commands.live.cameras import CameraPlan, name_and_source, named
    from ..core.regions import Region

    stored: dict[str, dict[str, Any]] = context.meta.get(CAMERAS, {})
    cameras = []
    for text in sources or stored or ["0"]:
        name, source = (text, stored[text]["source"]) if text in stored else name_and_source(text)
        if stored and text == source and source.isidentifier() and not Path(source).exists():
            raise UserError(f"{source} is no file, and no camera in the settings, which have {', '.join(stored)}")
        own = stored.get(name, {})
        given = context.params | own
        password_file, trust = (given[key] and Path(given[key]) for key in ("password_file", "trust"))
        inputs = [path for path in (password_file, trust, None if "://" in source else Path(source)) if path]
        for path in inputs:
            refuse_loop(path)
        guard.protect(inputs)
        size = None if given["size"] is None else shared.parse_size("--size", given["size"])
        ignore = tuple(map(Region.parse, own.get("ignore", ())))
        access = Access.load(password_file, trust, given["verify"])
        cameras.append(CameraPlan(source, name, ignore, size, given["fps"], given["stream"], access))
    return named(cameras)
