"""Each feature against plain numpy, each learner on a problem with a known answer, and the shipped models."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest
from helpers import ROOT, box_of, ids_of, rows_of
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from dashcam_lpd import Box, Scene, UserError, detect_plates, load_detector
from dashcam_lpd.detection.cascades import channels, checks
from dashcam_lpd.detection.cascades.cascade import Cascade, Weak
from dashcam_lpd.detection.merging import cluster
from dashcam_lpd.training.cascades import feature_map, haar_features, lookup, snow, stumps
from dashcam_lpd.training.cascades.calibration import fit_logistic
from dashcam_lpd.training.cascades.export import export_xml
from dashcam_lpd.vision.modelfile import FORMAT_VERSION
from dashcam_lpd.vision.preprocess import preprocess

KINDS = ["haar", "two-level", "mct", "sobel", "snow"]
seeds = st.integers(0, 10_000)


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def haar_value(window, feature):
    inner = window[1:-1, 1:-1].astype(float)
    total = sum(weight * int(window[y : y + h, x : x + w].sum()) for x, y, w, h, weight in feature)
    return total / (inner.size * inner.std())


@given(seeds)
def test_the_scanner_s_haar_features_upright_and_skewed_match_numpy(seed):
    picture, features = noise(seed, 30, 40), haar_features.draw_features((20, 12), 8, Random(seed), skewed=True)
    assert not (features[..., 2] * features[..., 3] * features[..., 4]).sum(1).any()  # a flat picture gives 0
    tables = np.float32([[0, 2**number] for number in range(8)])
    cascade = Cascade.empty((20, 12), False).with_stage(Weak(features, np.full(8, 0.0011, np.float32), tables), -1)
    xs, ys = np.int32([0, 7, 20]), np.int32([0, 5, 18])
    expected = [
        sum(
            2**n * (haar_value(picture[y : y + 12, x : x + 20], feature) >= 0.0011)
            for n, feature in enumerate(features)
        )
        for x, y in zip(xs, ys, strict=True)
    ]
    assert cascade.sift(picture, xs, ys, np.zeros(3, np.float32))[1].tolist() == expected


def test_the_trainer_measures_the_same_features_even_where_the_sums_wrap():
    windows, features = noise(1, 9000, 12, 20), haar_features.draw_features((20, 12), 30, Random(1), skewed=True)
    bins, ranges = haar_features.measure(features, windows)
    expected = (np.array([haar_value(windows[-1], feature) for feature in features]) - ranges[:, 0]) / ranges[:, 1]
    assert bins[:, -1].tolist() == expected.clip(0, haar_features.BINS - 1).astype(int).tolist()


@given(seeds, st.sampled_from([1, 64]))
def test_the_census_and_one_level_smqt_match_numpy(seed, coarseness):
    picture = noise(seed, 12, 40) // coarseness * np.uint8(coarseness)
    blocks = sliding_window_view(picture, (3, 3)).reshape(10, 38, 9).astype(float)
    expected = (blocks > blocks.mean(2, keepdims=True)) @ 2 ** np.arange(8, -1, -1)
    assert np.array_equal(channels.census(picture)[1:-1, 1:-1], expected)
    assert np.array_equal(channels.census(picture // 4 * 3 + 20), channels.census(picture // 4))  # gain and bias


def test_vertical_edges_match_numpy():
    picture = noise(2, 20, 30) // 4
    kernel = np.outer(np.convolve([1, 2, 1], [1, 2, 1]), np.convolve([1, 2, 1], [-1, 0, 1])) / 16
    expected = np.abs((sliding_window_view(picture, (5, 5)) * kernel).sum((2, 3)))
    assert np.abs(channels.vertical_edges(picture)[2:-2, 2:-2] - expected).max() <= 4  # the blur is rounded


def test_the_feature_map_matches_numpy():
    picture, weights = noise(3, 20, 30), np.random.default_rng(3).normal(0, 0.5, 15).astype(np.float32)
    convolved = np.tanh(
        (sliding_window_view(picture / 127.5 - 1, (3, 3)) * weights[:9].reshape(3, 3)).sum((2, 3)) + weights[9]
    )
    cells = sliding_window_view(convolved[1:, 1:], (2, 2))[::2, ::2]
    expected = np.tanh((cells * weights[10:14].reshape(2, 2)).sum((2, 3)) + weights[14]) * 127.5 + 127.5
    assert np.abs(channels.feature_map(picture, weights)[1:-1, 1:-1] - expected).max() < 0.6


def test_the_map_s_gradients_match_finite_differences():
    windows, targets = noise(4, 6, 8, 10), np.array([1.0, -1] * 3)
    parameters = feature_map.initial_parameters((8, 10), np.random.default_rng(4))
    loss, gradients = feature_map.loss_and_gradients(parameters, windows, targets)
    for parameter, gradient in zip(parameters, gradients, strict=True):
        for index in range(min(15, parameter.size)):
            parameter.flat[index] += 1e-7
            slope = (feature_map.loss_and_gradients(parameters, windows, targets)[0] - loss) / 1e-7
            parameter.flat[index] -= 1e-7
            assert slope == pytest.approx(gradient.flat[index], abs=1e-4)


def test_colour_correction_undoes_a_cast_and_lifts_the_dark():
    grey = cv2.resize(noise(5, 6, 8), (160, 120)) // 3

    def corrected(gains):
        bgr = (grey[..., None] * np.array(gains)).astype(np.uint8)
        return channels.colour_corrected(Scene(grey, grey, lambda: bgr)).astype(int)

    assert np.abs(corrected([0.5, 1, 1.5]) - corrected([1, 1, 1])).mean() < 2
    assert corrected([1, 1, 1]).mean() == pytest.approx(128, abs=8)


def test_the_checks_tell_characters_from_a_grille():
    box, blank = Box(20, 20, 200, 50), np.full((90, 240), 220, np.uint8)
    plate = cv2.putText(blank.copy(), "H 4 7 K 2", (34, 60), (0,), cv2.FontFace("sans"), 42, 600)[1]
    grille = np.where(np.arange(90)[:, None] % 10 < 5, 20, blank).astype(np.uint8)
    assert [checks.character_count(picture, box) for picture in (plate, 255 - plate, grille)] == [5, 5, 0]
    assert checks.gradient_balance(plate, box) > 0.4 > 0.01 > checks.gradient_balance(grille, box)


def test_clusters_are_averaged_or_stood_for_by_their_best():
    boxes, scores = np.array([[0, 0, 40, 10], [4, 0, 40, 10], [100, 0, 40, 10]], float), np.array([1.0, 3, 2])
    assert cluster(boxes, scores, True) == [(Box(3, 0, 40, 10), 3, 2), (Box(100, 0, 40, 10), 2, 1)]
    assert cluster(boxes, scores, False)[0][0] == Box(4, 0, 40, 10)


@pytest.mark.parametrize("learner", [stumps.adaboost, stumps.forward_selection])
@pytest.mark.parametrize("ranking", [False, True])
def test_stump_learners_find_a_majority_of_three_features(learner, ranking):
    bins = noise(6, 200, 4000) // 4
    is_plate = (bins[7] > 31).astype(int) + (bins[50] <= 31) + (bins[120] > 31) >= 2
    chosen = learner(bins, is_plate, np.zeros(4000, np.float32), 3, ranking)
    assert {(stump.feature, stump.last_low_bin) for stump in chosen} == {(7, 31), (50, 31), (120, 31)}
    scores = sum(np.where(bins[s.feature] <= s.last_low_bin, s.low, s.high) for s in chosen)
    assert np.array_equal(scores > 0, is_plate)


def coded_problem():
    codes = (noise(7, 30, 3000) // 32).astype(np.uint16)
    return codes, codes[4] % 2 + (codes[9] < 4) + (codes[20] % 4 < 2) >= 2


@pytest.mark.parametrize("reinforced", [True, False])
def test_table_boosting_finds_the_pixels_that_matter_and_keeps_to_its_limit(reinforced):
    codes, is_plate = coded_problem()
    rounds = list(islice(lookup.boost_tables(codes, is_plate, np.zeros(3000, np.float32), 3, reinforced), 12))
    assert {pixel for pixel, _ in rounds} == {4, 9, 20}
    assert np.array_equal(sum(table[codes[pixel]] for pixel, table in rounds) > 0, is_plate)
    assert (len(set(np.abs(rounds[0][1][:8]))) > 1) == reinforced


def test_winnow_separates_the_classes_and_ranks_the_pixels_that_matter_first():
    codes, is_plate = coded_problem()
    tables = snow.winnow(np.ascontiguousarray(codes.T), is_plate, 0)
    assert np.array_equal(tables[np.arange(30)[:, None], codes].sum(0) > 0, is_plate)
    assert set(np.argsort(-np.abs(tables).sum(1))[:3]) == {4, 9, 20}


def test_the_logistic_fit_recovers_known_weights():
    rng = np.random.default_rng(8)
    evidence = rng.normal(size=(20_000, 2))
    is_right = rng.random(20_000) < 1 / (1 + np.exp(-evidence @ [2, -1]))
    assert fit_logistic(evidence, is_right) == pytest.approx([2, -1], abs=0.1)


@pytest.mark.parametrize("kind", KINDS)
def test_each_shipped_cascade_tracks_a_plate(lpd, clip, kind):
    lpd("track", clip, "--detector", kind, "--csv", "out.csv", "--read")
    assert len([row for row in rows_of("out.csv") if row["text"] == "EN853KV"]) > 50
    assert len(ids_of(rows_of("out.csv"))) <= 4


def test_opencv_runs_the_exported_haar_cascade_to_the_same_windows(still):
    scanner = load_detector("haar").scanner
    [whole] = scanner.cascades
    # Only the first stages, so that hundreds of windows pass and any difference would show.
    ends = whole.stage_ends[:4]
    short = Cascade(
        whole.window,
        *(a[: ends[-1]] for a in (whole.rectangles, whole.splits, whole.tables)),
        ends,
        whole.stage_thresholds[:4],
    )
    scanner = replace(scanner, cascades=(short,))
    export_xml(scanner, Path("short.xml"))
    picture = preprocess(cv2.imread(str(still), cv2.IMREAD_GRAYSCALE)).equalised
    windows = cv2.CascadeClassifier("short.xml").detectMultiScale(picture, 1.1, 0, 0, scanner.window, scanner.window)
    hits = next(scanner.scan(picture))
    ours, theirs = (
        set(zip(hits.xs.tolist(), hits.ys.tolist(), strict=True)),
        {(x, y) for x, y, _, _ in windows.tolist()},
    )
    assert len(theirs) > 100
    assert theirs <= ours
    # OpenCV skips the window after one that fails the first stage; there is no other difference.
    first = replace(
        scanner, cascades=(replace(short, stage_ends=ends[:1], stage_thresholds=short.stage_thresholds[:1]),)
    )
    skipped = np.int32(
        [
            (x - 2, y)
            for x, y in ours - theirs
            if x + scanner.window[0] < picture.shape[1] and y + scanner.window[1] < picture.shape[0]
        ]
    )
    assert len(first.sift(picture, *np.ascontiguousarray(skipped.reshape(-1, 2).T))[0]) == 0


def test_the_exported_xml_finds_the_same_plates_as_the_model(still):
    export_xml(load_detector("haar").scanner, Path("haar.xml"))
    picture = cv2.imread(str(still))
    best = detect_plates(picture, detector=load_detector("haar"))[0]
    assert max(best.box.iou(hit.box) for hit in detect_plates(picture, 0.3, detector=load_detector("haar.xml"))) > 0.7


LBP = """<?xml version="1.0"?><opencv_storage><cascade><stageType>BOOST</stageType><featureType>LBP</featureType>
<height>24</height><width>24</width><stageParams><maxWeakCount>1</maxWeakCount></stageParams>
<featureParams><maxCatCount>256</maxCatCount></featureParams><stageNum>1</stageNum><stages><_>
<maxWeakCount>1</maxWeakCount><stageThreshold>0</stageThreshold><weakClassifiers><_>
<internalNodes>0 -1 0 1 0 0 0 0 0 0 0</internalNodes><leafValues>1 -1</leafValues></_></weakClassifiers></_></stages>
<features><_><rect>0 0 8 8</rect></_></features></cascade></opencv_storage>"""


def test_an_lbp_cascade_runs():
    """Its one feature fires where the middle is brighter than all round it."""
    Path("spot.xml").write_text(LBP)
    picture = cv2.circle(np.zeros((100, 200), np.uint8), (140, 50), 8, 255, -1)
    best = detect_plates(picture, detector=load_detector("spot.xml"))[0]
    assert (best.box.cx, best.box.cy) == pytest.approx((140, 50), abs=4)


@pytest.mark.parametrize("name", ["russian_plate_number", "license_plate_rus_16stages"])
def test_opencv_s_own_cascades_run_in_the_new_format_and_the_old(lpd, name):
    path, picture = f"{cv2.data.haarcascades}haarcascade_{name}.xml", np.full((360, 640), 90, np.uint8)
    cv2.rectangle(picture, (240, 160, 160, 36), 0, 6)
    cv2.rectangle(picture, (240, 160, 160, 36), 235, -1)
    cv2.putText(picture, "A123BC 77", (244, 188), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 10, 2)
    cv2.imwrite("plate.png", picture)
    lpd("detect", "plate.png", "--detector", path, "--min-confidence", "0", "--csv", "out.csv")
    assert box_of(rows_of("out.csv")[0]).iou(Box(240, 160, 160, 36)) > 0.3


def tampered(kind, /, **changes):
    with np.load(ROOT / f"models/{kind}.npz") as stored:
        arrays = dict(stored)
    np.savez("mine.npz", **{name: changes.get(name, lambda same: same)(array) for name, array in arrays.items()})


@pytest.mark.parametrize(
    ("kind", "name", "change", "words"),
    [
        ("haar", "format_version", lambda _: FORMAT_VERSION + 1, "needs a newer"),
        ("haar", "0_rectangles", lambda array: array + 30, "out of range"),
        ("haar", "0_stage_ends", lambda array: array[::-1], "out of range"),
        ("haar", "0_splits", lambda array: array * np.nan, "0_splits"),
        ("haar", "window", lambda array: array * 0, "window"),
        ("haar", "plate", lambda array: np.array([Path()], object), "damaged"),
        ("mct", "0_tables", lambda array: array[:, :100], "0_tables"),
        ("mct", "kind", lambda _: "two-level", "not a valid two-level"),
        ("conv", "fine", lambda array: array[:999], "fine network"),
        ("reader", "kind", lambda same: same, "not a detector"),
    ],
)
def test_a_wrong_model_is_refused(kind, name, change, words):
    tampered(kind, **{name: change})
    with pytest.raises(UserError, match=words):
        load_detector("mine.npz")


@pytest.mark.parametrize("name", ["mine.npz", "mine.xml"])
@pytest.mark.parametrize("damage", [lambda data: data[:5000], lambda data: b"", lambda data: data[:3000] + data[3001:]])
def test_a_damaged_model_is_one_line(refused, still, name, damage):
    Path(name).write_bytes(damage((ROOT / "models/haar.npz").read_bytes()))
    refused("damaged", "detect", still, "--detector", name)
