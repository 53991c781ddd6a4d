"""A real browser, and three ways to work it."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)
PHONE = {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path and not os.environ.get("CI"):
        pytest.skip("no Chromium on PATH or in $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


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
