"""Both jobs, in Chromium and in Firefox, to the files that they make. Every control is used on the way."""

import re
import threading
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import typer
from apps import OUTPUT, make_card, own_home, started
from browsers import PHONE
from helpers import decode, ffmpeg, probe, rows_of, wait_for, write_nmea
from playwright.sync_api import expect

from dashcam_lpd.app.errands import Labourer
from dashcam_lpd.app.server import serving
from dashcam_lpd.app.sharing.drafts import Draft, DraftFiles
from dashcam_lpd.commands.redaction.boxes import fingerprint
from dashcam_lpd.commands.redaction.overlay import Overlay
from dashcam_lpd.commands.redaction.plan import Plan
from dashcam_lpd.core import Box, Mark

pytestmark = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
LONG = 180_000
HOSTILE = "<img src=x onerror=alert(1)>"
_NOTE_USES = """
    window.nameOf = (control) => control.id || control.className || control.textContent || control.type;
    for (const kind of ["click", "input"]) addEventListener(kind, ({ target }) => {
        const control = target.closest("button, a, input, select, summary");
        if (control) sessionStorage.setItem(nameOf(control), "used");
    }, true);"""
_UNUSED = """(places) => [...document.querySelectorAll(`:is(${places}) :is(button, a, input, select, summary)`)]
    .filter((control) => !control.closest(".boxes, #folders, #vehicles"))
    .map(nameOf).filter((own) => !sessionStorage[own])"""

_NUDGE_AND_LEAVE = """() => {
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
    const scrubber = document.querySelector("#edit-player input");
    scrubber.focus();
    scrubber.value = 1.5;
    scrubber.dispatchEvent(new Event("input")); }"""
_PLAYED = """async () => {
    const [time, play, shown] = [...[".time", ".play"].map((own) => document.querySelector(`#edit ${own}`)), []];
    new MutationObserver(() => shown.push(time.textContent)).observe(time, { childList: true });
    play.click();
    while (play.textContent === "Pause") await new Promise(requestAnimationFrame);
    return shown.slice(shown.findIndex((own) => !own.startsWith("0:01.50"))); }"""


@pytest.fixture
def page(browser):
    """It may neither fail nor ask any other server for anything."""
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.add_init_script(_NOTE_USES)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog))
    page.on("request", lambda own: own.url.startswith(("http://127.0.0.1:", "data:")) or trouble.append(own))
    yield page
    page.context.close()
    assert not trouble


@pytest.fixture
def revealed(monkeypatch):
    """For an app in this process, which has no desktop."""
    for name, value in own_home().items():
        monkeypatch.setenv(name, value)
    paths = []
    monkeypatch.setattr(typer, "launch", lambda path, locate: paths.append(Path(path)))
    return paths


@pytest.fixture
def may_work(monkeypatch):
    """While it is clear, no job of an app in this process can end before the test has paused or cancelled it."""
    event, do = threading.Event(), Labourer.do
    event.set()
    monkeypatch.setattr(
        Labourer, "do", lambda own, job: wait_for(lambda: event.is_set() or own.is_stopped) and do(own, job)
    )
    return event


def drag(page, area, start, end):
    """Between two points, in shares of the area."""
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    start, end = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def fits_a_narrow_window(page):
    page.set_viewport_size(PHONE)
    widths = "[...document.querySelectorAll('html, dialog[open]')].map((own) => own.scrollWidth - own.clientWidth)"
    wait_for(lambda: not any(page.evaluate(widths)), 10)
    page.set_viewport_size({"width": 1280, "height": 900})


def work_the_player(page, player):
    time = player.locator(".time")
    expect(time).to_contain_text("/ 0:02")
    player.locator("input").fill("0.5")
    expect(time).to_have_text("0:00.50 / 0:02")
    for press, then in (
        (button(player, "Forward one frame").click, "0:00.53"),
        (lambda: [page.keyboard.press("ArrowLeft") for _ in range(3)], "0:00.43"),
        (button(player, "Back one frame").click, "0:00.40"),
        (lambda: page.keyboard.press("Shift+ArrowRight"), "0:01.40"),
        (button(player, "Play").click, "0:01.97"),
    ):
        press()
        expect(time).to_contain_text(then)
    expect(button(player, "Play")).to_be_visible()
    width = player.locator("canvas").bounding_box()["width"]
    button(player, "Zoom in").click()
    page.keyboard.press("+")
    assert player.locator("canvas").bounding_box()["width"] == pytest.approx(4 * width, rel=0.02)
    button(player, "Zoom out").click()
    page.keyboard.press("-")
    player.locator("input").fill("1")
    expect(time).to_contain_text("0:01.00")


def use_the_product(page, errand, verb, revealed):
    """Gives the response to its link."""
    expect(errand.get_by_text("is ready")).to_be_visible(timeout=LONG)
    expect(errand).to_be_in_viewport()
    page.evaluate("addEventListener('click', (event) => event.target.target && event.preventDefault())")
    (link := errand.get_by_text(verb, exact=True)).click()
    button(errand, "Show the folder").click()
    wait_for(lambda: revealed)
    status = link.evaluate("(own) => fetch(own.href).then((response) => response.status)")
    button(errand, "Dismiss").click()
    expect(errand).to_be_hidden()
    return status


def test_a_car_is_found_corrected_and_handed_over(page, clip, revealed, may_work, monkeypatch):
    first, second = make_card(ffmpeg("-i", clip, "-c:v", "mpeg4", "-q:v", "2", "-g", "15", "old.mov"), clip)
    write_nmea(first.with_suffix(".nmea"), datetime(2024, 5, 1, 10), range(3))
    second.with_name(f"{HOSTILE}.mp4").write_text("not a video")
    Path("home/empty").mkdir()
    parts = []
    monkeypatch.setattr(psutil, "disk_partitions", lambda: parts)
    with serving(None, None) as address:
        page.goto(address)
        button(page, "empty").click()
        expect(page.locator("#path")).to_have_value(re.compile("home/empty$"))
        button(page, "Open").click()
        expect(page.locator("#open-trouble")).to_contain_text("no videos in this folder")
        page.click("#up")
        expect(page.locator("#path")).to_have_value(re.compile("home$"))
        page.fill("#path", "nowhere")
        page.keyboard.press("Enter")
        expect(page.locator("#open-trouble")).to_contain_text("no such file or folder")
        fits_a_narrow_window(page)
        parts.append(SimpleNamespace(mountpoint=str(Path("CARD").absolute()), opts="rw"))
        may_work.clear()
        button(page, "Open CARD").click()
        expect(page.locator("#drives h3")).to_have_text(["Wed 1 May 2024", "No date"])
        button(page, "Pause").click()
        expect(page.locator("#pass")).to_have_text("Paused")
        may_work.set()
        button(page, "Carry on").click()
        expect(page.locator("#pass")).to_have_text("Search finished", timeout=LONG)
        page.click("#problems summary")
        expect(page.locator("#problems li")).to_contain_text(f"{HOSTILE}.mp4: not a video")
        page.set_viewport_size(PHONE)
        expect(page.locator("#drives")).to_be_hidden()
        page.click("#when summary")
        expect(page.locator("#drives")).to_be_visible()
        fits_a_narrow_window(page)

        button(page.locator(".drive").first, "front").click()
        expect(page.locator("#period")).to_contain_text("Only 2024-05-01 11:00:00")
        page.locator(".drive .times").last.click()
        expect(page.locator("#count")).to_have_text("0 vehicles, 0 sightings")
        page.select_option("#around-day", label="Wed 1 May 2024")
        for time, words in ("15:00", "Nothing was recorded then"), ("10:00", "09:55:00 to 10:05:00"):
            page.fill("#around-time", time)
            button(page, "Look there first").click()
            expect(page.get_by_text(words)).to_be_visible()
        page.fill("#search", "EN853")
        page.reload()
        expect(page.locator("#count")).to_have_text("1 vehicle, 1 sighting")
        page.locator("article .pictures").press("Enter")

        viewer = page.locator("#viewer")
        expect(page.locator("#viewed")).to_have_text("EN853KV")
        work_the_player(page, viewer.locator(".player"))
        expect(page.locator("#position")).to_have_text("-33.00010, -70.50000 · the camera at 37 km/h")
        expect(page.locator("#clock")).to_have_text("Wed 1 May 2024, 10:00:01")
        expect(viewer.locator(".box.picked")).to_be_visible()
        assert page.evaluate("stacked.naturalWidth") > 0
        fits_a_narrow_window(page)
        page.click("#replay")
        expect(viewer.locator(".time")).to_contain_text("0:01.97")
        viewer.locator(".boxes .box:not(.picked)").first.click()
        expect(page.locator("#viewed")).not_to_have_text("EN853KV")
        button(viewer, "EN853KV").click()
        for text, place, words in (HOSTILE + "Ж", "#view-trouble", "A to Z"), ("ab 12", "#viewed", "AB12"):
            page.fill("#typed", text[-9:])
            button(viewer, "Correct").click()
            expect(page.locator(place)).to_contain_text(words)
        button(viewer, "Undo correction").click()
        expect(page.locator("#viewed")).to_have_text("EN853KV")
        page.locator("#candidates button").first.click()
        expect(page.locator("#sureness")).to_have_text("Corrected by you")
        page.check("#cover-others")
        page.uncheck("#cover-others")
        page.click("#export")
        assert use_the_product(page, page.locator("#exported .errand"), "Open it", revealed) == 200
        page.click("#map")

        page.click("#clip-after")
        expect(page.locator("#viewed")).to_contain_text(second.name)
        expect(viewer.locator(".boxes .box").first).to_be_visible()
        button(viewer, "Mark a missed plate").click()
        page.keyboard.press("Escape")
        expect(viewer.locator(".draft")).to_be_hidden()
        drag(page, viewer.locator("canvas"), (0.1, 0.1), (0.2, 0.2))
        button(viewer, "Remove it").click(timeout=LONG)
        expect(page.locator("#sighting")).to_be_hidden()
        page.click("#clip-before")
        page.click("#close")
        page.click("#watch")
        expect(page.locator("#viewed")).to_contain_text(first.name)
        Path("CARD").rename("OUT")
        expect(page.locator("#viewer-banner")).to_contain_text("unplugged")
        page.click("#clip-after")
        expect(viewer.locator(".player .trouble")).to_contain_text("unplugged")
        expect(page.locator("#clock")).to_have_text("Wed 1 May 2024, 11:00:00")
        expect(page.locator("#position")).to_be_hidden()
        Path("OUT").rename("CARD")
        expect(page.locator("#viewer-banner")).to_be_hidden()
        expect(viewer.locator(".time")).to_have_text("0:00.00 / 0:02")
        page.click("#clip-before")
        page.click("#share-clip")
        expect(page.locator("#edited")).to_contain_text(first.name)
        for link, view in ("Share a clip", "#share"), ("Find a car", "#find"), ("Change", "#open"):
            page.locator("#bar a", has_text=link).click()
            expect(page.locator(view)).to_be_visible()
        assert set(page.evaluate(_UNUSED, "#bar, #open, #find, #viewer")) <= {"box draft"}
    expect(page.locator("#banner")).to_contain_text("The app has stopped")
    folder = OUTPUT.absolute() / "Evidence EN853KV"
    assert revealed == [folder / "index.html"]
    assert "Sighting 2" in revealed[0].read_text()
    assert len(decode(folder / "excerpt_1_front_boxed.mp4")) == 60


def test_a_clip_is_trimmed_checked_and_copied(page, clip, revealed, may_work):
    make_card(clip)

    def saved_ids():
        return {row["track_id"] for row in rows_of(next(OUTPUT.glob("edits/*.boxes.csv")))}

    with serving(Path("CARD"), None) as address:
        page.goto(f"{address}#share")
        page.locator("#clips a").click()
        player, name = page.locator("#edit-player"), page.locator("#picked-name")
        work_the_player(page, player)
        expect(page.locator("#make")).to_be_disabled()
        for time, control, words in (
            ("1", "#trim-start", "From 0:01.0 to 0:02.0"),
            ("0.5", "#trim-none", "The whole clip"),
            ("0.5", "#trim-start", "From 0:00.5"),
            ("1.47", "#trim-end", "From 0:00.5 to 0:01.5: 1.0 s"),
        ):
            player.locator("input").fill(time)
            expect(player.locator(".time")).to_contain_text(f"{float(time):.2f}")
            page.click(control)
            expect(page.locator("#trimmed")).to_contain_text(words)
        page.click("#search-clip")
        expect(page.locator("#covered")).to_be_visible(timeout=LONG)
        found = saved_ids()
        page.locator(".lane i.covered").first.click()
        page.click("#next-cover")
        picked = re.search(r"\d+", name.inner_text())[0]
        for change, is_saved in (
            (player.locator(".box.picked").click, False),
            (page.locator("#toggle").click, True),
            (page.locator("#delete").click, False),
            (page.locator("#undo").click, True),
            (page.locator("#redo").click, False),
            (lambda: page.keyboard.press("Control+z"), True),
        ):
            change()
            wait_for(lambda: (picked in saved_ids()) == is_saved)  # noqa: B023
            expect(name.filter(visible=True).filter(has_text="covered")).to_have_count(int(is_saved))

        drag(page, player.locator("canvas"), (0.1, 0.1), (0.2, 0.3))
        expect(name).not_to_contain_text(f" {picked},", timeout=LONG)
        [dragged] = saved_ids() - found
        expect(cover := player.get_by_label(f"Your box {dragged}, covered")).to_be_visible()
        before = cover.bounding_box()
        page.check("#everywhere")
        with page.expect_response("**/adjust"):
            drag(page, cover.locator(".handle"), (0.5, 0.5), (6.5, 0.5))
        page.reload()
        expect(player.locator(".time")).to_contain_text("/ 0:02")
        player.locator("input").fill("1.2")
        wait_for(lambda: cover.bounding_box()["width"] > before["width"] + 40)
        cover.focus()
        page.keyboard.press("Delete")
        expect(cover).to_be_hidden()
        button(player, "Cover something").press("Enter")
        for key in *["ArrowUp"] * 20, "Shift+ArrowDown", "Enter":
            page.keyboard.press(key)
        wait_for(lambda: saved_ids() - found)
        page.uncheck("#outlines")
        expect(player.locator(".boxes")).to_be_hidden()
        fits_a_narrow_window(page)

        page.select_option("#style", "fill")
        page.select_option("#quality", "high")
        page.check("#mute")
        may_work.clear()
        page.click("#make")
        button(page.locator("#made"), "Cancel").click()
        expect(page.locator("#made")).to_be_hidden()
        may_work.set()
        page.click("#make")
        assert use_the_product(page, page.locator("#made .errand"), "Watch it", revealed) == 200
        page.get_by_text("All clips").click()
        assert set(page.evaluate(_UNUSED, "#edit")) <= {"next-doubt", "overlay"}  # which the next test has
    frames = decode(revealed[0])
    assert len(frames) == 30
    assert [stream["codec_type"] for stream in probe(revealed[0])["streams"]] == ["video"]
    for row in rows_of(next(OUTPUT.glob("edits/*.boxes.csv"))):
        x, y = (round(float(row[edge]) + float(row[side]) / 2) for edge, side in ("xw", "yh"))
        assert not (0 <= x < 640 and 0 <= y < 360) or frames[int(row["frame"]) - 15][y, x] < 40


def test_a_doubtful_place_is_covered_and_a_full_disk_loses_no_edit(page, clip):
    [path] = make_card(clip)
    for number in range(120):
        path.with_name(f"2024_0430_10{number // 60:02}{number % 60:02}_F.MP4").hardlink_to(path)
    (OUTPUT / "edits").mkdir(parents=True)
    files = DraftFiles(path.absolute(), fingerprint(path), OUTPUT)
    doubt = {index: Mark(Box(50, 50, 40, 40), 0.3, "detected", kind="face") for index in range(20, 30)}
    plan = Plan({}, {i: i / 30 for i in range(60)}, doubts=[doubt], overlay=Overlay((Box(0, 0.9, 1, 0.1),)))
    for file, data in files.contents(Draft().with_search(plan)).items():
        file.write_bytes(data)
    with started("CARD") as app:
        page.goto(f"{app.address}#share")
        page.click("#more-clips")
        expect(page.locator("#clips a")).to_have_count(121)
        page.locator("#clips a").first.click()
        expect(page.locator("#covered")).to_have_text("0 plates and 0 faces covered. 1 doubtful place not covered.")
        page.select_option("#style", "fill")
        corner = "document.querySelector('#edit canvas').getContext('2d').getImageData(320, 350, 1, 1).data[0]"
        wait_for(lambda: page.evaluate(corner) < 30)
        page.uncheck("#overlay")
        wait_for(lambda: page.evaluate(corner) > 30)
        page.click("#next-doubt")
        with app.full_disk():
            page.get_by_label("Perhaps a face, not covered").click()
            expect(page.locator("#banner")).to_contain_text("The disk is full")
        expect(page.locator("#banner")).to_be_hidden()
        page.get_by_label("Face 1, covered").focus()
        page.evaluate(_NUDGE_AND_LEAVE)
        expect(page.locator("#edit .time")).to_contain_text("0:01.50")
        wait_for(lambda: float(rows_of(files.boxes)[0]["x"]) > 51)
        page.click("#trim-end")
        expect(page.locator("#trimmed")).to_contain_text("to 0:01.5")
        played = page.evaluate(_PLAYED)
        assert played == sorted(played) and len(played) > 2
        assert (played[0] < "0:00.30", played[-1]) == (True, "0:01.50 / 0:02")
    assert [row["kind"] for row in rows_of(files.boxes)] == ["face"] * 10
