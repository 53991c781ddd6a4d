"""The window as its user knows it: a pane for each source, and what the keys do."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Self

import numpy as np

from ..base.errors import WindowClosed
from ..core import FrameResult, Image
from ..files.paths import unused_path
from ..photos.images import write_image
from .display import Toggles
from .panes import Pane
from .window import Window

_TOGGLES = {"c": "candidates", "p": "preprocessed", "h": "help", "?": "help"}
_MOSAIC_S = 1 / 30  # between pictures of several panes, which would otherwise be sent whole for each one's frame


class Viewer:
    def __init__(self, name: str, way_out: str, say: Callable[[str], None], panes: Sequence[str] = ("",)) -> None:
        self.window = Window(f"dashcam-lpd - {name}", way_out)
        self._say, self._toggles, self._news = say, Toggles(), threading.Event()
        self.panes = [Pane(label, self._toggles, self._news.set) for label in panes]
        self._picture: Image | None = None
        self._due = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.window.close()

    @property
    def unshown(self) -> int:
        return self.window.skipped + sum(pane.unshown for pane in self.panes)

    def write(self, result: FrameResult) -> None:
        """Play a recording: every frame, no faster than it was filmed, waiting while paused."""
        [pane] = self.panes
        gap_s = result.frame.time_s - pane.result.frame.time_s if pane.result else 0
        self._due = max(self._due + min(max(gap_s, 0), 1), time.monotonic())
        while (wait_s := self._due - time.monotonic()) > 0 or pane.is_waiting:
            self._listen(min(wait_s, 0.1) if wait_s > 0 else 0.1)
        pane.post(result, time.monotonic(), 0)
        self._draw(wait=True)
        self._listen(0)

    def refresh(self, timeout_s: float) -> None:
        """Show what other threads have posted, as soon as there is any, and act on keys."""
        if self._news.wait(timeout_s):
            time.sleep(max(0, self._due - time.monotonic()))
            self._due = time.monotonic() + _MOSAIC_S * (len(self.panes) > 1)
            self._draw(wait=self.panes[0].paused)
        self._listen(0)

    def _listen(self, timeout_s: float) -> None:
        """Raises `WindowClosed` when the user is done."""
        keys = self.window.keys(timeout_s)
        if not self.window.is_open or "q" in keys or "\x1b" in keys:
            raise WindowClosed
        for key in keys:
            if key in _TOGGLES:
                setattr(self._toggles, _TOGGLES[key], not getattr(self._toggles, _TOGGLES[key]))
            elif key == "s" and self._picture is not None:
                self._snapshot(self._picture)
            for pane in self.panes:
                if key == " ":
                    pane.pause(not pane.paused)
                elif key in "n.":
                    pane.pause(True, steps=1)
                pane.touch()
        if keys:
            self._draw(wait=True)

    def _snapshot(self, picture: Image) -> None:
        path = unused_path(Path(f"snapshot-{datetime.now():%Y%m%d-%H%M%S}.png"))
        try:
            write_image(path, picture)
            notice = f"Saved {path}"
        except OSError as error:
            notice = f"The snapshot was not saved: {error.strerror}"
        self._say(notice)
        self.panes[0].notify(notice)

    def _draw(self, wait: bool) -> None:
        self._news.clear()
        if len(self.panes) > 1:
            self._picture, decoded_at = self._mosaic()
        elif self.panes[0].result:  # the first picture gives the window its shape
            self._picture, decoded_at = self.panes[0].draw(self.window.size, self.window.delay_s)
        else:
            return
        self.window.show(self._picture, decoded_at, wait)

    def _mosaic(self) -> tuple[Image, float]:
        """Only the panes that have news are drawn again."""
        width, height = self.window.size
        is_new = self._picture is None or self._picture.shape[:2] != (height, width)
        mosaic = np.zeros((height, width, 3), np.uint8) if is_new or self._picture is None else self._picture
        columns = math.ceil(math.sqrt(len(self.panes)))
        across, down = width // columns, height // math.ceil(len(self.panes) / columns)
        times = []
        for number, pane in enumerate(self.panes):
            if pane.has_news or is_new:
                picture, decoded_at = pane.draw((across - 2, down - 2), self.window.delay_s)
                cell = mosaic[number // columns * down :, number % columns * across :][:down, :across]
                top, left = (down - picture.shape[0]) // 2, (across - picture.shape[1]) // 2
                cell[:] = 0
                cell[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
                times += [] if math.isnan(decoded_at) else [decoded_at]
        return mosaic, min(times, default=math.nan)
