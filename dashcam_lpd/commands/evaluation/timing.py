"""Timing the frame loop, as it really runs, and sharing its CPU time out among the stages."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from ...core import Box, Detection, Detector, Frame, Glancer, Image, Scene
from ...detection import as_inspector
from ...footage.clips import is_time_lapse
from ...loop.follower import Follower
from ...loop.frame_loop import FrameLoop
from ...loop.recipe import Recipe
from ...tracking.policy import Policy
from ...video.reader import VideoFile


class _Stopwatch:
    """Stands in for the detector, and counts the CPU time spent in it and on the scanning thread."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self._inspector = detector, as_inspector(detector)
        self._glancer = detector if isinstance(detector, Glancer) else None
        self.spent_s: dict[str, float] = dict.fromkeys(("scan", "glance", "inspect", "scanning_thread"), 0.0)

    @contextmanager
    def _timing(self, stage: str) -> Iterator[None]:
        start = time.thread_time()
        yield
        self.spent_s[stage] += time.thread_time() - start

    def detect(self, scene: Scene) -> list[Detection]:
        with self._timing("scan"):
            return self._detector.detect(scene)

    def glance(self, luma: Image, shrink: int, min_confidence: float) -> list[Detection]:
        with self._timing("glance"):
            return self._glancer.glance(luma, shrink, min_confidence) if self._glancer else []

    def confirm(self, luma: Image, leads: Sequence[Detection], min_confidence: float) -> list[Detection]:
        with self._timing("inspect"):
            return self._glancer.confirm(luma, leads, min_confidence) if self._glancer else []

    def inspect(self, luma: Image, boxes: Sequence[Box]) -> list[Detection]:
        with self._timing("inspect"):
            return self._inspector.inspect(luma, boxes)

    def watch(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        yield from frames
        self.spent_s["scanning_thread"] = time.thread_time()  # that thread is the one that draws the frames


def time_clip(path: Path, recipe: Recipe) -> dict[str, float]:
    start = time.perf_counter()
    with VideoFile(path, exact=True) as video:
        frames = sum(1 for _ in video.frames())
    decode_s = time.perf_counter() - start

    target = recipe.target()
    stopwatch = _Stopwatch(target.detector)
    start, process_s, loop_s = time.perf_counter(), time.process_time(), time.thread_time()
    with VideoFile(path) as video:
        follower = Follower.of(replace(target, detector=stopwatch), Policy.for_recordings(recipe.settings), video.fps)
        watched = stopwatch.watch(video.frames())
        with closing(FrameLoop(follower).run(watched, is_time_lapse=is_time_lapse(video))) as updates:
            rows = sum(len(result.plates) for [update] in updates for result in update.results)
    track_s, process_s, loop_s = (
        time.perf_counter() - start,
        time.process_time() - process_s,
        time.thread_time() - loop_s,
    )
    spent = stopwatch.spent_s
    stages = {
        "decode_ms": process_s - loop_s - spent["scanning_thread"],
        "preprocess_ms": spent["scanning_thread"] - spent["scan"] - spent["glance"],
        "scan_ms": spent["scan"],
        "glance_ms": spent["glance"],
        "inspect_ms": spent["inspect"],
        "kcf_and_matching_ms": loop_s - spent["inspect"],
    }
    return {
        "frames": frames,
        "plates_a_frame": rows / frames,
        "fps": round(frames / track_s, 1),
        "decode_alone_fps": round(frames / decode_s, 1),
        "share_of_decode_alone": decode_s / track_s,
    } | {name: 1000 * seconds / frames for name, seconds in stages.items()}
