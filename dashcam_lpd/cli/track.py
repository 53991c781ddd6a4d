"""The commands that find plates: in recordings, in stills and live."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..base.errors import UserError
from . import options as shared
from .output import conclude, counted, say, wrote

Table = Annotated[Path | None, typer.Option("--csv", help="Where the rows go; - is standard output.", readable=False)]


def track(
    inputs: shared.Inputs,
    csv: Table = None,
    format: Annotated[
        Literal["csv", "jsonl", "mot", "cvat"], typer.Option(case_sensitive=False, help="The format of --csv.")
    ] = "csv",
    video: Annotated[Path | None, typer.Option(help="An annotated copy; a folder for several clips.")] = None,
    summary: Annotated[Path | None, typer.Option(help="A CSV with one row for each plate.")] = None,
    crops: Annotated[Path | None, typer.Option(help="A folder for each plate's best crop and its vehicle.")] = None,
    show: Annotated[bool, typer.Option(help="Play the clips in a window.")] = False,
    read: shared.Read = False,
    pattern: shared.PatternText = None,
    reader: shared.ReaderModel = None,
    detector: shared.DetectorName = "conv",
    every: shared.Every = None,
    min_confidence: shared.MinConfidence = None,
    ignore: shared.Ignore = None,
    stream: shared.Stream = 0,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    config: shared.Config = None,
) -> None:
    """Track plates in recordings, from one clip to a whole memory card."""
    if scheduler and (video or show):
        raise UserError("--video and --show run on this machine, so cannot be used with --scheduler")
    recipe = shared.make_recipe(
        detector,
        every=every,
        min_confidence=min_confidence,
        ignore=ignore,
        stream=stream,
        read=read,
        pattern=pattern,
        reader=reader,
    )
    from ..batch.workers import Workers
    from ..card.outputs import Outputs, default_output
    from ..card.run import CardRun
    from ..footage.clips import find_clips
    from ..results.exports import PER_CLIP_SUFFIXES

    clips = find_clips(inputs)
    if not (csv or video or summary or crops or show):
        is_folder = format in PER_CLIP_SUFFIXES and len(clips) > 1
        csv = default_output(inputs, "tracks" + ("" if is_folder else PER_CLIP_SUFFIXES.get(format, f".{format}")))
    protected = [*recipe.models, *filter(None, [config])]
    outputs = Outputs([clip.source for clip in clips], csv, format, video, summary, crops, other_inputs=protected)
    with ExitStack() as stack:
        window = None
        if show:
            from ..window.viewer import Viewer

            window = stack.enter_context(Viewer(inputs[0].name, "leave out --show", say))
        outcome = CardRun(
            clips,
            recipe,
            outputs,
            Workers(jobs, scheduler),
            window,
            portraits=("plate", "vehicle", "stacked") if crops else () if summary else None,
        )()
    found = (
        f"{counted(outcome.plates, 'plate')} in {counted(outcome.frames, 'frame')} of {counted(outcome.files, 'clip')}"
    )
    conclude(outcome, f"{found} at {outcome.fps:.0f} fps{wrote([csv, video, summary, crops])}")


def detect(
    inputs: shared.Inputs,
    csv: Table = None,
    min_confidence: Annotated[float, shared.confidence_option("The least confidence to report.")] = 0.5,
    read: shared.Read = False,
    pattern: shared.PatternText = None,
    reader: shared.ReaderModel = None,
    detector: shared.DetectorName = "conv",
    ignore: shared.Ignore = None,
    config: shared.Config = None,
) -> None:
    """Find plates in images, or folders of them."""
    recipe = shared.make_recipe(detector, ignore=ignore, read=read, pattern=pattern, reader=reader)
    from ..card.outputs import default_output
    from ..commands.detect import detect_files
    from ..files.guard import check_outputs
    from ..files.writing import growing_file
    from ..footage.sources import VIDEO_SUFFIXES, find_sources
    from ..photos.images import IMAGE_SUFFIXES
    from ..results.exports import CsvExport
    from ..results.schema import DETECTIONS

    sources = find_sources(inputs, IMAGE_SUFFIXES, "images", "; for videos, use track")
    if all(source.path.suffix.lower() in VIDEO_SUFFIXES for source in sources):
        raise UserError(f"{sources[0].path}: a video, and detect takes images; use track")
    csv = csv or default_output(inputs, "detections.csv")
    check_outputs([csv], [*(source.path for source in sources), *recipe.models, config])
    with growing_file(csv) as file:
        export = CsvExport(file, DETECTIONS.given(read=recipe.read))
        outcome = detect_files(sources, recipe, min_confidence, export)
    conclude(outcome, f"{counted(outcome.plates, 'plate')} in {counted(outcome.files, 'image')}{wrote([csv])}")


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
    read: shared.Read = False,
    pattern: shared.PatternText = None,
    reader: shared.ReaderModel = None,
    detector: shared.DetectorName = "conv",
    every: shared.Every = None,
    min_confidence: shared.MinConfidence = None,
    ignore: shared.Ignore = None,
    stream: shared.Stream = 0,
    config: shared.Config = None,
) -> None:
    """Track plates from a camera or stream as it happens, in a window."""
    mode = None if size is None else shared.parse_size("--size", size)
    # Windows can take many seconds to set these up for a camera. It must be said before OpenCV loads.
    os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
    shared.require_opencv()
    from ..card.outputs import default_output
    from ..commands.live.access import Access
    from ..commands.live.log import LiveLog
    from ..commands.live.recorder import Recorder, recording_path
    from ..commands.live.run import percentile, run_live
    from ..commands.live.sources import open_source
    from ..files.guard import check_outputs
    from ..results.schema import TRACKS
    from ..video.writer import container_format
    from ..window.viewer import Viewer

    recipe = shared.make_recipe(
        detector,
        every=every,
        min_confidence=min_confidence,
        ignore=ignore,
        read=read,
        pattern=pattern,
        reader=reader,
    )
    if not (show or csv or video):
        csv = default_output([], "live.csv")
    if video:
        container_format(video)
    inputs = [None if "://" in source else Path(source), *recipe.models, config, password_file, trust]
    check_outputs([csv, video], inputs)
    if video and (free := recording_path(video)) != video:
        check_outputs([csv, free], inputs)
        say(f"{video} is kept; recording to {free}")
        video = free
    opened = open_source(source, mode, fps, stream, Access.load(password_file, trust, verify), say)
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
