"""From the recogniser's steps to ranked candidates."""

from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import Reading
from dashcam_lpd.reading.ctc import likeliest, likelihoods
from dashcam_lpd.reading.formats import Formats
from dashcam_lpd.reading.fusion import fuse
from dashcam_lpd.reading.look import Look
from dashcam_lpd.reading.outline import Outline
from dashcam_lpd.reading.text import ALPHABET, folded

LEVEL = Outline(0j, 100, 25j)


def look(text, **doubts):
    """A sure look, but for places such as at2=("B", 0.6), where another character, or none, takes that share."""
    steps = np.eye(37, dtype=np.float32)[[step for letter in text for step in (ALPHABET.index(letter) + 1, 0)]]
    for place, (letter, share) in doubts.items():
        steps[2 * int(place[2:])] *= 1 - share
        steps[2 * int(place[2:]), ALPHABET.index(letter) + 1 if letter else 0] = share
    return Look.of(np.log(steps + 1e-9), LEVEL)


def guesses(reading):
    return [text for text, _ in reading.candidates]


@given(st.integers(0, 10**6))
def test_a_texts_likelihood_is_the_sum_over_the_paths_that_spell_it(seed):
    steps, totals = np.zeros((4, 37), np.float32), {}
    steps[:, :3] = np.random.default_rng(seed).dirichlet([5] * 3, 4)
    for path in product(range(3), repeat=4):
        text = "".join(ALPHABET[number - 1] for number, _ in groupby(path) if number)
        totals[text] = totals.get(text, 0) + steps[range(4), path].prod()
    del totals[""]
    assert likelihoods([steps, steps[:2]], list(totals))[:, 0] == pytest.approx(list(totals.values()), rel=1e-4)
    best, chance = next(iter(likeliest(steps).items()))
    assert not best or chance == pytest.approx(max(totals.values()), rel=0.05)


@given(st.text(ALPHABET, min_size=3, max_size=10))
def test_a_clear_plate_is_read_as_it_is_however_unusual(text):
    read, confidence = fuse([look(text)])
    assert folded(read) == folded(text)
    assert confidence > 0.98


@pytest.mark.parametrize("text", ["GWAGEN", "B0SS1", "O1O1O1", "LM298AI", "1VQ7KM"])
def test_twins_that_the_font_tells_apart_are_read_as_they_are(text):
    assert fuse([look(text)]).text == text


@pytest.mark.parametrize("text", ["LS15EBC", "OKL0817", "SO15XOB", "1XY1QA", "AB100CD", "KAJS6310"])
def test_twins_drawn_alike_are_settled_by_format_and_cost_no_confidence(text):
    twin = dict(zip("01OI", "OI01", strict=True))
    reading = fuse([look(text, **{f"at{n}": (twin[c], 0.5) for n, c in enumerate(text) if c in twin})])
    assert reading.text == text
    assert reading.confidence > 0.98


def test_fusion_is_right_where_every_single_look_is_wrong():
    looks = [look("AB23CD", at0=("X", 0.7)), look("AB23CD", at2=("7", 0.7)), look("AB23CD", at4=("G", 0.7))]
    assert [guesses(fuse([one]))[0] for one in looks] == ["XB23CD", "AB73CD", "AB23GD"]
    assert fuse(looks, 3).text == "AB23CD"


def test_a_near_look_outweighs_several_distant_ones():
    distant = replace(look("AR123", at1=("B", 0.2)), outline=LEVEL.grown(0.39, 0.39))
    assert fuse([distant] * 3 + [look("AB123")], 4).text == "AB123"


def test_a_doubtful_plate_has_ranked_candidates_and_no_text():
    reading = fuse([look("AB123CD", at1=("R", 0.3), at6=("", 0.1))])
    assert tuple(reading) == ("", 0)
    assert guesses(reading) == ["AB123CD", "AR123CD", "AB123C", "AR123C"]
    chances = [chance for _, chance in reading.candidates]
    assert chances == sorted(chances, reverse=True)
    assert 0.5 < chances[0] < sum(chances) <= 1


def test_looks_that_disagree_give_no_text():
    reading = fuse([look("AB123"), look("AK123"), look("AR123")], 3)
    assert not reading.text
    assert set(guesses(reading)) == {"AB123", "AK123", "AR123"}
    assert fuse([]) == fuse([Look.of(np.zeros((64, 37), np.float32), LEVEL)]) == Reading()


def test_part_of_a_plate_is_never_sure_and_gives_way_to_the_whole():
    part = replace(look("B123"), framed=0.05)
    assert (fuse([part] * 9, 9).text, guesses(fuse([part]))) == ("", ["B123"])
    assert fuse([replace(part, framed=0.002)] * 9 + [look("AB123")], 10).text == "AB123"


def test_a_text_gives_way_to_one_that_holds_it_only_if_that_plate_is_longer():
    parts, whole = [look("B123CD")] * 9, look("AB123CD")
    assert fuse([*parts, replace(whole, outline=LEVEL.grown(1.15, 1))], 10).text == "AB123CD"
    assert guesses(fuse([*parts, whole], 10))[0] == "B123CD"


def test_a_plate_that_may_be_partly_hidden_is_believed_once_it_has_moved_and_reads_the_same():
    suspect = replace(look("AB123"), subjects=np.float32([0.6, 0.4, 0]))
    assert fuse([suspect] * 6, 6).text == ""
    assert fuse([replace(suspect, outline=LEVEL.moved(step / 5, 0)) for step in range(6)], 6).text == "AB123"


def test_a_word_is_sooner_taken_for_a_badge_than_a_number_in_a_known_format_is():
    texts = [fuse([replace(look(text), subjects=np.float32([0.95, 0, 0.05]))]).text for text in ("PASSAT", "AB123CD")]
    assert texts == ["", "AB123CD"]


def test_a_pattern_settles_a_doubt_but_does_not_force_a_reading():
    doubtful = [look("AB123", at1=("8", 0.7))]
    assert fuse(doubtful, 1, Formats.parse("999, aa-999")).text == "AB123"
    assert fuse(doubtful, 1, Formats.parse("A9999")).text == "A8123"
    assert fuse([look("A0123")], 1, Formats.parse("AA999")).text == "AO123"
    for pattern in ("AAAAA", "????"):
        assert (
            fuse(doubtful, 1, Formats.parse(pattern)).text
            == fuse([look("AB123")], 1, Formats.parse(pattern)).text
            == ""
        )


def test_a_short_text_is_sooner_taken_for_a_part_than_one_that_no_longer_format_holds():
    suspects = [replace(look(text), subjects=np.float32([0.98, 0.02, 0])) for text in ("AB123", "AB23CDE")]
    assert [fuse([suspect]).text for suspect in suspects] == ["", "AB23CDE"]
    assert fuse(suspects[:1], 1, Formats.parse("AA999")).text == "AB123"


def test_a_crop_of_a_part_casts_no_doubt_on_a_text_that_others_read_whole():
    part = replace(look("AB23"), subjects=np.float32([0.5, 0.5, 0]), outline=LEVEL.grown(0.7, 0.7))
    assert fuse([part, *[look("AB2345")] * 4], 5).text == "AB2345"
