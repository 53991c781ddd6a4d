"""The report, from the terminal and in a real browser."""

import os
import shutil
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import pytest
from helpers import box_of, ffmpeg, rows_of
from playwright.sync_api import expect, sync_playwright

from dashcam_lpd import Box, Guess, Reading, cli
from dashcam_lpd.commands.report.page import render_page
from dashcam_lpd.commands.report.sightings import Sighting
from dashcam_lpd.reading.search import search

HOSTILE = "<img src=x onerror=alert(1)>$style'\".mp4"


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path and not os.environ.get("CI"):
        pytest.skip("no Chromium on PATH or in $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    yield page
    page.close()
    assert not trouble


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
    page.get_by_text("2024-05-01 12:30:00 for 2.0 s").click()
    expect(page.locator("#scene img")).to_have_js_property("naturalWidth", 640)
    expect(page.locator("#stacked")).not_to_have_js_property("naturalWidth", 0)
    scene, drawn = (Box(*page.locator(name).bounding_box().values()) for name in ("#scene img", "#box"))
    drawn = drawn.moved(-scene.x, -scene.y).scaled(640 / scene.w, 360 / scene.h)
    assert max(drawn.iou(box_of(row)) for row in rows_of(run / "tracks.csv") if row["text"] == "EN853KV") > 0.95
    page.keyboard.press("Escape")
    page.fill("#search", "XXXX")
    expect(page.locator("article")).to_have_count(0)


def test_the_page_fits_a_phone(page, run):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((run / "report/index.html").as_uri())
    expect(page.locator("article .plate").first).not_to_have_js_property("naturalWidth", 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_ten_thousand_vehicles_are_drawn_a_page_at_a_time_and_text_stays_text(page):
    def sighting(number, text):
        path, at = Path(f"{number // 50}.mp4"), datetime(2024, 5, 1) + timedelta(seconds=6 * number)
        return Sighting(
            number,
            Reading(text, 0.9, (Guess(text, 0.9),)),
            ["front", "rear"][number % 2],
            path,
            1,
            at,
            2,
            (path, 1, Box(0, 0, 1, 1)),
        )

    hostile = "</script><script>alert(1)</script>"
    Path("index.html").write_text(
        render_page([sighting(0, hostile), *(sighting(n, f"K{n:05}") for n in range(1, 10_000))]), "utf-8"
    )
    page.goto(Path("index.html").absolute().as_uri())
    expect(page.locator("#count")).to_have_text("10,000 vehicles, 10,000 sightings")
    expect(page.locator("article .text").first).to_have_text(hostile)
    page.click("#more")
    expect(page.locator("article")).to_have_count(120)
    page.select_option("#camera", "rear")
    page.locator("#timeline button").last.click()
    expect(page.locator("#count")).to_have_text("84 vehicles, 84 sightings")
    page.fill("#search", "KO9999")
    expect(page.locator("article .text").first).to_have_text("K09999")
    expect(page.locator("article .uncertain").first).to_be_hidden()
    expect(page.locator("article .uncertain:visible")).to_have_count(page.locator("article").count() - 1)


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


def test_the_page_and_the_terminal_find_the_same_vehicles_in_the_same_order(page):
    rng, readings = Random(0), [Reading()]
    for _ in range(300):
        texts = dict.fromkeys("".join(rng.choices("AB8O01X", k=rng.randint(3, 8))) for _ in range(rng.randint(1, 5)))
        guesses = tuple(map(Guess, texts, sorted((rng.random() for _ in texts), reverse=True)))
        readings.append(Reading(*guesses[0], guesses) if rng.random() < 0.5 else Reading(candidates=guesses))
    path = Path("a.mp4")
    sightings = [Sighting(n, own, "", path, n, None, 1, (path, 1, Box(0, 0, 1, 1))) for n, own in enumerate(readings)]
    Path("index.html").write_text(render_page(sightings), "utf-8")
    page.goto(Path("index.html").absolute().as_uri())
    queries = ["".join(rng.choices("AÄbØ80Oi1X?*", k=rng.randint(1, 8))) for _ in range(200)]
    found = page.evaluate("(all) => all.map((own) => search(own).map((m) => [m.number, m.text, m.certain]))", queries)
    assert found == [[[m.number, m.text, m.certain] for m in search(query, readings)] for query in queries]
    assert sum(map(bool, found)) > 150
    page.fill("#search", "ZZZ")
    expect(page.locator("#unread")).to_have_text("No sure match. 1 plate could not be read at all.")
    text, chance = (doubtful := next(own for own in readings[1:] if not own.text)).best
    page.fill("#search", "")
    card = page.locator("article").filter(has_text=f"#{readings.index(doubtful)} ·")
    expect(card.locator("h2")).to_have_text(f"{text}?{chance:.0%} likely")


def test_a_table_that_does_not_say_where_its_times_came_from_still_opens(lpd, clip):
    shutil.copy(clip, "2024_0501_123000_F.MP4")
    Path("old.csv").write_text(
        "source,frame,time_s,track_id,x,y,w,h,confidence,state,camera,captured_at,text,text_confidence\n"
        "2024_0501_123000_F.MP4,1,0.0333,1,9,9,40,10,0.9,detected,front,2024-05-01T12:30:00.033,AB12,0.9\n"
        f"{clip},1,0.0333,2,9,9,40,10,0.9,detected,,2023-01-02T03:04:05.033,AB13,0.9\n"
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
