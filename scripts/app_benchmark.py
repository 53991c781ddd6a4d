"""How quick the app is, as its user sees it in Chromium. Run it on an idle Linux machine.

python scripts/app_benchmark.py CLIP [CASE...]

CLIP is 1080p30. The card is 500 links to it, so it is read from memory: a real card is slower.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright

from dashcam_lpd.app.finding.catalogue import Catalogue, Depth
from dashcam_lpd.app.opened import OpenedCard
from dashcam_lpd.app.storage import Storage
from dashcam_lpd.card.records import ClipRecord, Moment
from dashcam_lpd.core import Guess, Plate
from dashcam_lpd.loop.recipe import Recipe
from dashcam_lpd.reading.fusion import Reading
from dashcam_lpd.reading.text import ALPHABET

CLIPS, VEHICLES = 500, 20_000
Figures = Iterator[tuple[str, str]]

# Each gives milliseconds, up to the next paint.
_PAINT = "await new Promise((then) => requestAnimationFrame(() => setTimeout(then)));"
_ENTER = "field.value = value; field.dispatchEvent(new Event('input'));"
_SEEK = f"""async (value) => {{
    const [field, label] = ["input", ".time"].map((name) => document.querySelector(`#view-player ${{name}}`));
    const [began, before] = [performance.now(), label.textContent];
    {_ENTER}
    while (label.textContent === before) await new Promise((then) => setTimeout(then));
    {_PAINT} return performance.now() - began; }}"""
_TYPE = f"""async (value) => {{
    const [field, began] = [document.getElementById("search"), performance.now()];
    {_ENTER} {_PAINT} return performance.now() - began; }}"""
_PRESS = (
    f"async (own) => {{ const began = performance.now(); own.click(); {_PAINT} return performance.now() - began; }}"
)
# Gives the frames that are shown in each of eight seconds, and the seconds of the clip that go by in each.
_PLAY = """async (player) => {
    const [field, label, play] = ["input", ".time", ".play"].map((name) => player.querySelector(name));
    const wait = (ms) => new Promise((then) => setTimeout(then, ms));
    play.click();
    await wait(500);
    const [from, began, seen] = [field.valueAsNumber, performance.now(), new Set()];
    while (performance.now() < began + 8000) seen.add(await new Promise(requestAnimationFrame) && label.textContent);
    const seconds = (performance.now() - began) / 1000;
    play.click();
    return [(seen.size - 1) / seconds, (field.valueAsNumber - from) / seconds]; }"""


@contextmanager
def app(page: Page, *arguments: str) -> Iterator[psutil.Popen]:
    command = [sys.executable, "-m", "dashcam_lpd", "app", "--no-browser", "--output", "made", *arguments]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            page.goto(process.stdout.readline())
            yield process
        finally:
            process.terminate()


def spread(milliseconds: list[float]) -> str:
    return f"median {median(milliseconds):.0f} ms, worst {max(milliseconds):.0f} ms, of {len(milliseconds)}"


def await_text(page: Page, selector: str, text: str) -> None:
    while text not in (page.locator(selector).text_content() or ""):
        time.sleep(0.02)


def playing(page: Page, player: str) -> str:
    page.fill(f"{player} input", "0")
    await_text(page, f"{player} .time", "0:00.00")
    return "{:.1f} fps, at {:.2f} of real time".format(*page.locator(player).evaluate(_PLAY))


def first(page: Page) -> Figures:
    for name, arguments in ("the command", ["card"]), ("pressing Open", []):
        shutil.rmtree("cache", ignore_errors=True)
        began = time.perf_counter()
        with app(page, *arguments):
            if not arguments:
                page.fill("#path", str(Path("card").absolute()))
                began = time.perf_counter()
                page.press("#path", "Enter")
            await_text(page, "#drives", "clip")
            drives_s = time.perf_counter() - began
            await_text(page, "#cards", "#")
            yield (
                f"{CLIPS} clips, from {name}",
                f"drives {drives_s:.1f} s, vehicles {time.perf_counter() - began:.1f} s",
            )


def seeks(page: Page) -> Figures:
    rng = Random(0)
    with app(page, "card"):
        for name in "while the card is searched", "with the search paused":
            page.click("#watch")
            await_text(page, "#view-player .time", "/")
            page.wait_for_timeout(2000)
            length = float(page.get_attribute("#view-player input", "max") or 0)
            yield f"a seek, {name}", spread([page.evaluate(_SEEK, rng.uniform(1, length)) for _ in range(30)])
            page.wait_for_timeout(7000)
            yield f"a seek after a rest, {name}", f"{page.evaluate(_SEEK, rng.uniform(1, length)):.0f} ms"
            yield f"playing, {name}", playing(page, "#view-player")
            page.click("#close")
            page.click("#pause")


def _fill_cache() -> None:
    """As a finished search would: made-up texts, with one real vehicle's pictures."""
    catalogue, rng = Catalogue(OpenedCard(Path("card").absolute()), Storage(Path("made")), Recipe(read=True)), Random(0)
    portrait = next(iter(catalogue.job(0, Depth.TASTE)().portraits.values()))
    for number in range(CLIPS):
        record = ClipRecord()
        for track_id in range(1, VEHICLES // CLIPS + 1):
            guesses = tuple(Guess("".join(rng.choices(ALPHABET, k=7)), chance) for chance in (0.95, 0.03, 0.01))
            record.readings[track_id], record.portraits[track_id] = Reading(*guesses[0], guesses), portrait
            record.moments.append(Moment(30 * track_id, track_id, (Plate(track_id, portrait.box, 1, "detected"),)))
        catalogue.keep(number, catalogue.job(number, Depth.FULL), record)


def crowd(page: Page) -> Figures:
    _fill_cache()
    name, began = f"{VEHICLES:,} vehicles", time.perf_counter()
    with app(page, "card") as process:
        await_text(page, "#count", f"{VEHICLES:,} sightings")
        seconds, memory_mb = time.perf_counter() - began, process.memory_info().rss / 1e6
        yield f"{name}, all listed again", f"{seconds:.1f} s from the command, {memory_mb:.0f} MB"
        typed = [text[:end] for text in ("AB12CDE", "K?9*Z") for end in (*range(1, len(text) + 1), 0)]
        yield f"{name}, a key in the search", spread([page.evaluate(_TYPE, text) for text in typed])
        controls = ["#timeline :enabled", "#clear", "#more"] * 4
        yield f"{name}, a period or more cards", spread([page.locator(own).first.evaluate(_PRESS) for own in controls])


def jobs(page: Page) -> Figures:
    """On the first ten seconds of a clip."""

    def seconds(control: str, sign: str) -> str:
        began = time.perf_counter()
        page.click(control)
        page.wait_for_selector(sign, timeout=0)
        return f"{time.perf_counter() - began:.1f} s"

    with app(page, str(min(Path("card").iterdir()))):
        await_text(page, "#pass", "finished")
        page.locator("article .pictures").last.click()
        yield "the evidence of one vehicle", seconds("#export", "#exported .done")
        page.click("#share-clip")
        page.fill("#edit-player input", "10")
        await_text(page, "#edit-player .time", "0:10")
        page.click("#trim-end")
        yield "searching 10 s for plates and faces", seconds("#search-clip", "#checking")
        yield "playing with the covers", playing(page, "#edit-player")
        page.click("#next-cover")
        page.wait_for_selector("#edit .box.picked")
        yield "an edit, saved and shown", seconds("#toggle", "#edit .box.picked.clear")
        yield "the copy of 10 s", seconds("#make", "#made .done")


CASES = {case.__name__: case for case in (first, seeks, crowd, jobs)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        clip = shutil.copy(arguments.clip, scratch)
        os.chdir(scratch)
        os.environ["XDG_CACHE_HOME"] = str(Path("cache").absolute())
        Path("card").mkdir()
        for number in range(CLIPS):
            started = datetime(2026, 5, 1, 8) + timedelta(hours=9 * (number // 25), minutes=number % 25)
            Path(f"card/{started:%Y_%m%d_%H%M%S}_F.MP4").hardlink_to(clip)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for case in arguments.cases or CASES:
            with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                for name, figure in CASES[case](page):
                    print(f"{name}: {figure}", flush=True)


if __name__ == "__main__":
    main()
