"""The papers' claims, tried on our data.

python scripts/paper_claims.py TRAIN STILLS FACES [CLAIM...]
"""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

import cv2
import numpy as np

from dashcam_lpd import Detector, Plate, detect_plates, load_detector
from dashcam_lpd.base.threads import map_on_threads
from dashcam_lpd.commands.evaluation.labels import Label
from dashcam_lpd.commands.evaluation.scoring import Curve, judge
from dashcam_lpd.core import Image
from dashcam_lpd.detection.cascades.detector import CascadeDetector
from dashcam_lpd.detection.cascades.methods import METHODS
from dashcam_lpd.detection.cascades.scanner import Scanner
from dashcam_lpd.photos.images import read_image
from dashcam_lpd.training.cascades import haar_features, lookup, stumps
from dashcam_lpd.training.cascades.calibration import calibrated
from dashcam_lpd.training.cascades.samples import Miner, positives
from dashcam_lpd.training.cascades.trainer import Choices, train_cascade
from dashcam_lpd.training.dataset import load_dataset
from dashcam_lpd.training.pictures import LabelledImage
from dashcam_lpd.vision.preprocess import blur, preprocess

Images = Sequence[LabelledImage]


def shipped(kind: str) -> CascadeDetector:
    detector = load_detector(kind)
    assert isinstance(detector, CascadeDetector)
    return detector


def curve(detector: Detector, images: Images) -> Curve:
    found = map_on_threads(lambda image: detect_plates(read_image(image.path), 0, detector=detector), images)
    labels = {
        (number, 0): [Label(box, 0, box in image.plates) for box in image.plates + image.doubtful]
        for number, image in enumerate(images)
    }
    return Curve.of(
        judge(labels, {(n, 0): [Plate(0, *hit, "detected") for hit in hits] for n, hits in enumerate(found)}, 0.4)
    )


def windows(scanner: Scanner, images: Images, count: int) -> tuple[Image, np.ndarray]:
    """As many plates as random other windows, through the scanner's first channel."""
    plates = positives(images, scanner, count, 0)
    others = Miner(images, 0).mine(replace(scanner, cascades=()), len(plates), len(images))[0]
    both = (plates + others).through(scanner.method.channels[0], scanner.map_weights)
    return both, np.arange(len(both)) < len(plates)


def reinforcement(train: Images, stills: Images, faces: Images) -> None:
    (known, is_plate), (unseen, truth) = (
        windows(shipped("mct").scanner, part, 8000) for part in (train[::6], train[1::12])
    )
    codes, unseen_codes = lookup.by_pixel(known), lookup.by_pixel(unseen)
    for reinforced in (True, False):
        scores, unseen_scores, solved = np.zeros(len(known), np.float32), np.zeros(len(unseen)), None
        for number, (pixel, table) in enumerate(
            islice(lookup.boost_tables(codes, is_plate, scores, 320, reinforced), 200), 1
        ):
            scores, unseen_scores = scores + table[codes[pixel]], unseen_scores + table[unseen_codes[pixel]]
            solved = solved or (number if np.array_equal(scores > 0, is_plate) else None)
        error = np.mean((unseen_scores > 0) != truth)
        print(f"{reinforced=}: no training error from round {solved}; held-out error {error:.1%} after 200")


def ranking(train: Images, stills: Images, faces: Images) -> None:
    scanner = shipped("haar").scanner
    (known, is_plate), (unseen, truth) = (windows(scanner, part, 3000) for part in (train[::6], train[1::12]))
    bins, _ = haar_features.measure(
        haar_features.draw_features(scanner.window, 8000, Random(0), True), np.vstack([known, unseen])
    )
    own, others = np.ascontiguousarray(bins[:, : len(known)]), bins[:, len(known) :]
    for learner in (stumps.adaboost, stumps.forward_selection):
        learner(own[:50], is_plate, np.zeros(len(known), np.float32), 1, False)  # compiles it
        for ranked in (True, False):
            start = time.process_time()
            chosen = learner(own, is_plate, np.zeros(len(known), np.float32), 99, ranked)
            spent_s = time.process_time() - start
            fitted, scores = (
                sum(np.where(b[s.feature] <= s.last_low_bin, s.low, s.high) for s in chosen) for b in (own, others)
            )
            error = np.mean((scores > np.quantile(fitted, 1 - is_plate.mean())) != truth)
            print(f"{learner.__name__}, {ranked=}: {spent_s:.1f} s of CPU, held-out error {error:.1%}")


def coarse_level(train: Images, stills: Images, faces: Images) -> None:
    scanner, counts = shipped("two-level").scanner, [0, 0]
    for image in stills[::4]:
        for levels in (0, 1):
            hits = replace(scanner, cascades=scanner.cascades[:levels]).scan(preprocess(image.luma).equalised)
            counts[levels] += sum(len(level.xs) for level in hits)
    print(f"the fine level checks {counts[1] / counts[0]:.1%} of {counts[0]:,} windows")


def components(train: Images, stills: Images, faces: Images) -> None:
    checked = shipped("sobel")
    plain = replace(checked, scanner=replace(checked.scanner, method=replace(METHODS["sobel"], check=None)))
    for name, detector in (("with", checked), ("without", calibrated(plain, train[5::10]))):
        scored = curve(detector, stills)
        reached = int(np.argmax(scored.recall >= 0.6))
        alarms = round((reached + 1) * (1 - scored.precision[reached]))
        print(f"{name} component analysis: AP {scored.average_precision:.3f}, {alarms} false alarms at recall 0.6")


def colour(train: Images, stills: Images, faces: Images) -> None:
    for name, method in (
        ("with", METHODS["snow"]),
        ("without", replace(METHODS["snow"], prepare=lambda scene: blur(scene.luma))),
    ):
        detector = train_cascade("snow", train[::5], Choices(stages=3), method)
        print(f"{name} colour correction: AP {curve(detector, stills).average_precision:.3f}")


def face_detection(train: Images, stills: Images, faces: Images) -> None:
    for kind in ("two-level", "snow"):
        detector = train_cascade(kind, [face for n, face in enumerate(faces) if n % 5], Choices((24, 24), stages=6))
        print(f"{kind} on faces: AP {curve(detector, faces[::5]).average_precision:.3f} on the fifth kept aside")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    data = [load_dataset(Path(folder)) for folder in sys.argv[1:4]]
    for claim in (reinforcement, ranking, coarse_level, components, colour, face_detection):
        if claim.__name__ in (sys.argv[4:] or [claim.__name__]):
            claim(*data)
