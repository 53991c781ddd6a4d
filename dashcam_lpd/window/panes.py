"""One source's part of the window."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable

from ..core import FrameResult, Image
from .display import Display, Toggles

_NOTICE_S, _MATCH_S = 3, 10


class Pane:
    """The source's own thread posts to it, and the window's draws it."""

    def __init__(self, name: str, toggles: Toggles, on_news: Callable[[], None]) -> None:
        self._name, self._display, self._on_news = name, Display(toggles), on_news
        self._lock = threading.Lock()
        self._posted_at: deque[float] = deque(maxlen=30)
        self._notice, self._notice_until = "", 0.0
        self._matches: dict[str, tuple[str, float]] = {}
        self._steps = self._dropped = 0
        self._decoded_at = math.nan
        self.result: FrameResult | None = None
        self.paused = False
        self.has_news = True
        self.unshown = 0
        """Results that a newer one replaced before they were drawn."""

    @property
    def is_waiting(self) -> bool:
        return self.paused and not self._steps

    def pause(self, paused: bool, steps: int = 0) -> None:
        with self._lock:
            self.paused, self._steps = paused, steps and self._steps + steps

    def post(self, result: FrameResult, decoded_at: float, dropped: int) -> None:
        with self._lock:
            if self.is_waiting:
                return
            self._steps = max(0, self._steps - 1)
            self.unshown += not math.isnan(self._decoded_at)
            self.result, self._dropped, self._decoded_at = result, dropped, math.nan if self.paused else decoded_at
            self._display.remember(result)
            self._posted_at.append(time.monotonic())
        self.touch()

    def notify(self, notice: str) -> None:
        self._notice, self._notice_until = notice, time.monotonic() + _NOTICE_S
        self.touch()

    def show_match(self, text: str, label: str) -> None:
        """For as long as a plate with this text is in view, and a while after."""
        with self._lock:
            self._matches[text] = label, time.monotonic()
        self.touch()

    def touch(self) -> None:
        self.has_news = True
        self._on_news()

    def draw(self, room: tuple[int, int], delay_s: float) -> tuple[Image, float]:
        """With the time at which its frame was decoded, if that has not been drawn before."""
        with self._lock:
            now, result, self.has_news = time.monotonic(), self.result, False
            decoded_at, self._decoded_at = self._decoded_at, math.nan
            in_view = {plate.text for plate in result.plates} if result else set()
            self._matches = {
                text: (label, now if text in in_view else seen_at)
                for text, (label, seen_at) in self._matches.items()
                if now < seen_at + _MATCH_S
            }
            matches = {text: label for text, (label, _) in self._matches.items()}
            times = list(self._posted_at)
        notice = self._notice if now < self._notice_until else ""
        if not result:
            return self._display.draw_blank(room, self._name, notice), decoded_at
        fps = (len(times) - 1) / (times[-1] - times[0] or 1)
        status = f"{self._name}   {fps:.0f} fps   delay {delay_s * 1000:.0f} ms   dropped {self._dropped}   H: help"
        notice = notice or (f"Paused at frame {result.frame.index}" if self.paused else "")
        return self._display.draw(result, room, status.strip(), notice, matches), decoded_at
