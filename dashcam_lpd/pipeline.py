"""The frame loop: preprocess and scan every N frames, and track on all."""

from collections.abc import Generator, Iterable
from contextlib import closing

from .core import Detection, Detector, Frame, FrameResult
from .detection import as_inspector
from .preprocess import preprocess
from .settings import Settings
from .threads import run_ahead
from .tracking.tracker import CarTracker

_SCANS_AHEAD = 8  # frames; enough that tracking goes on through one scan


def scan(frame: Frame, detector: Detector, min_confidence: float = 0.0) -> list[Detection]:
    """The hits in the frame, in the pixels of its `square_luma`."""
    return detector.detect(preprocess(frame.square_luma, frame.bgr, min_confidence))


def track_frames(frames: Iterable[Frame], fps: float, detector: Detector, settings: Settings) -> Generator[FrameResult]:
    """One result for each frame, in order. Scanning runs ahead on a thread, with no effect on the results."""
    every = settings.scan_interval(fps)
    scanned = (
        (frame, scan(frame, detector, settings.least_new) if frame.index % every == 0 else []) for frame in frames
    )
    tracker = CarTracker(as_inspector(detector), settings)
    with closing(run_ahead(scanned, _SCANS_AHEAD)) as ahead:
        for frame, hits in ahead:
            yield from tracker.update(frame, hits)
    yield from tracker.finish()
