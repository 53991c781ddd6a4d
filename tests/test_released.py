"""What users stored with an earlier release still opens, whole.

Each folder of `released` is that release's own work, and is never rewritten. For 0.2.0, on half a second of a sample:

    dashcam-lpd track CLIP --config settings.toml --csv tracks.csv --summary summary.csv
    dashcam-lpd redact CLIP --config settings.toml --output safe.mp4 --csv boxes.csv
    dashcam-lpd detect still.png --detector conv.npz --min-confidence 0.05 --csv found.csv

Its `conv.npz` is the detector that it shipped, which is of the kind that its `train conv` made. So are 0.3.0's and its
`reader.npz`, with which `found.csv` was read too. That release had a GPS sidecar beside the clip, and also ran:

    dashcam-lpd track CLIP --config settings.toml --skim --csv skim.csv
    dashcam-lpd train haar TEN_FRAMES_OF_THE_SAMPLE --stages 3 --output haar.npz
    dashcam-lpd detect still.png --detector haar.npz --csv haar.csv

0.4.0 ran the first two. Its `part.csv` is what `redact --tracks --csv` made of its own table for 0.1 to 0.4 s, with
four typed rows for a face. `app/edits` is what its app saved: for CLIP a trim, a plate left clear, a drawn cover, two
corrections and a drawn plate; and for `app/stamped.mp4` a search that found burnt-in text.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from apps import started
from helpers import ROOT, agreement, box_of, decode, detail_left, readable_ids, rows_of

from dashcam_lpd.core import Box
from dashcam_lpd.files.tables import read_table
from dashcam_lpd.results.schema import read_reading

CLIP = "2024_0501_123000_F.MP4"


@pytest.fixture(autouse=True, params=sorted(path.parent.name for path in ROOT.glob("tests/released/*/tracks.csv")))
def _stored(request, _own_folder):
    shutil.copytree(ROOT / "tests/released" / request.param, ".", dirs_exist_ok=True)


def of(release):
    return pytest.mark.parametrize("_stored", [release], indirect=True)


def test_tracks_are_searched_and_reported(lpd):
    for plate in rows_of("summary.csv"):
        [found] = lpd("report", "tracks.csv", "--find", plate["text"]).out.splitlines()
        assert found.startswith(plate["text"])
        assert (f"#{plate['track_id']} " in found, "2024-05-01 12:30:00  front" in found) == (True, True)
    assert "2 vehicles, 2 read" in lpd("report", "tracks.csv", "--output", "page").err
    assert all(plate["text"] in Path("page/index.html").read_text("utf-8") for plate in rows_of("summary.csv"))


@pytest.mark.parametrize("table", ["tracks.csv", "boxes.csv"])
def test_every_stored_box_is_covered(lpd, table):
    def boxes(path):
        return [(row["frame"], row["track_id"], box_of(row), row["confidence"], row["state"]) for row in rows_of(path)]

    lpd("redact", CLIP, "--tracks", table, "--output", "safe.mp4", "--csv", "again.csv")
    assert boxes("again.csv") == boxes(table)
    assert (readable_ids(CLIP, CLIP, table), readable_ids(CLIP, "safe.mp4", table)) == ({"1", "2"}, set())


def test_tracks_are_continued_as_a_log(lpd):
    stored = rows_of("tracks.csv")
    lpd("live", CLIP, "--no-show", "--csv", "tracks.csv")
    rows = rows_of("tracks.csv")
    assert [{name: row[name] for name in stored[0]} for row in rows[: len(stored)]] == stored
    assert {row["track_id"] for row in rows[len(stored) :]} == {"3", "4"}


def test_a_summary_is_read_whole_and_today_s_begins_with_its_columns(lpd):
    stored = list(read_table(Path("summary.csv"), ["track_id", "text"]))
    assert [row.cells for row in stored] == rows_of("summary.csv")
    assert [read_reading(row).text for row in stored] == ["EN853KV", "TX649AH"]
    lpd("track", CLIP, "--config", "settings.toml", "--csv", "new.csv", "--summary", "new-summary.csv")
    for old, new in (("tracks.csv", "new.csv"), ("summary.csv", "new-summary.csv")):
        assert Path(new).read_text().startswith(Path(old).read_text().splitlines()[0])
    ends = [f"{end}_{part}" for end in ("first", "last") for part in ("source", "frame", "time_s", "captured_at")]
    for old, new in zip(stored, rows_of("new-summary.csv"), strict=True):
        assert [new[name] for name in ends] == [old.cells[name] for name in ends]


@of("0.2.0")
def test_a_trained_detector_finds_the_same_plates(lpd):
    lpd("detect", "still.png", "--detector", "conv.npz", "--min-confidence", "0.05", "--csv", "again.csv")
    for old, new in zip(rows_of("found.csv"), rows_of("again.csv"), strict=True):
        assert box_of(new) == pytest.approx(box_of(old), abs=0.11)
        assert float(new["confidence"]) == pytest.approx(float(old["confidence"]), abs=1e-3)
    lpd("track", CLIP, "--detector", "conv.npz", "--csv", "new.csv")
    assert agreement(rows_of("new.csv"), rows_of("tracks.csv"), min_iou=0.85) == 1


@of("0.3.0")
def test_a_trained_detector_and_reader_give_the_same_plates_and_texts(lpd):
    lpd("detect", "still.png", "--detector", "conv.npz", "--reader", "reader.npz", "--csv", "again.csv")
    for old, new in zip(rows_of("found.csv")[:2], rows_of("again.csv"), strict=True):
        assert box_of(new).iou(box_of(old)) > 0.8
        assert new["candidates"].startswith(f"{old['text']}:0.9")


@of("0.3.0")
def test_a_trained_cascade_finds_the_same_plates(lpd):
    lpd("detect", "still.png", "--detector", "haar.npz", "--csv", "again.csv")
    for old, new in zip(rows_of("haar.csv"), rows_of("again.csv"), strict=True):
        assert box_of(new) == pytest.approx(box_of(old), abs=1)


@of("0.3.0")
def test_candidates_places_and_the_mark_of_a_skim_are_read_back(lpd, refused):
    Path(CLIP).with_suffix(".gps").unlink()
    lpd("export", "tracks.csv", "--find", "TX649AH", "--output", "out", "--config", "settings.toml")
    page = Path("out/index.html").read_text("utf-8")
    assert all(words in page for words in ("TX649AH (96.6%)", "TX649AM (0.1%)", "-33.00000, -70.50000", "37 km/h"))
    said = lpd("report", "skim.csv", "--find", "TK649AH")
    assert (said.out.startswith("TK649AH       1%  #2"), "this was a skim" in said.err) == (True, True)
    refused("is a skim", "export", "skim.csv", "--id", "2", "--output", "other")


@of("0.4.0")
def test_the_kinds_tilts_and_period_of_a_table_of_boxes_are_read_back(lpd, refused):
    render = "redact", CLIP, "--tracks", "part.csv", "--output", "safe.mp4"
    refused("only a part", *render)
    lpd(*render, "--from", "+0.1", "--to", "+0.4", "--csv", "again.csv")
    stored = rows_of("part.csv")
    assert {row["kind"] for row in stored} == {"plate", "face"}
    assert [{name: row[name] for name in stored[0]} for row in rows_of("again.csv")] == stored


@of("0.4.0")
def test_the_app_shows_its_stored_edits_and_makes_their_copies():
    stored = {path: path.read_bytes() for path in Path("app/edits").iterdir()}
    Path("CARD").mkdir()
    for clip in CLIP, "app/stamped.mp4":
        shutil.copy(clip, "CARD")
    with started("CARD", "--output", "app") as app:
        names = [recording["name"] for recording in app.ask("state")["card"]["recordings"]]
        edited, stamped = (f"cards/1/clips/{names.index(name)}/review" for name in (CLIP, "stamped.mp4"))
        listing = app.finished()[names.index(CLIP)]
        entries = sorted(
            (own["text"], own["isCorrected"], own["key"] in listing["drawn"]) for own in listing["entries"]
        )
        assert entries == [("", True, False), ("AB12CDE", True, False), ("XY99", True, True)]
        review = app.ask(edited)
        chosen = {"style": "mosaic", "quality": "high", "mute": True, "keep_overlay": True}
        assert (review["wishes"], review["isSearched"]) == ({"start": 0.1, "end": 0.4, **chosen}, True)
        covers = sorted((own["id"], own["kind"], own["isClear"]) for own in review["covers"])
        assert covers == [(1, "plate", False), (2, "plate", True), (3, "drawn", False)]
        assert app.ask(stamped)["hasOverlay"]
        copy, unstamped = (decode(app.errand(f"{own}/copy", {})["product"]) for own in (edited, stamped))
    before = decode(CLIP)
    assert len(copy) == 9
    for table, is_clear in ("boxes", False), ("clear", True):
        rows = rows_of(next(Path("app/edits").glob(f"2024*.{table}.csv")))
        plates = [(int(row["frame"]), box_of(row)) for row in rows if row["track_id"] != "3"]
        assert [detail_left(before[n], copy[n - 3], box) > 0.4 for n, box in plates] == [is_clear] * 9
    assert detail_left(decode("app/stamped.mp4")[0], unstamped[0], Box(10, 332, 250, 20)) < 0.25
    assert {path: path.read_bytes() for path in stored} == stored


def test_settings_reach_every_command(lpd, still):
    config = "--config", "settings.toml"
    lpd("redact", CLIP, "--output", "safe.mp4", *config)
    assert np.ptp(decode("safe.mp4")[0][:32]) < 8
    assert len(lpd("report", "tracks.csv", *config).out.splitlines()) == 2
    lpd("live", CLIP, "--csv", "live.csv", *config)  # with no window, as the file says
    assert (
        lpd("detect", still, "--csv", "-", *config).out == lpd("detect", still, "--csv=-", "--min-confidence=0.4").out
    )
