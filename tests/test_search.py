import fnmatch
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import Guess, Reading, UserError
from dashcam_lpd.commands.report import sieve
from dashcam_lpd.reading.search import may_fit, search


def sure(text):
    return Reading(text, 0.99, (Guess(text, 0.99),))


def doubtful(**chances):
    return Reading(candidates=tuple(Guess(*pair) for pair in chances.items()))


@pytest.mark.parametrize(
    ("query", "plate", "certain"),
    [
        ("TÜ-AB 123", "TUAB123", True),
        ("tu\u0308 ab·123", "TUAB123", True),
        ("łø 123", "LO123", True),
        ("lsi5", "LS15EBC", True),
        ("L?1*C", "LS15EBC", True),
        ("*", "LS15EBC", True),
        ("L515E8C", "LS15EBC", False),
        ("LS15EXC", "LS15EBC", False),
        ("LS51EBC", "LS15EBC", False),
        ("LS15BC", "LS15EBC", False),
        ("LS155EBC", "LS15EBC", False),
    ],
)
def test_a_plate_is_found_as_typed_or_half_remembered(query, plate, certain):
    [match] = search(query, [Reading(), sure(plate)])
    assert (match.number, match.text, match.certain) == (1, plate, certain)


@pytest.mark.parametrize("query", ["LX15", "LX15EXC", "C*L", "LS15EBC??"])
def test_too_many_slips_for_a_querys_length_find_nothing(query):
    assert search(query, [sure("LS15EBC")]) == []


def test_a_doubtful_plate_is_found_by_any_candidate_and_with_two_slips():
    plates = [doubtful(AB12CDE=0.5, AB72CDF=0.2)]
    assert [(match.text, match.certain) for match in search("B72C", plates)] == [("AB72CDF", False)]
    assert [match.text for match in search("XX12CDE", plates)] == ["AB12CDE"]


def test_results_are_ranked_by_how_well_they_fit():
    ranked = [
        sure("AB123"),
        sure("XAB1234"),
        doubtful(AB123=0.6, AB723=0.3),
        sure("A8123"),
        doubtful(AB723=0.8, AB123=0.1),
        sure("AX123"),
    ]
    assert [match.number for match in search("AB123", ranked[::-1])] == [5, 4, 3, 2, 1, 0]


@given(st.text("ACX7?*", min_size=1, max_size=7), st.lists(st.text("ACX7", min_size=1, max_size=8), max_size=6))
def test_the_certain_matches_are_those_that_hold_the_query(query, texts):
    certain = {match.number for match in search(query, [sure(text) for text in texts]) if match.certain}
    assert certain == {number for number, text in enumerate(texts) if fnmatch.fnmatchcase(text, f"*{query}*")}


@pytest.mark.parametrize("query", ["", " - ", "АВ12", "A" * 1000])
def test_a_search_that_cannot_match_is_refused(query):
    with pytest.raises(UserError, match="cannot search"):
        search(query, [])


@given(st.text("AB81I", min_size=1, max_size=7), st.lists(st.text("AB81I", min_size=1, max_size=8), max_size=30))
def test_the_texts_that_may_fit_are_those_that_match_as_guesses(query, texts):
    matches = search(query, [Reading(candidates=(Guess(text, 0.5),)) for text in texts])
    assert may_fit(query, texts) == sorted(match.number for match in matches)


@pytest.mark.parametrize("note", ["", ",", ',"seen,\n""twice"""', ", ,"])
@pytest.mark.parametrize("runs", [["a"], ["a", "b"]])
@pytest.mark.parametrize("query", ["AB25X", "ZZ999", "QQQQ", "AB46XAZZ"])
def test_a_large_table_is_searched_as_a_small_one_is(lpd, monkeypatch, runs, query, note):
    lines = ["My drive", "source,frame,time_s,track_id,x,y,w,h,text,candidates,note"]
    for run in runs:
        for number in range(1, 60):
            text = f"AB{number}X{run.upper()}"
            for frame in range(10 * number, 10 * number + 3):
                typed = "ZZ999" if frame == 501 else text if number % 2 else ""
                guesses = f"{text}:0.95" if number % 3 else ""
                lines.append(f"{run}.mp4,{frame},{frame / 30},{number},5,5,50,20,{typed},{guesses}{note}")
    Path("run.csv").write_text("\n".join(lines))
    whole = lpd("report", "run.csv", "--find", query)
    monkeypatch.setattr(sieve, "_LARGE", 0)
    assert lpd("report", "run.csv", "--find", query) == whole
    assert bool(whole.out) == (query != "QQQQ")
    assert bool(sieve.sieved(Path("run.csv"), query)[1].vehicles) == (len(runs) == 1)


def test_json_lines_is_not_taken_for_a_damaged_video(refused):
    Path("run.JSONL").write_text('{"track_id": 1}\n')
    refused("run.JSONL: JSON Lines is not read back", "report", "run.JSONL", "--find", "AB12")


def test_a_deleted_text_column_is_not_taken_for_texts_that_were_blanked(lpd):
    header = "source,frame,time_s,track_id,x,y,w,h,text_confidence,candidates"
    Path("run.csv").write_text(f"{header}\ngone.mp4,0,0,1,5,5,50,20,0.95,AB12CDE:0.95")
    assert lpd("report", "run.csv", "--find", "AB12CDE").out.startswith("AB12CDE      95%  #1")


def test_a_correction_keeps_its_accented_letters_and_is_refused_in_another_script(lpd, refused):
    table = "source,frame,time_s,track_id,x,y,w,h,text\ngone.mp4,0,0,1,5,5,50,20,{}".format
    Path("run.csv").write_text(table("tü-ab 123"), "utf-8")
    assert lpd("report", "run.csv", "--find", "123").out.startswith("TUAB123")
    Path("run.csv").write_text(table("А123ВС"), "utf-8")
    refused("line 2: text is 'А123ВС'; write the plate in Latin letters", "report", "run.csv", "--find", "123")
