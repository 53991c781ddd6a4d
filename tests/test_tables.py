from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import Box, Region, UserError
from dashcam_lpd.files import tables
from dashcam_lpd.files.tables import TableRow, as_cell, distinct_rows, read_table


def read(text, encoding="utf-8"):
    Path("table.csv").write_bytes(text.encode(encoding))
    return [(row.text("source"), row.box()) for row in read_table(Path("table.csv"), ["source", *"xywh"])]


@pytest.mark.parametrize(
    "text",
    [
        "source,x,y,w,h\na b.jpg,1200.5,2,30,40\n",
        "\ufeffsource,x,y,w,h\r\na b.jpg,1200.5,2,30,40",
        "source,x,y,w,h\ra b.jpg,1200.5,2,30,40\r",
        "sep=;\nSource;X;Y;W;H\na b.jpg;1200,5;2;30;40\n",
        "source;x;y;w;h\na b.jpg;1.200,5;2;30;40\n;;;;\n",
        'My plates\n\n"source", "x", "y", "w", "h"\n\n"a b.jpg", "1,200.5", 2.0, 30, 4e1\n',
        "h\tw\tnote\ty\tx\tsource\t\n40\t30\tok\t2\t1200.5\t a b.jpg \t\n",
    ],
)
def test_tables_as_people_save_them_give_the_same_values(text):
    assert read(text) == [("a b.jpg", Box(1200.5, 2, 30, 40))]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header row"),
        ("source,x,y,w\na,1,2,3\n", "with the column h"),
        ("source,x,y,w,h\n\na,1,2,wide,4\n", "line 3: w is 'wide'"),
        ("source,x,y,w,h\na,1,2,nan,4\n", "not a usable number"),
        ("source,x,y,w,h\na,1,2,-3,4\n", "no area"),
        ("source,x,y,w,h\na,1,5,2,3,4\n", "6 values under 5"),
        ("source;x;y;w;h\na;1,200;2;3;4\n", "thousands or decimals"),
        ("source,x,x,y,w,h\n", "appears twice"),
    ],
)
def test_a_bad_table_names_the_line_and_cause(text, words):
    with pytest.raises(UserError, match=words):
        read(text)


def test_another_encoding_is_named():
    with pytest.raises(UserError, match="CSV UTF-8"):
        read("source,x,y,w,h\n", "utf-16")


@given(st.text("'=+-@aE01,\"", min_size=1))
def test_text_survives_a_cell_and_is_never_a_formula_or_number(text):
    cell = as_cell(text)
    assert cell[0] not in "=+-@"
    assert not cell.isdigit()
    assert TableRow(Path(), 1, {"source": cell}).text("source") == text


@pytest.mark.parametrize(
    ("text", "box"),
    [
        ("10,20,30,40", (10, 20, 30, 40)),
        ("0, 90%, 100%, 10%", (0, 450, 1000, 50)),
        ("Bottom:10%", (0, 450, 1000, 50)),
        ("right:100", (900, 0, 100, 500)),
    ],
)
def test_regions(text, box):
    assert Region.parse(text).box(1000, 500) == pytest.approx(box)


@pytest.mark.parametrize("text", ["", "1,2,3", "0,0,0,5", "0,0.8,1,0.2", "middle:5%", "bottom:-5"])
def test_a_region_that_is_not_one_is_refused(text):
    with pytest.raises(UserError, match="region"):
        Region.parse(text)


CELLS = st.sampled_from(["1", "2", "", "é", "a longer cell, " * 2, "a longer cell " * 2, '"x,\n\ny"', "9" * 600])


@given(
    st.lists(st.lists(CELLS, max_size=3) | st.lists(st.sampled_from(["1", "2", "éé" * 9]), min_size=3, max_size=3)),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([9, 60, 9999]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_distinct_rows_lead_back_to_every_row_and_only_to_those_that_are_alike(rows, end, block, encoding):
    path, lines = Path("table.csv"), ["A title", "a;b;c", *(";".join(row) for row in rows)]
    path.write_text(end.join(lines), encoding, newline="")
    found = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "_BLOCK", block)
        for first, alike in distinct_rows(path, "abc", "ac"):
            found += (own := list(read_table(path, "abc", [alike])))
            assert own[0] == first or not (first.text("a") or first.text("c"))
            assert {(row.text("a"), row.text("c")) for row in own} == {(first.text("a"), first.text("c"))}
    wanted = [row for row in read_table(path, "abc") if row.text("a") or row.text("c")]
    assert sorted((row for row in found if row.text("a") or row.text("c")), key=lambda row: row.line) == wanted


@pytest.mark.parametrize("name", ["a.mp4", '"a,b.mp4"'])
def test_rows_that_take_turns_are_given_once_each(name):
    Path("table.csv").write_text("source,frame,id\n" + "".join(f"{name},{n // 3},{n % 3}\n" for n in range(90)))
    found = distinct_rows(Path("table.csv"), ["id"], ["source", "id"])
    assert [(row.text("id"), len(alike.places)) for row, alike in found] == [("0", 30), ("1", 30), ("2", 30)]
