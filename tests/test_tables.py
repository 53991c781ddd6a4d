from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import Box, Region, UserError
from dashcam_lpd.files.tables import TableRow, as_cell, read_table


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
