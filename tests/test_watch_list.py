import csv
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dashcam_lpd import UserError
from dashcam_lpd.events import watch_list
from dashcam_lpd.events.watch_file import read_watch_file
from dashcam_lpd.events.watch_list import WatchList

LIST = Path("watch.csv")


def notes_in(text):
    LIST.write_bytes(text.encode())
    return {plate: entry.note for plate, entry in read_watch_file(LIST).items()}


@pytest.mark.parametrize(
    "text",
    [
        "AB12CDE,Zoë's van\nXY9*\n",
        "\ufeffplate;note\r\nab12 cde;Zoë's van\r\n;\r\nxy-9*;\r\n",
        "Gate list 2026,,\n,,\nNo.,Licence Plate,Owner\n1,AB-12-CDE,Zoë's van\n2,XY9*,\n",
        "Plates\nsep=;\nNotes;Colour;Reg. No\nZoë's van;red;AB12CDE\n;;XY9*",
        "# staff\n\n  AB12 CDE   # Zoë's van\nXY9**\n",
        "AB12 CDE Zoë's van\rXY9*",
        "ab12 cde - Zoë's van\nxy9*",
        "AB12CDE: Zoë's van\nXY9*",
        "AB12CDE (Zoë's van)\nXY9*",
        "AB12CDE\tZoë's van\nXY9*;",
        'Cars to let in this week\n"AB12CDE", "Zoë\'s\nvan"\n"XY9*"',
        "Staff:\n1. AB12 CDE, Zoë's van\n***\nHire cars:\n* * *\n2) XY9*\n-----",
        "* AB12CDE Zoë's van\n- XY9*",
        "Plate,Owner\nAB12CDE,Zoë's van\n-,has no car\nXY9*,",
        "Zoë's van|AB12CDE\n|XY9*",
        "Kennzeichen;Bemerkung\nAB 12 CDE;Zoë's van\nXY9*\nKennzeichen;Bemerkung\nAB12CDE;again",
    ],
)
def test_a_list_is_read_as_people_keep_it(text):
    assert notes_in(text) == {"AB12CDE": "Zoë's van", "XY9*": ""}


@pytest.mark.parametrize("headings", ["Plate 1,Plate 2", "Registration,Second plate"])
def test_a_second_column_of_plates_is_watched_too(headings):
    notes = notes_in(f"Owner,{headings}\nZoë,AB12CDE,XY34ZZZ\nBob,CD56EFG,")
    assert notes == {"AB12CDE": "Zoë", "XY34ZZZ": "Zoë", "CD56EFG": "Bob"}


def test_odd_plates_are_kept_whole():
    text = "TÜ - AB 123\n'0123\nBOSS\n1234 ABC\nmh 12 ab 1234\nB:MW 5\nREG 1\n* CDE\n*"
    assert list(notes_in(text)) == ["TUAB123", "0123", "B0SS", "1234ABC", "MH12AB1234", "BMW5", "REG1", "*CDE", "*"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(
        st.from_regex(r"[A-H]{1,3}[2-9]{2,4}[A-H]{0,3}", fullmatch=True),
        st.text('ab ,;|"é=', max_size=9).map(lambda note: " ".join(note.split())),
        max_size=5,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([1, -1]),
)
def test_any_sheet_with_a_header_comes_back_as_it_was(notes, separator, order):
    with LIST.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(row[::order] for row in [("Plate", "Note"), *notes.items()])
    assert {plate: entry.note for plate, entry in read_watch_file(LIST).items()} == notes


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("AB12CDE\nDelivery drivers", "line 2: 'Delivery drivers' is not a plate"),
        ("AB12 CDE ALICE SMITH\nXY34ZZZ", "line 1"),
        ("AB12$CDE\nXY34ZZZ", "line 1: 'AB12$CDE' is not a plate"),
        ("plate\nА123ВС", "line 2"),
        ("plate\n1.2E+35", "took for a number"),
        ("AB12CDE VIP", "may end in a note"),
        ("AB12CDE, XY34ZZZ", "may be a second plate"),
        ('plate,note\n"AB12CDE, XY34ZZZ",Zoë', "line 2: 'XY34ZZZ' may be a second plate"),
        ('AB12CDE,"van\nXY34ZZZ,car', "line 1: a quotation mark is not closed"),
        ("flat,plate\n#12,AB12CDE", "line 2: the # may be a note's"),
        ("A\0B\0", "not UTF-8"),
        ("".join(f"A{number}*\n" for number in range(2001)), "limit of 2,000"),
        ("A1\n" * 100_100, "limit of 100,000"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_list_that_cannot_be_trusted_names_its_fault(text, words):
    with pytest.raises(UserError) as raised:
        notes_in(text)
    assert words in str(raised.value)


def test_only_a_whole_plate_matches_and_no_slip_is_forgiven():
    LIST.write_text("AB1*,fleet\nAB12CDE,own\nXY?4\nLO51AAA")
    watch = WatchList(LIST, print)
    assert [watch.find(text).note for text in ("AB12CDE", "AB12CDF", "XY34", "L05IAAA")] == ["own", "fleet", "", ""]
    assert not any(
        map(watch.find, ["A812CDE", "CAB12", "XY345", "XY4", "LO51AAB", "LO51AA", "LO5IAAAA", "LOS1AAA", ""])
    )


def test_an_edit_is_taken_once_it_has_settled_and_a_bad_one_is_warned_of_once(monkeypatch):
    monkeypatch.setattr(watch_list, "_POLL_S", 0)
    LIST.write_text("AB12CDE")
    watch = WatchList(LIST, (said := []).append)

    def watched_after(edit, looks=4):
        edit()
        for _ in range(looks):
            watch.refresh()
        return [text for text in ("AB12CDE", "XY34", "XY34ZZZ") if watch.find(text)]

    assert watched_after(lambda: LIST.write_text("XY34"), looks=1) == ["AB12CDE"]
    assert watched_after(lambda: LIST.write_text("XY34ZZZ")) == ["XY34ZZZ"]
    for edit in (lambda: LIST.write_bytes(b"AB12CDE\n\xff"), lambda: LIST.write_text(""), LIST.unlink):
        assert watched_after(edit) == ["XY34ZZZ"]
    assert ["the old list stays" in line for line in said] == [False, True, True, True]
    assert watched_after(lambda: LIST.write_text("# nobody")) == []
