import csv
import io
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest
from helpers import frame_times, ids_of, rows_of

from dashcam_lpd import Box, Plate
from dashcam_lpd.commands.live.log import LiveLog
from dashcam_lpd.core.places import Place
from dashcam_lpd.files.tables import read_table
from dashcam_lpd.results.columns import Table
from dashcam_lpd.results.schema import TRACKS, TrackRow

LOG = Path("log.csv")
HEADER = "source,frame,time_s,track_id,x,y,w,h,confidence,state,camera,captured_at\n"  # as version 0.2.0 wrote it
ROW = '"Straße, gate",{},0.5,{},10.5,20.5,60.0,20.0,0.953,detected,,2026-03-01T08:00:00.125+01:00\n'
RELEASED = HEADER + ROW.format(1, 12) + ROW.format(2, 3)


def continued(table=TRACKS):
    """Adds one row as a new run would, and returns them all."""
    with closing(LiveLog(LOG, table, print)) as log:
        log.start()
        plate = Plate(log.last_id + 1, Box(1.5, 2, 60, 20), 0.9, "detected", "AB12CDE", 0.95)
        log.write([TrackRow(Place("=gate", 0, 0.0), plate)])
    return list(read_table(LOG, ["track_id"]))


def test_a_restart_continues_the_log_and_keeps_the_recording(lpd, clip):
    command = "live", clip, "--no-show", "--csv", LOG, "--video", "gate.mp4"
    lpd(*command)
    first, recording = rows_of(LOG), Path("gate.mp4").read_bytes()
    said = lpd(*command, "--read").err
    rows = rows_of(LOG)
    assert rows[: len(first)] == [row | {"text": "", "text_confidence": "", "candidates": ""} for row in first]
    assert (ids_of(first), ids_of(rows[len(first) :])) == ({"1", "2"}, {"3", "4"})
    assert {row["captured_at_from"] for row in rows} == {"computer"}
    assert "EN853KV" in {row["text"] for row in rows}
    assert Path("gate.mp4").read_bytes() == recording
    assert len(frame_times("gate-2.mp4")) > 3
    assert "gate.mp4 is kept; recording to gate-2.mp4" in said
    assert said.endswith("wrote log.csv, gate-2.mp4\n")


def test_a_released_log_gains_columns_and_then_takes_runs_that_have_fewer():
    LOG.write_text(RELEASED, "utf-8")
    LOG.chmod(0o600)
    before = rows_of(LOG)
    continued()
    rows = continued(TRACKS.given(read=False))
    assert [row.whole("track_id") for row in rows] == [12, 3, 13, 14]
    assert [{name: row.cells[name] for name in before[0]} for row in rows[:2]] == before
    assert all(list(row.cells) == TRACKS.names for row in rows)
    assert (rows[2].text("text"), rows[2].cells["source"]) == ("AB12CDE", "'=gate")
    assert (LOG.stat().st_mode & 0o777, list(Path().iterdir())) == (0o600, [LOG])


@pytest.mark.parametrize("zeros", [0, 4096])
def test_a_log_cut_at_any_byte_keeps_its_whole_rows_and_no_part_of_one(zeros):
    whole = RELEASED.encode()
    LOG.write_bytes(whole)
    expected = rows_of(LOG)
    for length in range(len(whole) + 1):
        LOG.write_bytes(whole[:length] + bytes(zeros))
        *old, new = continued(Table(*(column for column in TRACKS if column.name in HEADER.strip().split(","))))
        count = max(0, whole[: length + 1].count(b"\n") - 1)
        assert [row.cells for row in old] == expected[:count], length
        assert new.whole("track_id") > max([0, *(row.whole("track_id") for row in old)])


@pytest.mark.parametrize(("delimiter", "ending"), [(",", "\r\n"), (";", "\r\n"), ("\t", "\n"), (",", "\r")])
@pytest.mark.parametrize("title", ["", "Gate, March\r\n\r\n"])
def test_a_log_saved_by_a_spreadsheet_is_continued_in_its_own_layout(delimiter, ending, title):
    header, *rows = csv.reader(io.StringIO(RELEASED.replace(",12,", ",12.0,")))
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter, lineterminator=ending, quoting=csv.QUOTE_ALL).writerows(
        [["Note", *(name.upper() for name in header[::-1])], *(["van;\nwhite", *row[::-1]] for row in rows)]
    )
    LOG.write_text(title + saved.getvalue().rstrip(), "utf-8-sig", newline="")
    rows = continued()
    assert [(row.whole("track_id"), row.number("x"), row.text("note"), row.text("text")) for row in rows] == [
        (12, 10.5, "van;\nwhite", ""),
        (3, 10.5, "van;\nwhite", ""),
        (13, 1.5, "", "AB12CDE"),
    ]
    assert LOG.read_bytes().startswith(title.encode("utf-8-sig"))


@pytest.mark.parametrize(
    "content", [b"name,phone\nAda,1\n", b"notes", RELEASED.encode("utf-16"), b"\xff\xd8" * 200_000], ids=range(4)
)
def test_a_file_that_is_not_a_log_is_refused_and_untouched(refused, clip, content):
    LOG.write_bytes(content)
    refused("cannot continue log.csv", "live", clip, "--no-show", "--csv", LOG)
    assert LOG.read_bytes() == content


def test_a_long_log_is_never_held_in_memory_and_its_highest_id_may_be_anywhere():
    LOG.write_text(HEADER + ROW.format(0, 9000) + ROW.format(1, 7) * 40_000, "utf-8")
    tracemalloc.start()
    log = LiveLog(LOG, TRACKS, print)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (log.last_id, peak < LOG.stat().st_size / 4) == (9000, True)
