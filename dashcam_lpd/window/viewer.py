"""The window as a sink: what its keys do."""

import math
import time
from collections import deque
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Self

from ..base.errors import WindowClosed
from ..core import FrameResult, Image
from ..files.paths import unused_path
from ..photos.images import write_image
from .display import Display
from .window import Window

_NOTICE_S = 3
_TOGGLES = {"c": "candidates", "p": "preprocessed", "h": "help", "?": "help"}


class Viewer:
    def __init__(self, name: str, way_out: str, say: Callable[[str], None]) -> None:
        self.window = Window(f"dashcam-lpd - {name}", way_out)
        self._say, self._display = say, Display()
        self._result: FrameResult | None = None
        self._picture: Image | None = None
        self._shown_at: deque[float] = deque(maxlen=30)
        self._notice, self._notice_until = "", 0.0
        self._steps = self._dropped = 0
        self._due = 0.0
        self.paused = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.window.close()

    def write(self, result: FrameResult) -> None:
        """Play a recording: every frame, no faster than it was filmed, waiting while paused."""
        gap_s = result.frame.time_s - self._result.frame.time_s if self._result else 0
        self._due = max(self._due + min(max(gap_s, 0), 1), time.monotonic())
        while (wait_s := self._due - time.monotonic()) > 0 or self.is_waiting:
            self.listen(min(wait_s, 0.1) if wait_s > 0 else 0.1)
        self.show(result, time.monotonic(), 0, wait=True)

    @property
    def is_waiting(self) -> bool:
        return self.paused and not self._steps

    def show(self, result: FrameResult, decoded_at: float, dropped: int, wait: bool = False) -> None:
        if not self.is_waiting:
            self._steps = max(0, self._steps - 1)
            self._result, self._dropped = result, dropped
            self._display.remember(result)
            self._shown_at.append(time.monotonic())
            self._draw(math.nan if self.paused else decoded_at, wait)
        self.listen(0)

    def notify(self, notice: str) -> None:
        self._notice, self._notice_until = notice, time.monotonic() + _NOTICE_S
        self._draw()

    def listen(self, timeout_s: float) -> None:
        """Act on keys. Raises `WindowClosed` when the user is done."""
        keys = self.window.keys(timeout_s)
        if not self.window.is_open or "q" in keys or "\x1b" in keys:
            raise WindowClosed
        for key in keys:
            if key == " ":
                self.paused, self._steps = not self.paused, 0
            elif key in "n.":
                self.paused, self._steps = True, self._steps + 1
            elif key in _TOGGLES:
                setattr(self._display, _TOGGLES[key], not getattr(self._display, _TOGGLES[key]))
            elif key == "s" and self._picture is not None:
                self._snapshot(self._picture)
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
        self.notify(notice)

    def _draw(self, decoded_at: float = math.nan, wait: bool = False) -> None:
        if self._result:
            fps = (len(self._shown_at) - 1) / (self._shown_at[-1] - self._shown_at[0] or 1)
            status = (
                f"{fps:.0f} fps   delay {self.window.delay_s * 1000:.0f} ms   "
                f"dropped {self._dropped + self.window.skipped}   H: help"
            )
            paused = f"Paused at frame {self._result.frame.index}" if self.paused else ""
            notice = self._notice if time.monotonic() < self._notice_until else paused
            self._picture = self._display.draw(self._result, self.window.size, status, notice)
            self.window.show(self._picture, decoded_at, wait)
