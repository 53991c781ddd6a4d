from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import SAMPLES, box_of, ffmpeg, rows_of, shared_data
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import Box, FrameResult, Plate, PlateReader, UserError, detect_plates
from dashcam_lpd.core import Frame
from dashcam_lpd.reading.fusion import Look, decode, fuse
from dashcam_lpd.reading.reader import TrackReader
from dashcam_lpd.reading.straighten import straighten
from dashcam_lpd.reading.text import ALPHABET, Pattern, bare, folded, searcher


def look(text, whole=1.0, **doubts):
    """A sure look, but for places such as at2=("B", 0.6), where another letter takes that share."""
    characters = np.eye(len(ALPHABET), dtype=np.float32)[[ALPHABET.index(letter) for letter in text]]
    for place, (letter, share) in doubts.items():
        characters[int(place[2:])] *= 1 - share
        characters[int(place[2:]), ALPHABET.index(letter)] = share
    return Look(characters, whole)


@given(st.text(ALPHABET, min_size=3, max_size=10))
def test_ctc_steps_decode_to_their_text(text):
    steps = [step for letter in text for step in (0, ALPHABET.index(letter) + 1, ALPHABET.index(letter) + 1)]
    assert fuse([decode(20 * np.eye(37, dtype=np.float32)[steps])]) == (text, pytest.approx(1, abs=1e-3))


def test_fusion_is_right_where_every_single_look_is_wrong():
    looks = [look("AB12CD", at0=("4", 0.55)), look("AB12CD", at2=("7", 0.55)), look("AB12CD", at4=("G", 0.55))]
    assert [fuse([one], min_confidence=0).text for one in looks] == ["4B12CD", "AB72CD", "AB12GD"]
    assert fuse([*looks, look("AB12C", whole=0.1, at1=("8", 0.8), at2=("7", 0.5))]).text == "AB12CD"


def test_a_near_look_outweighs_several_distant_ones():
    distant = replace(look("A8123", at1=("B", 0.2)), detail=0.15)
    assert fuse([distant] * 3 + [look("AB123")]).text == "AB123"


def test_doubt_between_0_and_o_does_not_cost_a_reading():
    assert fuse([look("AB0123"), look("ABO123"), look("AB0123", at2=("O", 0.4))]).text == "AB0123"


def test_looks_that_disagree_give_no_text():
    assert fuse([look("AB123"), look("A8123"), look("AR123")]).text == ""
    assert fuse([]).text == fuse([decode(np.zeros((64, 37), np.float32))]).text == ""


def test_a_pattern_settles_a_doubt_but_does_not_force_a_reading():
    doubtful = [look("AB123", at1=("8", 0.7))]
    assert fuse(doubtful, Pattern.parse("999, aa-999")).text == "AB123"
    assert fuse(doubtful, Pattern.parse("A9999")).text == "A8123"
    assert fuse(doubtful, Pattern.parse("AAAAA")).text == fuse(doubtful, Pattern.parse("????")).text == ""


@pytest.mark.parametrize(
    ("query", "found"), [("bo 81-i", True), ("8O8", True), ("B?8*1", True), ("*", True), ("B?0", False), ("X", False)]
)
def test_search_forgives_look_alikes_and_takes_wildcards(query, found):
    assert bool(searcher(query).match(folded("B0B11"))) == found


@pytest.mark.parametrize("query", ["", " - ", "АВ12"])
def test_a_search_that_cannot_match_is_refused(query):
    with pytest.raises(UserError, match="cannot search"):
        searcher(query)


@pytest.mark.parametrize("rise", [-14, 0, 10])
def test_a_tilted_row_is_levelled(rise):
    picture = np.full((120, 200), 220, np.uint8)
    for x in range(44, 160, 10):
        top = 50 + round(rise * (x - 100) / 120)
        picture[top : top + 20, x : x + 4] = 0
    rows = [
        np.nonzero(half < 100)[0].mean()
        for half in np.hsplit(straighten(picture, Box.around(100, 60, 120, 28 + abs(rise))), 2)
    ]
    assert rows[0] == pytest.approx(rows[1], abs=1.5)


def test_one_and_two_row_plates_are_read_in_a_still(lpd, still):
    lpd("detect", still, "--read", "--csv", "out.csv")
    assert (
        {"MC264TA", "PL367425"} <= {row["text"] for row in rows_of("out.csv")} <= {"MC264TA", "PL367425", "RJ917XN", ""}
    )


def test_at_least_93_percent_of_real_plates_are_read_exactly(lpd):
    folder = shared_data("dev_stills")
    labels = {str(folder / row["source"]): row for row in rows_of(folder / "labels.csv") if row["text"]}
    lpd("detect", *labels, "--read", "--csv", "out.csv")
    right = {
        row["source"]
        for row in rows_of("out.csv")
        if box_of(row).iou(box_of(labels[row["source"]])) >= 0.4
        and bare(row["text"]).replace("O", "0") == bare(labels[row["source"]]["text"]).replace("O", "0")
    }
    assert len(right) >= 0.93 * len(labels)


def test_a_crowd_shares_a_fixed_rate_of_looks_and_every_plate_is_still_read(still):
    class Counting(PlateReader):
        looks = 0

        def look(self, *arguments):
            self.looks += 1
            return super().look(*arguments)

    luma, reader = cv2.imread(str(still), cv2.IMREAD_GRAYSCALE), Counting()
    box = max((hit.box for hit in detect_plates(luma)), key=lambda box: box.w)
    texts, plates = TrackReader(reader, 3), tuple(Plate(number, box, 1.0, "detected") for number in range(50))
    for index in range(90):
        result = texts.annotate(FrameResult(Frame(index, index / 30, luma, None), plates, ()))
    assert 80 <= reader.looks <= 100
    assert {plate.text for plate in result.plates} == {reader.read(luma, box).text} != {""}


def test_every_row_of_a_track_has_its_final_text(lpd):
    lpd("track", SAMPLES / "night.mp4", "--read", "--csv", "out.csv", "--summary", "summary.csv")
    texts = {(row["track_id"], row["text"]) for row in rows_of("out.csv")}
    assert texts == {(row["track_id"], row["text"]) for row in rows_of("summary.csv")}
    assert sorted(text for _, text in texts) == ["MC264TA", "PL367425", "RJ917XN"]


@pytest.mark.parametrize("spoil", ["scale=224:126", "gblur=sigma=3.5"])
def test_a_plate_too_small_or_blurred_gets_no_text(lpd, clip, spoil):
    lpd("track", ffmpeg("-i", clip, "-vf", spoil, "spoilt.mp4"), "--read", "--csv", "out.csv")
    assert {row["text"] for row in rows_of("out.csv")} == {""}


def test_read_takes_the_pictures_that_detect_plates_takes_and_any_four_numbers(still):
    picture, reader = cv2.imread(str(still)), PlateReader()
    box = max((hit.box for hit in detect_plates(picture)), key=lambda box: box.w)
    text = reader.read(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), box).text
    assert text in ("MC264TA", "PL367425", "RJ917XN")
    for form in (picture, np.asfortranarray(picture), picture[:, :, 1]):
        assert {reader.read(form, place).text for place in (box, list(box), np.float32(box))} == {text}
    for place in (box._replace(h=0), box.moved(1e9, 0), box._replace(w=1e12)):
        assert reader.read(picture, place).text == ""


@pytest.mark.parametrize("box", [None, "1234", (1, 2, 3), (5, 5, 60, -20), (np.nan, 5, 60, 20), (Box(5, 5, 60, 20), 1)])
def test_a_wrong_box_is_explained(box):
    with pytest.raises(UserError, match="a box must be four numbers"):
        PlateReader().read(np.zeros((90, 90), np.uint8), box)


def test_what_is_not_a_plate_gets_no_text(still):
    luma, reader = cv2.imread(str(still), cv2.IMREAD_GRAYSCALE), PlateReader()
    assert {reader.read(luma, Box(x, y, 90, 30)).text for x in range(20, 1150, 100) for y in range(20, 330, 60)} == {""}
