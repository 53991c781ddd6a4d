import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import GATE, SAMPLES, box_of, rows_of, shared_data
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import Box, Plate
from dashcam_lpd.commands.evaluation.identity import tracking_figures
from dashcam_lpd.commands.evaluation.labels import Label
from dashcam_lpd.commands.evaluation.scoring import Curve, judge


@pytest.mark.parametrize("name", ["samples", "dev_clips", "dev_stills"])
def test_accuracy_is_at_least_the_committed_figures(lpd, name):
    figures = json.loads(lpd("evaluate", SAMPLES if name == "samples" else shared_data(name), "--json").out)
    assert {key: figures[key] for key, least in GATE[name]["at_least"].items() if figures[key] < least} == {}
    assert {key: figures[key] for key, most in GATE[name]["at_most"].items() if figures[key] > most} == {}


def at(x, track_id=1, confidence=1.0, w=40):
    return Plate(track_id, Box(x, 0, w, 10), confidence, "detected")


def test_average_precision_of_a_known_ranking():
    labels = {(0, 0): [Label(at(x).box, 0, x != 300) for x in (0, 100, 200, 300)]}
    # Right, a repeat, one on a doubtful label, one too small to count, and right again. One plate is missed.
    found = [at(0, 0, 0.9), at(2, 0, 0.8), at(300, 0, 0.7), at(500, 0, 0.6, w=12), at(100, 0, 0.5)]
    curve = Curve.of(judge(labels, {(0, 0): found}, 0.4))
    assert curve.average_precision == pytest.approx((1 + 2 / 3) / 3)
    assert curve.at(0.75) == pytest.approx((1 / 2, 1 / 3))
    assert Curve.of(judge(labels, {}, 0.4)).average_precision == 0


@given(st.integers(0, 1000))
def test_tracking_figures_match_trackeval(seed):
    from trackeval import metrics

    rng, frames = np.random.default_rng(seed), range(12)
    labels = {(0, f): [Label(at(100 * i).box, i, True) for i in range(3)] for f in frames}
    found = {
        (0, f): [at(100 * i + rng.normal(0, 12), i + 3 * (f > rng.integers(4, 16))) for i in range(3)] for f in frames
    }
    figures = tracking_figures(judge(labels, found, 0.5), 0.5)
    data = {
        "gt_ids": [np.arange(3)] * 12,
        "tracker_ids": [np.array([plate.track_id for plate in found[0, f]]) for f in frames],
        "similarity_scores": [
            np.array([[a.box.iou(b.box) for b in found[0, f]] for a in labels[0, f]]) for f in frames
        ],
    } | {"num_gt_ids": 3, "num_tracker_ids": 6, "num_gt_dets": 36, "num_tracker_dets": 36, "num_timesteps": 12}
    quiet = {"PRINT_CONFIG": False}
    assert figures["idf1"] == pytest.approx(metrics.Identity(quiet).eval_sequence(data)["IDF1"], abs=1e-4)
    assert figures["mota"] == pytest.approx(metrics.CLEAR(quiet).eval_sequence(data)["MOTA"], abs=1e-4)
    assert figures["hota"] == pytest.approx(metrics.HOTA().eval_sequence(data)["HOTA"].mean(), abs=1e-4)


def test_false_tracks_and_extra_ids_are_counted():
    labels = {(0, f): [Label(at(0).box, 1, True)] for f in range(8)}
    found = {(0, f): [at(0, 1 + f // 4), at(300, 9)] for f in range(8)}
    figures = tracking_figures(judge(labels, found, 0.4), 0.4)
    assert (figures["false_tracks"], figures["extra_ids"], figures["idf1"]) == (1, 1, pytest.approx(8 / 24))


def test_mot_labels_are_scored_and_the_errors_drawn(lpd, refused, clip):
    lpd("track", clip, "--csv", "gt.txt", "--format", "mot")
    perfect = json.loads(lpd("evaluate", clip, "--labels", "gt.txt", "--json", "--iou", "0.9", "-o", "perfect").out)
    assert (perfect["idf1"], perfect["mota"], perfect["ap"], perfect["boxes"]) == (1, 1, 1, 120)
    lines = [line for line in Path("gt.txt").read_text().splitlines() if line.split(",")[1] == "1"]
    Path("gt.txt").write_text("\n".join([*lines, "5,7,300,20,50,15,1,1,1"]))
    worse = json.loads(lpd("evaluate", clip, "--labels", "gt.txt", "--json").out)
    assert (worse["precision"], worse["recall"], worse["false_tracks"]) == (0.5, round(60 / 61, 3), 1)
    assert cv2.imread("clip.evaluation/worst_errors.jpg").std() > 1.5 * cv2.imread("perfect/worst_errors.jpg").std()
    assert cv2.imread("clip.evaluation/precision_recall.png").shape[1] > 500
    Path("gt.txt").write_text("500,1,300,20,50,15,1,1,1")
    refused("past its end", "evaluate", clip, "--labels", "gt.txt")


def test_stills_are_scored(lpd, refused, still):
    Path("data").mkdir()
    shutil.copy(still, "data")
    refused("labels.csv: no such file", "evaluate", "data")
    boxes = [box_of(r) for r in rows_of(SAMPLES / "labels.csv") if (r["source"], r["frame"]) == ("night.mp4", "90")]
    lines = [",".join(map(str, ["night.png", *box])) for box in [*boxes, Box(600, 50, 60, 20)]]
    Path("data/labels.csv").write_text("\n".join(["source,x,y,w,h", *lines]))
    assert json.loads(lpd("evaluate", "data", "--json").out) == {"boxes": 4, "precision": 1, "recall": 0.75, "ap": 0.75}


def test_bench_reports_every_stage(lpd, clip):
    figures = json.loads(lpd("bench", clip, "--json").out)
    assert (figures["frames"], figures["plates_a_frame"]) == (60, 2)
    stages = ("decode_ms", "preprocess_ms", "scan_ms", "inspect_ms", "kcf_and_matching_ms", "fps", "decode_alone_fps")
    assert all(figures[name] > 0 for name in stages)
