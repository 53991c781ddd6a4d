"""Scripted lives of cars. The plates are painted, so KCF is the real one; the script plays the detector."""

from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import wait_for
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import Box, Detection, Region, Settings
from dashcam_lpd.core import Frame
from dashcam_lpd.loop.plates import plate_target
from dashcam_lpd.loop.scanners import BackgroundScanner
from dashcam_lpd.loop.schedule import RegularScans
from dashcam_lpd.tracking.kcf import Kcf
from dashcam_lpd.tracking.matching import match, similar_pairs, similarity
from dashcam_lpd.tracking.policy import Policy
from dashcam_lpd.tracking.tracker import CarTracker

SIZE = (640, 360)


def paint(plates):
    picture = np.full(SIZE[::-1], 90, np.uint8)
    for name, box in plates.items():
        texture = np.random.default_rng(ord(name[0])).integers(0, 256, (8, 12), np.uint8).repeat(6, 0).repeat(6, 1)
        x, y = round(box.cx) - 36, round(box.cy) - 24
        area = picture[Box(x, y, 72, 48).slices(*SIZE)]
        area[:] = texture[max(0, -y) :, max(0, -x) :][: area.shape[0], : area.shape[1]]
    return picture


class Script:
    def __init__(self, plates_at, confidence=lambda index: 0.99, picture=None):
        self.picture = picture or (lambda index: paint(plates_at(index)))
        self.plates_at, self.confidence, self.indices = plates_at, confidence, {}

    def inspect(self, luma, boxes):
        index = self.indices[id(luma)]
        near = [[plate for plate in self.plates_at(index).values() if similarity(plate, box)] for box in boxes]
        return [
            Detection(max(plates, key=box.iou), self.confidence(index)) if plates else Detection(box, 0.0)
            for box, plates in zip(boxes, near, strict=True)
        ]

    def play(self, indices, every=10, ghosts=lambda index: [], patience=1, clear_size=np.inf, reads=False, **settings):
        policy = Policy.for_recordings(Settings(**settings))
        policy.eagerness.patience = patience
        tracker, results = (
            CarTracker(replace(plate_target(self), clear_size=clear_size, vouches=lambda *_: reads), policy),
            [],
        )
        for index in indices:
            plates = self.plates_at(index)
            frame = Frame(index, index / 30, self.picture(index), None)
            self.indices[id(frame.luma)] = index
            hits = [Detection(box, self.confidence(index)) for box in plates.values()] if index % every == 0 else []
            results += tracker.update(frame, hits + ghosts(index))
        return {result.frame.index: result for result in results + tracker.finish()}


def plate(x, y=150):
    return Box(x, y, 48, 14)


def ids(results):
    return {index: [plate.track_id for plate in result.plates] for index, result in results.items()}


def test_a_candidate_gets_its_id_at_the_third_hit():
    results = Script(lambda i: {"a": plate(100 + i)}).play(range(6), hold_back_s=0, hits_to_promote=3)
    assert ids(results) == {0: [], 1: [], 2: [1], 3: [1], 4: [1], 5: [1]}
    assert [len(results[index].candidates) for index in range(4)] == [1, 1, 0, 0]


def test_hindsight_gives_a_car_the_frames_before_the_scan_that_found_it():
    results = Script(lambda i: {"a": plate(100 + 2 * i)} if i >= 3 else {}).play(range(30))
    assert ids(results) == {index: [1] * (index >= 3) for index in range(30)}


def test_kcf_carries_a_swerving_plate_between_hits():
    def plates_at(index):
        return {"a": plate(200 + 30 * np.sin(index / 8), 150 + 6 * np.sin(index / 3))}

    results = Script(plates_at).play(range(60))
    assert {result.plates[0].state for result in results.values()} == {"detected", "tracked"}
    assert min(result.plates[0].box.iou(plates_at(index)["a"]) for index, result in results.items()) > 0.65


def test_patience_saves_looks_at_a_faint_steady_plate_without_losing_it():
    def plates_at(index):
        return {"a": plate(100 + 3 * index, 150 + 2 * np.sin(index / 5))}

    looks = {}
    for patience in (1, 3):
        results = Script(plates_at, lambda i: 0.6).play(range(90), min_confidence=0.5, patience=patience)
        assert min(result.plates[0].box.iou(plates_at(index)["a"]) for index, result in results.items()) > 0.75
        looks[patience] = sum(result.plates[0].state == "detected" for result in results.values())
    assert looks[3] < looks[1] / 2


def test_a_false_hit_dies_and_uses_up_no_id():
    script = Script(lambda i: {"a": plate(100)} if i >= 20 else {})
    results = script.play(range(40), ghosts=lambda i: [Detection(plate(400), 0.99)] * (i == 0))
    assert ids(results) == {index: [1] * (index >= 20) for index in range(40)}


@pytest.mark.parametrize(
    ("width", "confidence", "is_reported"), [(48, 0.999, True), (48, 0.93, False), (24, 0.999, False)]
)
@pytest.mark.parametrize("frames", [{10}, {10, 11}, {19}])
def test_a_large_plate_that_is_beyond_doubt_needs_only_one_frame(frames, width, confidence, is_reported):
    script = Script(lambda i: {"a": Box(100, 150, width, 14)} if i in frames else {}, lambda i: confidence)
    assert ids(script.play(range(20), every=1, clear_size=36)) == {
        i: [1] * (is_reported and i in frames) for i in range(20)
    }


def test_a_gap_that_is_longer_than_the_glimpse_before_it_gets_no_rows():
    seen = {10, *range(20, 30)}
    found = ids(Script(lambda i: {"a": plate(100)} if i in seen else {}).play(range(30), every=1, clear_size=36))
    assert {index for index, plates in found.items() if plates} == seen


@pytest.mark.parametrize(("width", "reads", "is_reported"), [(48, True, True), (48, False, False), (24, True, False)])
def test_a_doubtful_plate_is_believed_if_it_can_be_read(width, reads, is_reported):
    script = Script(lambda i: {"a": Box(100, 150, width, 14)}, lambda i: 0.75)
    assert ids(script.play(range(12), clear_size=36, reads=reads)) == {i: [1] * is_reported for i in range(12)}


@pytest.mark.parametrize(("sure", "is_reported"), [(range(30, 35), False), (range(30, 50), True)])
def test_a_thing_that_was_long_in_doubt_needs_a_longer_run(sure, is_reported):
    results = Script(lambda i: {"a": plate(100)}, lambda i: 0.97 if i in sure else 0.8).play(range(50))
    assert any(result.plates for result in results.values()) == is_reported


def test_a_doubtful_thing_never_gets_an_id_however_long_it_stays():
    results = Script(lambda i: {"a": plate(100)}, confidence=lambda i: 0.97 if i % 9 == 0 else 0.55).play(range(90))
    assert not any(result.plates for result in results.values())


def test_a_flicker_is_bridged():
    results = Script(lambda i: {} if 20 <= i < 26 else {"a": plate(100 + 2 * i)}).play(range(40))
    assert all(found == [1] for found in ids(results).values())
    assert results[23].plates[0].state == "tracked"
    assert results[23].plates[0].box.iou(plate(146)) > 0.9


@pytest.mark.parametrize(("hidden", "comes_back_as", "second_id"), [(35, "a", 1), (100, "a", 2), (35, "b", 2)])
def test_a_hidden_car_keeps_its_id_for_a_while_and_no_other_takes_it(hidden, comes_back_as, second_id):
    def plates_at(index):
        return (
            {"a": plate(100 + index)}
            if index < 20
            else {comes_back_as: plate(100 + index)}
            if index >= 20 + hidden
            else {}
        )

    found = ids(Script(plates_at).play(range(50 + hidden)))
    assert found[19] == [1]
    assert not any(found[index] for index in range(23, 20 + hidden))
    assert all(found[index] == [second_id] for index in range(20 + hidden, 50 + hidden))


def test_crossing_plates_keep_their_ids():
    def plates_at(index):
        far, near = plate(100 + 6 * index), plate(500 - 6 * index, 156)
        return {"b": near} if abs(far.x - near.x) < 50 else {"a": far, "b": near}

    results = Script(plates_at).play(range(70))
    for name in "ab":
        owners = {p.track_id for i in (0, 20, 50, 69) for p in results[i].plates if p.box.iou(plates_at(i)[name]) > 0.5}
        assert len(owners) == 1
    assert {track_id for found in ids(results).values() for track_id in found} == {1, 2}


def test_a_track_ends_when_its_plate_leaves_the_frame():
    results = Script(lambda i: {"a": plate(501 + 5 * i)}).play(range(60))
    assert [index for index, found in ids(results).items() if found] == list(range(24))  # until over half is out
    assert all(p.box.x + p.box.w <= SIZE[0] for result in results.values() for p in result.plates)


def test_uneven_gaps_between_frames_cost_no_id():
    indices = np.cumsum([0, *np.random.default_rng(0).integers(1, 6, 25)]).tolist()
    results = Script(lambda i: {"a": plate(60 + 4 * i)}).play(indices, hold_back_s=0)
    assert all(found == [1] for found in list(ids(results).values())[5:])


def test_an_ignored_region_starts_no_track():
    script = Script(lambda i: {"a": plate(100), "b": plate(300, 320)})
    results = script.play(range(20), ignore=(Region.parse("bottom:20%"),))
    assert {round(p.box.y) for result in results.values() for p in result.plates} == {150}


def test_a_late_scans_hit_is_followed_to_where_its_plate_is_now():
    then, now = plate(200), plate(226)

    class Exacting:
        def detect(self, scene):
            return [Detection(then, 0.99)]

        def inspect(self, luma, boxes):
            return [Detection(now, 0.99) if box.iou(now) > 0.5 else Detection(box, 0.0) for box in boxes]

    policy = Policy.for_live(Settings())
    with closing(BackgroundScanner(plate_target(Exacting()), policy, RegularScans(policy, 30))) as scanner:
        scanner.search(Frame(0, 0, paint({"a": then}), None))
        [hit] = wait_for(lambda: scanner.search(Frame(1, 1 / 30, paint({"a": now}), None)).hits, 5)
    assert (hit.box, hit.confidence) == (now, 0.99)


def test_kcf_finds_a_shift_and_fails_on_a_blank():
    kcf = Kcf(paint({"a": plate(200)}), plate(200))
    assert kcf.find(paint({"a": plate(216, 142)}), plate(200))[:2] == pytest.approx((216, 142), abs=3.5)
    assert kcf.find(paint({}), plate(216, 142)) is None


boxes = st.builds(Box, st.floats(-300, 900), st.floats(-300, 900), st.floats(10, 400), st.floats(4, 200))


@given(st.lists(boxes, max_size=80), st.lists(boxes, max_size=30))
def test_the_quadtree_finds_the_same_pairs_as_brute_force(cars, hits):
    hits = hits + [car.moved(3, 2) for car in cars[::3]]
    every_pair = [(similarity(car, hit), i, j) for i, car in enumerate(cars) for j, hit in enumerate(hits)]
    assert sorted(similar_pairs(cars, hits)) == sorted(pair for pair in every_pair if pair[0])
    matched = match(cars, hits)
    assert len(set(matched.values())) == len(matched)
    assert not any(score and i not in matched and j not in matched.values() for score, i, j in every_pair)


def test_hundreds_of_identical_boxes_off_the_picture_are_matched():
    assert len(match([Box(-500, -500, 60, 20)] * 200, [Box(-500, -500, 60, 20)] * 200)) == 200


@pytest.mark.parametrize("step", [10, 15, 30, 100, 3000])
def test_a_plate_is_tracked_however_far_apart_the_frames_are(step):
    results = Script(lambda i: {"a": plate(100)}).play(range(0, 5 * step, step), every=1)
    assert list(ids(results).values()) == [[1]] * 5


def test_between_far_frames_another_car_in_the_same_place_gets_its_own_id():
    results = Script(lambda i: {"aabbc"[i // 100]: plate(100)}).play(range(0, 500, 100), every=1)
    assert list(ids(results).values()) == [[1], [1], [2], [2], [3]]


def test_a_stall_ends_every_track():
    found = ids(Script(lambda i: {"a": plate(100)}).play([*range(10), *range(100, 110)]))
    assert list(found.values()) == [[1]] * 10 + [[2]] * 10


def test_a_look_alike_traced_back_does_not_erase_where_the_first_car_was_seen():
    script = Script(lambda i: {"a": plate(100)} if i < 6 else {"a": plate(160)} if i >= 14 else {})
    results = script.play(range(30), every=1, keep_unconfirmed=True)
    assert all(any(p.box.iou(plate(100)) > 0.7 for p in results[index].plates) for index in range(6))


def test_two_plates_that_were_in_view_together_never_share_an_id():
    def plates_at(index):
        return ({"a": plate(100)} if index < 12 else {}) | ({"a, a twin": plate(100, 210)} if index >= 5 else {})

    def sightings(index):
        return [Detection(plate(100), 0.99)] * (index == 1) + [Detection(plate(100, 210), 0.99)] * (index == 15)

    found = ids(Script(plates_at).play(range(1, 25), every=99, ghosts=sightings))
    assert (found[2], found[8], found[20]) == ([1], [1, 2], [2])


def test_a_car_on_a_corner_of_a_plate_does_not_hide_it_from_an_eager_tracker():
    whole = Box(100, 150, 130, 30)
    script = Script(lambda i: {"a": plate(100)})
    results = script.play(range(6), ghosts=lambda i: [Detection(whole, 0.95)] * (i == 5), keep_unconfirmed=True)
    assert [hit.box for hit in results[5].candidates] == [whole]


class Counted(Script):
    """Its glances lead to a lamp, which is never confirmed."""

    confirmed = looks = 0

    def glance(self, luma, shrink, min_confidence):
        return []

    def confirm(self, luma, leads, min_confidence):
        self.confirmed += len(leads)
        return []

    def inspect(self, luma, boxes):
        self.looks += len(boxes)
        return super().inspect(luma, boxes) if boxes else []


def test_hindsight_saves_looks_at_a_plate_that_keeps_to_its_course():
    held, prompt = (Counted(lambda i: {"a": plate(100 + 2 * i)}) for _ in range(2))
    results = held.play(range(90))
    prompt.play(range(90), hold_back_s=0)
    assert held.looks < 0.7 * prompt.looks
    assert min(result.plates[0].box.iou(plate(100 + 2 * index)) for index, result in results.items()) > 0.85


@pytest.mark.parametrize(("gain", "checks"), [(0, 2), (0.2, 3)])
def test_a_lead_that_failed_is_checked_again_only_later_or_once_it_is_better(gain, checks):
    script = Counted(lambda i: {})
    tracker = CarTracker(plate_target(script), Policy.for_recordings(Settings()))
    for index in range(14):
        lead = Detection(plate(100 + index % 2), 0.5 + gain * (index >= 2))
        tracker.update(Frame(index, index / 29, paint({}), None), leads=[lead])
    assert script.confirmed == checks


@pytest.mark.parametrize("hidden", [10, 40])  # it is still checked for; it is lost
@pytest.mark.parametrize(("text", "second_id"), [("KT482RM", 1), ("AX951WD", 2)])
def test_a_like_car_in_the_same_place_is_told_by_its_characters(hidden, text, second_id):
    box = Box(200, 150, 110, 26)

    def picture(index):
        luma = np.full(SIZE[::-1], 90, np.uint8)
        if not 10 <= index < 10 + hidden:
            luma[110:210, 130:380], luma[box.slices(*SIZE)] = 20, 230
            cv2.putText(luma, "KT482RM" if index < 10 else text, (206, 171), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 0, 2)
        return luma

    script = Script(lambda i: {} if 10 <= i < 10 + hidden else {"a": box}, picture=picture)
    found = ids(script.play(range(20 + hidden), clear_size=36))
    assert (found[5], found[15 + hidden]) == ([1], [second_id])
