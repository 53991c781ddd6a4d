"""All six detectors side by side, on the same labelled data.

python scripts/compare_detectors.py accuracy STILLS CLIPS PLOT.png
python scripts/compare_detectors.py speed CLIP
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2

from dashcam_lpd import Scene, load_detector, track_video
from dashcam_lpd.commands.evaluation.identity import tracking_figures
from dashcam_lpd.commands.evaluation.pictures import plot_curves
from dashcam_lpd.commands.evaluation.run import judge_data
from dashcam_lpd.commands.evaluation.scoring import Curve
from dashcam_lpd.detection import KINDS, model_path
from dashcam_lpd.detection.cascades.detector import CascadeDetector
from dashcam_lpd.loop.recipe import Recipe
from dashcam_lpd.video.reader import VideoFile
from dashcam_lpd.vision.preprocess import preprocess


def accuracy(stills: Path, clips: Path, plot: Path) -> None:
    curves = {}
    for kind in KINDS:
        curves[kind] = Curve.of(judge_data(stills, None, Recipe(detector=kind), 0.4)[0])
        figures = tracking_figures(judge_data(clips, None, Recipe(detector=kind), 0.4)[0], 0.4)
        print(
            f"{kind}: AP {curves[kind].average_precision:.3f}, IDF1 {figures['idf1']:.3f}, "
            f"{figures['false_tracks']} false tracks, {model_path(kind).stat().st_size / 1000:.0f} kB",
            flush=True,
        )
    plot_curves(plot, curves)


def speed(clip: Path) -> None:
    """Scans are in CPU time, and OpenCV's is at its default scale step. Its cascade's smallest plate is 60 px."""
    with VideoFile(clip) as video:
        scenes = [preprocess(frame.luma, frame.bgr, 0.5) for frame in islice(video.frames(), 0, None, 200)]

    def scan_ms(detect: Callable[[Scene], object]) -> float:
        detect(scenes[0])
        start = time.process_time()
        for scene in scenes:
            detect(scene)
        return 1000 * (time.process_time() - start) / len(scenes)

    opencv = cv2.CascadeClassifier(str(Path(cv2.__file__).parent / "data/haarcascade_russian_plate_number.xml"))
    print(f"OpenCV: {scan_ms(lambda scene: opencv.detectMultiScale(scene.equalised)):.0f} ms from 60 px")
    for kind in KINDS:
        detector = load_detector(kind)
        from_60 = replace(detector, min_width=60) if isinstance(detector, CascadeDetector) else detector
        scans = f"{scan_ms(from_60.detect):.0f} ms from 60 px, {scan_ms(detector.detect):.0f} ms in full"
        start = time.perf_counter()
        frames = sum(1 for _ in track_video(clip, detector=detector))
        print(f"{kind}: {scans}, tracks at {frames / (time.perf_counter() - start):.0f} fps", flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    paths = [Path(argument) for argument in sys.argv[2:]]
    speed(*paths) if sys.argv[1] == "speed" else accuracy(*paths)
