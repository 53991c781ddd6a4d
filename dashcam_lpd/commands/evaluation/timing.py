"""Timing the frame loop, as it really runs, and sharing its CPU time out among the stages."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core import Box, Detection, Detector, Frame, Image, Scene
from ...detection import as_inspector, load_detector
from ...detection.targets import plate_target
from ...loop.follower import Follower
from ...loop.frame_loop import FrameLoop
from ...loop.recipe import Recipe
from ...tracking.policy import Policy
from ...video.reader import VideoFile


class _Stopwatch:
    """Stands in for the detector, and counts the CPU time spent in it and on the scanning thread."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self._inspector = detector, as_inspector(detector)
        self.spent_s: dict[str, float] = dict.fromkeys(("scan", "inspect", "scanning_thread"), 0.0)

    def detect(self, scene: Scene) -> list[Detection]:
        start = time.thread_time()
        hits = self._detector.detect(scene)
        self.spent_s["scan"] += time.thread_time() - start
        return hits

    def inspect(self, luma: Image, boxes: Sequence[Box]) -> list[Detection]:
        start = time.thread_time()
        hits = self._inspector.inspect(luma, boxes)
        self.spent_s["inspect"] += time.thread_time() - start
        return hits

    def watch(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        yield from frames
        self.spent_s["scanning_thread"] = time.thread_time()  # that thread is the one that draws the frames


def time_clip(path: Path, recipe: Recipe) -> dict[str, float]:
    start = time.perf_counter()
    with VideoFile(path, exact=True) as video:
        frames = sum(1 for _ in video.frames())
    decode_s = time.perf_counter() - start

    stopwatch = _Stopwatch(load_detector(recipe.detector))
    start, process_s, loop_s = time.perf_counter(), time.process_time(), time.thread_time()
    with VideoFile(path) as video:
        follower = Follower.of(plate_target(stopwatch), Policy.for_recordings(recipe.settings), video.fps)
        updates = FrameLoop(follower).run(stopwatch.watch(video.frames()))
        rows = sum(len(result.plates) for [update] in updates for result in update.results)
    track_s, process_s, loop_s = (
        time.perf_counter() - start,
        time.process_time() - process_s,
        time.thread_time() - loop_s,
    )
    spent = stopwatch.spent_s
    stages = {
        "decode_ms": process_s - loop_s - spent["scanning_thread"],
        "preprocess_ms": spent["scanning_thread"] - spent["scan"],
        "scan_ms": spent["scan"],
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
