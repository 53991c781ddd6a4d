"""The report, from the terminal and in a real browser."""

import csv
import re
import shutil
from pathlib import Path

import pytest
from browsers import visit
from helpers import SAMPLES, box_of, ffmpeg, rows_of
from playwright.sync_api import expect

from dashcam_lpd import Box, cli
from dashcam_lpd.commands.report.page import read_entries

HOSTILE = "<img src=x onerror=alert(1)>$style'\".mp4"


@pytest.fixture(scope="module")
def run(tmp_path_factory, clip):
    """The same cars in two clips, one of them in a codec that browsers cannot play; tracked, and then reported."""
    folder = tmp_path_factory.mktemp("run")
    (folder / "card").mkdir()
    shutil.copy(clip, folder / "card" / HOSTILE)
    ffmpeg("-i", clip, "-c:v", "mjpeg", "-q:v", "2", folder / "card/2024_0501_123000_0001R.AVI")
    assert cli.run(["track", str(folder / "card"), "--csv", str(folder / "tracks.csv"), "--read", "--jobs", "1"]) == 0
    assert cli.run(["report", str(folder / "card"), "--output", str(folder / "report"), "--jobs", "1"]) == 0
    return folder


def test_sightings_are_grouped_searched_and_shown_with_their_box(page, run):
    page.goto((run / "report/index.html").as_uri())
    expect(page.locator("#count")).to_contain_text("4 sightings")
    page.fill("#search", "en-B5?*v")
    expect(page.locator("#count")).to_have_text("1 vehicle, 2 sightings")
    expect(page.locator("article .text")).to_have_text("EN853KV")
    expect(page.locator("article")).to_contain_text(HOSTILE)
    expect(page.locator("article li").filter(has_text="rear")).to_contain_text("time from the file's name")
    page.locator("article li").filter(has_text="2024-05-01 12:30:00 for").click()
    expect(page.locator("#scene img")).to_have_js_property("naturalWidth", 640)
    expect(page.locator("#stacked")).not_to_have_js_property("naturalWidth", 0)
    scene, drawn = (Box(*page.locator(name).bounding_box().values()) for name in ("#scene img", "#box"))
    drawn = drawn.moved(-scene.x, -scene.y).scaled(640 / scene.w, 360 / scene.h)
    assert max(drawn.iou(box_of(row)) for row in rows_of(run / "tracks.csv") if row["text"] == "EN853KV") > 0.95
    page.keyboard.press("Escape")
    page.fill("#search", "XXXX")
    expect(page.locator("article")).to_have_count(0)


def test_a_finished_run_gives_the_same_page_without_tracking_again(lpd, run, monkeypatch):
    monkeypatch.delattr("dashcam_lpd.card.analysis.FrameLoop")
    lpd("report", run / "tracks.csv", "--output", "again", "--jobs", "1")
    pictures = [{path.name for path in (folder / "pictures").iterdir()} for folder in (Path("again"), run / "report")]
    assert pictures[0] == pictures[1]
    assert len(pictures[0]) == 16
    assert Path("again/index.html").read_text("utf-8").count('"text":"EN853KV"') == 2


def test_find_lists_the_same_sightings_from_recordings_and_from_a_run(lpd, run):
    found = lpd("report", run / "tracks.csv", "--find", "enb53*").out
    assert [line.split()[0] for line in found.splitlines()] == ["EN853KV"] * 2
    assert "2024-05-01 12:30:00  rear" in found
    assert lpd("report", run / "card", "--find", "enb53*", "--jobs", "1").out == found
    assert lpd("report", run / "tracks.csv", "--find", "XXXX").out == ""


HEADER = "source,frame,time_s,track_id,x,y,w,h,text,text_confidence,candidates\n"


def test_find_ranks_and_marks_doubtful_plates_without_the_clips(lpd, refused):
    cells = [",,TUAB128:0.600 TUAB123:0.300", "TUAB123,0.99,TUAB123:0.990", ",,", ",,", "KX77,0.95,TUAB123:0.950"]
    Path("run.csv").write_text(HEADER + "".join(f"gone.mp4,1,1,{n},9,9,40,10,{own}\n" for n, own in enumerate(cells)))
    sure, doubtful = lpd("report", "run.csv", "--find", "TÜ-AB 123").out.splitlines()
    assert (sure.split()[:3], "uncertain" in sure) == (["TUAB123", "99%", "#1"], False)
    assert (doubtful.split()[:3], "uncertain" in doubtful) == (["TUAB123", "30%", "#0"], True)
    assert lpd("report", "run.csv", "--find", "KX77").out.startswith("KX77")
    assert "0 matching 'ZZ9'; 2 plates could not be read at all" in lpd("report", "run.csv", "--find", "ZZ9").err
    Path("run.csv").write_text(f"{HEADER}gone.mp4,1,1,1,9,9,40,10,,,AB12:7\n")
    refused("line 2: candidates", "report", "run.csv", "--find", "AB12")


def test_a_table_that_does_not_say_where_its_times_came_from_still_opens(lpd, clip):
    shutil.copy(clip, "2024_0501_123000_F.MP4")
    Path("old.csv").write_text(
        "source,frame,time_s,track_id,x,y,w,h,confidence,state,camera,captured_at,text,text_confidence\n"
        "2024_0501_123000_F.MP4,1,0.0333,1,9,9,40,10,0.9,tracked,front,2024-05-01T12:30:00.033,AB12,0.9\n"
        f"{clip},1,0.0333,2,9,9,40,10,0.9,tracked,,2023-01-02T03:04:05.033,AB13,0.9\n"
    )
    named, other = lpd("report", "old.csv", "--find", "AB*", "--output", "page", "--jobs", "1").out.splitlines()
    assert "2024-05-01 12:30:00  front" in named
    assert named.endswith("(time from the file's name)")
    assert "2023-01-02 03:04:05" in other
    assert "time from" not in other


def test_each_run_in_a_live_log_keeps_the_computers_time(lpd):
    Path("log.csv").write_text(
        "source,frame,time_s,track_id,x,y,w,h,captured_at,text,captured_at_from\n"
        "0,30,1,1,9,9,40,10,2024-05-01T12:30:01.000,AB12,computer\n"
        "0,30,1,2,9,9,40,10,2024-06-02T08:00:01.000,AB13,computer\n"
    )
    first, second = lpd("report", "log.csv", "--find", "AB*").out.splitlines()
    assert "2024-05-01 12:30:01" in first
    assert "2024-06-02 08:00:01" in second
    assert second.endswith("(time from the computer's clock)")


def test_a_users_own_page_is_not_replaced(refused, clip):
    Path("site").mkdir()
    Path("site/index.html").write_text("mine")
    refused("there already", "report", clip, "--output", "site")
    refused("--output", "report", clip)
    assert Path("site/index.html").read_text() == "mine"


def listed(folder):
    """Each vehicle's id and text, once its pictures are known to be there."""
    entries = read_entries(Path(folder, "index.html"))
    assert {path.name.partition("_")[0] for path in Path(folder, "pictures").iterdir()} == {e.key for e in entries}
    return [(entry.id, entry.text) for entry in entries]


def test_a_link_moves_with_the_folder_and_no_page_names_the_users_folders(lpd, page, run, clip):
    shutil.copytree(run, "moved")
    visit(page, "moved/report/index.html")
    page.locator("article li").filter(has_text=HOSTILE).first.click()
    with page.expect_popup() as opened:
        page.click("#original")
    assert opened.value.url.startswith(Path("moved/card", HOSTILE).absolute().as_uri())
    lpd("report", ffmpeg("-i", clip, "-t", "0.4", Path("private.mp4").absolute()), "--output", "far/away")
    assert [entry.address for entry in read_entries(Path("far/away/index.html"))] == [None, None]
    for folder in ("moved/report", "far/away"):
        assert run.parent.name not in Path(folder, "index.html").read_text("utf-8")


@pytest.mark.parametrize("source", ["tracks.csv", "card"])
def test_a_rebuild_keeps_the_vehicles_of_a_clip_that_has_left_the_card(lpd, run, source):
    shutil.copytree(run, ".", dirs_exist_ok=True)
    Path("tracks.csv").write_text(Path("tracks.csv").read_text().replace(f"{run}/", ""))
    before = sorted(text for _, text in listed("report"))
    Path("card/2024_0501_123000_0001R.AVI").unlink()
    assert "2024_0501_123000_0001R.AVI" in lpd("report", source, "--output", "report").err
    assert sorted(text for _, text in listed("report")) == before


@pytest.mark.parametrize("other", ["scene", "plates"])
def test_another_clip_under_the_same_name_is_noticed(refused, run, clip, other):
    header, *rows = Path(run / "tracks.csv").read_text().splitlines()
    rows = [f"a.mp4,{row.partition(',')[2]}" for row in rows if ".AVI" in row][:30]
    if other == "scene":
        ffmpeg("-i", SAMPLES / "night.mp4", "-t", "1", "-vf", "crop=640:360:0:0", "a.mp4")
    else:
        shutil.copy(clip, "a.mp4")
        rows = [re.sub(r"EN853KV|TX649AH", "WWW222", row) for row in rows]
    Path("run.csv").write_text("\n".join([header, *rows]))
    refused("another video's", "report", "run.csv", "--output", "page")


def found_in(lpd, rows, header=HEADER):
    Path("run.csv").write_text(header + "\n".join(rows))
    return [tuple(line.split()[:3:2]) for line in lpd("report", "run.csv", "--find", "*").out.splitlines()]


@pytest.mark.parametrize("candidates", ["AB12:0.999", ""])
@pytest.mark.parametrize("row", [0, 70, 99])
@pytest.mark.parametrize(("typed", "expected"), [("ab-13", [("AB13", "#1")]), ("", [])])
def test_a_text_changed_in_one_row_holds_for_the_track(lpd, candidates, row, typed, expected):
    rows = [f"a.mp4,{n},{n / 30},1,9,9,40,10,{typed if n == row else 'AB12'},0.999,{candidates}" for n in range(100)]
    assert found_in(lpd, rows) == expected


def test_two_corrections_of_one_track_are_refused(refused):
    Path("run.csv").write_text(HEADER + "".join(f"a.mp4,{n},0,1,9,9,40,10,AB{n},0.9,XY9:0.9\n" for n in (1, 2)))
    refused("line 3: its text was changed to AB2, but in line 2 to AB1", "report", "run.csv", "--find", "*")


def test_a_blanked_text_is_not_read_again_and_joined_runs_keep_their_pictures(lpd, run):
    rows = rows_of(run / "tracks.csv")
    for row in rows:
        row["track_id"] = "1" if row["text"] == "EN853KV" else "2"
    next(row for row in rows if row["track_id"] == "1")["text"] = ""
    with Path("run.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows if int(row["frame"]) < 12)])
    assert "numbered from 3" in lpd("report", "run.csv", "--output", "page", "--jobs", "1").err
    assert listed("page")[::2] == [(1, ""), (3, "EN853KV")]


@pytest.mark.parametrize(
    ("second", "vehicles"),
    [
        ("20240501_120100_NF.mp4,0,0,1,9,9,40,10,AB13,0.9,AB13:0.9", 1),  # over a seam, and misread there
        ("20240501_120100_NF.mp4,600,20,1,900,9,40,10,AB12,0.9,AB12:0.9", 1),  # hidden, and seen again
        ("20240501_120100_NF.mp4,600,20,1,9,9,40,10,XY99,0.9,XY99:0.9", 2),
        ("20240501_120100_NF.mp4,0,0,1,900,9,40,10,XY99,0.9,XY99:0.9", 2),
        ("20240501_120100_NR.mp4,0,0,1,9,9,40,10,XY99,0.9,XY99:0.9", 2),
        ("20240502_120100_NF.mp4,0,0,1,9,9,40,10,AB12,0.9,AB12:0.9", 2),
        ("20240501_120000_NF.mp4,1500,50,1,9,9,40,10,XY99,0.9,XY99:0.9", 2),
        ("undated.mp4,0,0,1,9,9,40,10,XY99,0.9,XY99:0.9", 2),
    ],
)
def test_an_id_is_one_vehicle_only_if_one_run_could_have_made_it_so(lpd, second, vehicles):
    rows = ["20240501_120000_NF.mp4,1799,59.97,1,9,9,40,10,AB12,0.9,AB12:0.9", HEADER, second]
    assert len(set(found_in(lpd, rows))) == vehicles


def test_two_runs_of_one_clip_are_refused(refused):
    Path("run.csv").write_text(HEADER + "a.mp4,1,0,1,9,9,40,10,,,\na.mp4,1,0,1,200,9,40,10,,,\n")
    refused("joins two runs of one clip", "report", "run.csv", "--find", "*")
