"""The `app` command."""

import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ..base.garbage import uncollected
from ..base.interrupts import uninterrupted
from . import options as shared
from .output import say


def app(
    path: Annotated[Path | None, typer.Argument(help="A card, folder or clip to open.", show_default=False)] = None,
    browser: Annotated[bool, typer.Option(help="Open the address in your browser.")] = True,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="The folder for copies, evidence and edits.", show_default="Documents/Dashcam"
        ),
    ] = None,
) -> None:
    """Find a car or share a clip, in your browser. It runs on this computer alone."""
    with uninterrupted(), uncollected():
        shared.require_opencv()
        from ..app.server import serving
    with serving(path, output) as address, suppress(KeyboardInterrupt):
        typer.echo(address)
        say("The app is at that address. Keep this window open while you use it; Ctrl-C stops it.")
        if browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while True:
            time.sleep(0.2)  # a signal that another thread receives is handled only once this one wakes
