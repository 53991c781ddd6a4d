"""The report's page, with every control pressed in a real browser."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import pytest
from browsers import visit
from playwright.sync_api import expect

from dashcam_lpd import Box, Guess, Reading
from dashcam_lpd.commands.report.entries import Entry
from dashcam_lpd.commands.report.page import render_page
from dashcam_lpd.core.places import Place
from dashcam_lpd.core.routes import Position
from dashcam_lpd.reading.search import search
from dashcam_lpd.results.sightings import Sighting

START = datetime(2024, 5, 1)
every_hand = pytest.mark.parametrize("hand", ["mouse", "touch", "keyboard"])


def sighting(number, text, at_s=None, duration_s=2, camera="front", clip="a.mp4", colour=""):
    reading = text if isinstance(text, Reading) else Reading(text, 0.9, (Guess(text, 0.9),)) if text else Reading()
    clock = () if at_s is None else (START + timedelta(seconds=at_s), "name")
    place = Place(clip, 0, 1 if clock else number, camera, *clock)
    return Sighting(number, reading, place, place, duration_s, place, Box(0.4, 0.4, 0.2, 0.1), colour=colour)


def show(page, sightings, address=None):
    Path("index.html").write_text(render_page([Entry.of(seen, address) for seen in sightings]), "utf-8")
    visit(page, "index.html")


def fortnight():
    """One vehicle every five hours, of which each tenth is unread; and one in a clip with no date."""
    kinds = [{"camera": "front", "colour": "red"}, {"camera": "rear", "colour": "blue"}]
    dated = [sighting(n, f"K{n:03}" * bool(n % 10), 5 * 3600 * n, **kinds[n % 2]) for n in range(68)]
    return [sighting(99, "UNDATED", clip="0.mp4"), *dated]


def texts(page):
    return page.locator("article .text")


@every_hand
def test_a_fortnight_is_narrowed_to_seconds_and_widened_again(page, press):
    show(page, fortnight())
    bars, period = page.locator("#timeline button:enabled"), page.locator("#period")
    expect(page.locator("#axis span").first).to_contain_text("2024-05-01")
    assert page.locator("#axis span").count() > 2
    assert bars.first.bounding_box()["width"] >= 24
    press(bars.nth(1))
    expect(period).to_contain_text("Only 2024-05-0")
    periods = []
    while not period.inner_text().endswith(":00:01"):
        periods.append(period.inner_text())
        assert len(periods) < 8
        press(bars.first)
        expect(bars.first).to_be_focused()
    assert page.inner_text("#count") == "1 vehicle, 1 sighting"
    press(page.locator("#wider"))
    expect(period).to_have_text(periods[-1])
    press(page.locator("#clear"))
    expect(page.locator("#count")).to_have_text("69 vehicles, 69 sightings")
    press(page.locator("#undated"))
    expect(texts(page)).to_have_text(["UNDATED"])
    press(page.locator("#clear"))
    press(page.locator("#more"))
    expect(page.locator("article .pictures").nth(60)).to_be_focused()
    expect(texts(page)).to_have_text([seen.reading.text or "Not readable" for seen in fortnight()[1:]] + ["UNDATED"])
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@every_hand
def test_fields_filter_and_the_unread_are_listed(page, press, hand):
    def pick(field, label):
        if hand == "keyboard":
            page.locator(field).press_sequentially(label[:3])
        else:  # the open list is the system's own, which only the keyboard reaches
            page.select_option(field, label=label)

    show(page, fortnight())
    press(page.locator("#search"))
    page.keyboard.type("ZZZ")
    expect(page.locator("#unread")).to_have_text("No sure match. 7 plates could not be read at all.")
    press(page.locator("#list-unread"))
    expect(texts(page)).to_have_text(["Not readable"] * 7)
    expect(page.locator("#reading")).to_be_focused()
    for field, label, count in ("#reading", "Read plates", 62), ("#camera", "front", 28), ("#colour", "red", 27):
        pick(field, label)
        expect(page.locator("#count")).to_contain_text(f"{count} vehicles")
        assert page.get_by_text("leaves out 1 sighting with no known").is_visible() == (field == "#colour")


@every_hand
def test_a_moment_is_opened_played_and_closed(page, press, hand, clip):
    Path("a.mp4").symlink_to(clip)
    Path("b.mp4").write_text("not this one")
    show(page, [sighting(1, "AB12", 45296, camera="rear")], "a.mp4")
    dialog = page.locator("#moment")
    press(page.locator(".pictures"))
    expect(page.locator("#when")).to_have_text("2024-05-01 12:34:56 · rear camera · time from the file's name")
    with page.expect_popup() as opened:
        press(page.get_by_text("Open the recording"))
    assert opened.value.url == f"{Path('a.mp4').absolute().as_uri()}#t=1"
    opened.value.close()
    for name, trouble in ("b.mp4", "That is b.mp4; choose a.mp4."), ("a.mp4", ""):
        with page.expect_file_chooser() as chooser:
            press(page.locator("#choose"))
        chooser.value.set_files({"name": name, "mimeType": "video/mp4", "buffer": Path(name).read_bytes()})
        expect(page.locator("#trouble")).to_have_text(trouble)
    expect(page.locator("#player")).to_have_js_property("videoWidth", 640)
    expect(page.locator("#player")).to_have_js_property("currentTime", 1)
    press(page.locator("#close"))
    expect(dialog).to_be_hidden()
    press(page.locator("li button"))
    expect(dialog).to_be_visible()
    expect(page.locator("#player")).to_be_hidden()
    outside = {"mouse": page.mouse.click, "touch": page.touchscreen.tap}.get(hand)
    outside(2, 2) if outside else page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()


def test_a_vehicle_counts_for_as_long_as_it_is_in_view(page):
    show(page, [sighting(1, "LONG", 0, 600), sighting(2, "SHORT", 300)])
    assert page.locator("#timeline button:disabled").count() == 0
    page.get_by_title("2 sightings").click()
    expect(texts(page)).to_have_text(["LONG", "SHORT"])


def test_choices_outlast_a_search_and_going_back(page):
    show(page, fortnight())
    page.mouse.wheel(0, 2000)
    page.wait_for_function("() => scrollY > 1000")
    page.fill("#search", "K")
    assert page.evaluate("scrollY") == 0
    page.locator("#timeline button").first.click()
    page.select_option("#camera", "rear")
    page.fill("#search", "K0")
    Path("other.html").write_text("elsewhere")
    for _ in range(2):
        expect(texts(page)).to_have_text(["K001"])
        assert (page.input_value("#camera"), page.input_value("#search")) == ("rear", "K0")
        expect(page.locator("#period")).to_have_text("Only 2024-05-01 00:00:00 to 12:00:00")
        visit(page, "other.html")
        page.go_back()


def test_the_focus_is_neither_clipped_nor_under_the_header(page):
    show(page, fortnight())
    page.locator("article .pictures").nth(16).focus()
    for _ in range(24):
        page.keyboard.press("Shift+Tab")
        top, header, reach = page.evaluate(
            """() => {
                const own = document.activeElement, style = getComputedStyle(own);
                const reach = parseFloat(style.outlineOffset) + parseFloat(style.outlineWidth);
                return [own.getBoundingClientRect().top, document.querySelector("header").offsetHeight, reach];
            }"""
        )
        assert (top >= header, reach) == (True, 0)


def test_ten_thousand_vehicles_are_drawn_a_page_at_a_time_and_text_stays_text(page):
    hostile = "</script><script>alert(1)</script>"
    show(page, [sighting(0, hostile, 0), *(sighting(n, f"K{n:05}", 6 * n) for n in range(1, 10_000))])
    expect(page.locator("#count")).to_have_text("10,000 vehicles, 10,000 sightings")
    expect(texts(page).first).to_have_text(hostile)
    expect(page.locator("article")).to_have_count(60)
    page.fill("#search", "KO9999")
    expect(texts(page).first).to_have_text("K09999")
    expect(page.locator("article .uncertain").first).to_be_hidden()
    expect(page.locator("article .uncertain:visible")).to_have_count(page.locator("article").count() - 1)


def test_the_page_and_the_terminal_find_the_same_vehicles_in_the_same_order(page):
    rng, readings = Random(0), [Reading()]
    for _ in range(300):
        texts = dict.fromkeys("".join(rng.choices("AB8O01X", k=rng.randint(3, 8))) for _ in range(rng.randint(1, 5)))
        guesses = tuple(map(Guess, texts, sorted((rng.random() for _ in texts), reverse=True)))
        readings.append(Reading(*guesses[0], guesses) if rng.random() < 0.5 else Reading(candidates=guesses))
    show(page, [sighting(number, own) for number, own in enumerate(readings)])
    queries = ["".join(rng.choices("AÄbØ80Oi1X?*", k=rng.randint(1, 8))) for _ in range(200)]
    script = "(all) => all.map((own) => list.search(own).map((m) => [m.number, m.text, m.certain]))"
    found = page.evaluate(script, queries)
    assert found == [[[m.number, m.text, m.certain] for m in search(query, readings)] for query in queries]
    assert sum(map(bool, found)) > 150
    page.fill("#search", "ZZZ")
    expect(page.locator("#unread")).to_have_text("No sure match. 1 plate could not be read at all.")
    text, chance = (doubtful := next(own for own in readings[1:] if not own.text)).best
    page.fill("#search", "")
    card = page.locator("article").filter(has_text=f"#{readings.index(doubtful)} ·")
    expect(card.locator("h2")).to_have_text(f"{text}?{chance:.0%} likely")


@every_hand
def test_the_route_is_to_scale_and_a_map_is_opened_only_when_asked(page, press, hand):
    line = [Place("a.mp4", 0, n, position=Position(50 + n / 1000, 30, 36)) for n in range(10)]  # a kilometre north
    sightings = [replace(sighting(n, f"AB{n}", n), best=line[n]) for n in (0, 9)]
    Path("index.html").write_text(render_page(list(map(Entry.of, sightings)), [line]), "utf-8")
    visit(page, "index.html")
    south, north = sorted((float(dot.get_attribute("cy")) for dot in page.locator("circle").all()), reverse=True)
    metres = int(page.inner_text("#scale").replace(" km", "000").removesuffix(" m"))
    assert (south - north) / page.locator("#scale").bounding_box()["width"] * metres == pytest.approx(1000, rel=0.01)
    press(page.locator(".pictures").last if hand == "keyboard" else page.locator(f"circle[cy='{north:g}']"))
    expect(page.locator("#position")).to_have_text("50.00900, 30.00000 · the camera at 36 km/h")
    page.evaluate("addEventListener('click', (event) => { window.asked = event.target.href; event.preventDefault(); })")
    for link, latitude in ("#map", "50.009"), ("#route-map", "50"):
        press(page.locator(link))
        assert page.evaluate("asked").startswith(f"https://www.openstreetmap.org/?mlat={latitude}&mlon=30#")
        page.keyboard.press("Escape")
