"""The accuracy gate for tilted, turned, tightly cut and briefly seen plates."""

from functools import cache
from pathlib import Path
from random import Random

import cv2
import hard_cases
import numpy as np
import pytest
from helpers import GATE, box_of, by_frame, decode, detail_left, rows_of, shared_data

LEAST = GATE["hard_cases"]
subjects = cache(hard_cases.subjects)
from_both = pytest.mark.parametrize("origin", ["samples", "dev_stills"])


def photograph(origin, case):
    rng = Random(case)
    shots = {f"{n}.png": getattr(hard_cases, case)(subject, rng) for n, subject in enumerate(subjects(origin))}
    Path("photos").mkdir()
    for name, shot in shots.items():
        cv2.imwrite(f"photos/{name}", shot.picture)
    return shots


def hit_on(box, rows):
    return next((row for row in rows if box_of(row).iou(box) >= 0.4), None)


@from_both
@pytest.mark.parametrize("case", ["tilted", "turned", "tight"])
def test_plates_in_photos_are_found_with_their_angle(lpd, origin, case):
    shots = photograph(origin, case)
    lpd("detect", "photos", "--csv", "found.csv")
    rows = rows_of("found.csv")
    hits = [(hit_on(shot.box, (r for r in rows if Path(r["source"]).name == n)), shot) for n, shot in shots.items()]
    assert np.mean([bool(hit) for hit, _ in hits]) >= LEAST["found"]
    assert np.median([abs((float(hit["angle"]) - shot.roll + 90) % 180 - 90) for hit, shot in hits if hit]) < 6


@from_both
@pytest.mark.parametrize("case", ["tilted", "turned", "tight"])
def test_plates_in_photos_are_covered(lpd, origin, case):
    shots = photograph(origin, case)
    lpd("redact", "photos", "--output", "safe")
    copies = {name: cv2.imread(f"safe/{name}", cv2.IMREAD_GRAYSCALE) for name in shots}
    is_covered = [detail_left(shot.picture, copies[name], shot.box) < 0.25 for name, shot in shots.items()]
    assert np.mean(is_covered) >= LEAST["covered"]


@from_both
@pytest.mark.parametrize("case", ["passing", "time_lapse"])
def test_glimpsed_plates_are_tracked_and_covered(lpd, origin, case):
    shots = list(getattr(hard_cases, case)(subjects(origin)[::2], Random(case)))
    clip = hard_cases.film(shots, "clip.mp4")
    lpd("track", clip, "--csv", "tracks.csv")
    rows = by_frame(rows_of("tracks.csv"))
    found = {shot.car for index, shot in enumerate(shots) if shot.box and hit_on(shot.box, rows[index])}
    assert len(found) / (shots[-1].car + 1) >= LEAST["glimpses_found"]

    lpd("redact", clip, "--output", "safe.mp4")
    pairs = zip(shots, decode(clip), decode("safe.mp4"), strict=True)
    is_covered = [detail_left(before, after, shot.box) < 0.25 for shot, before, after in pairs if shot.box]
    assert np.mean(is_covered) >= LEAST["covered"]
    assert is_covered[-1]


def test_motorbikes_plates_are_found(lpd):
    folder = shared_data("dev_motorbikes")
    lpd("detect", folder, "--csv", "found.csv")
    rows = rows_of("found.csv")
    labels = [row for row in rows_of(folder / "labels.csv") if row["required"] == "1" and float(row["w"]) >= 40]
    hits = [hit_on(box_of(label), (r for r in rows if Path(r["source"]).name == label["source"])) for label in labels]
    assert np.mean([bool(hit) for hit in hits]) >= LEAST["found"]
