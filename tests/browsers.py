"""A real browser, and three ways to work it."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)
PHONE = {"width": 360, "height": 700}
_PROGRAMS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox-esr", "firefox")}


@pytest.fixture(scope="module")
def browser(request):
    """Chromium, unless it is parametrised. Firefox is the system's own, driven by WebDriver BiDi."""
    name = getattr(request, "param", "chromium")
    path = os.environ.get(name.upper()) or next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"no {name} on PATH or in ${name.upper()}")
    options = {"channel": "moz-firefox"} if name == "firefox" else {"args": ["--disable-gpu", "--disable-quic"]}
    with sync_playwright() as playwright:
        yield getattr(playwright, name).launch(executable_path=path, **options)


@pytest.fixture
def hand():
    return "mouse"


@pytest.fixture
def page(browser, hand):
    """It is offline, and may neither fail nor ask for anything that is not a file."""
    phone = {"viewport": PHONE, "has_touch": True, "is_mobile": True} if hand == "touch" else {}
    page, trouble = browser.new_page(offline=True, **phone), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog))
    page.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request))
    yield page
    page.close()
    assert not trouble


@pytest.fixture
def press(hand):
    def press(control):
        if hand == "keyboard":
            assert control.evaluate("(own) => own.tabIndex >= 0 && own.checkVisibility()")
        {"mouse": control.click, "touch": control.tap, "keyboard": lambda: control.press("Enter")}[hand]()

    return press


def visit(page, path):
    page.goto(Path(path).absolute().as_uri())
