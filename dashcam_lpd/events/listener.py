"""Where the Python API's events go."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..base.errors import UserError
from ..base.limits import STILL_S
from ..core.settings import check_number
from .event import CROP_KINDS, Event
from .register import Register
from .watch_list import WatchList


def log(message: str) -> None:
    """What a command would print. A Python warning could be raised, and so end a thread that must go on."""
    logging.getLogger("dashcam_lpd").warning(message.removeprefix("warning: "))


class Listener:
    def __init__(
        self, on_event: Callable[[dict[str, Any]], object], watch: str | Path | None, embed_crops: bool, still_s: float
    ) -> None:
        self._on_event, self._still_s = on_event, check_number("still_seconds", still_s, 0.1)
        self._watch = None if watch is None else WatchList(Path(watch), log)
        self.pictures = CROP_KINDS if embed_crops else ()

    @classmethod
    def of(
        cls,
        on_event: Callable[[dict[str, Any]], object] | None,
        watch: str | Path | None,
        embed_crops: bool,
        still_s: float = STILL_S,
    ) -> "Listener | None":
        if not on_event and (watch is not None or embed_crops):
            raise UserError("watch and embed_crops are about events, so they need on_event")
        return cls(on_event, watch, embed_crops, still_s) if on_event else None

    def register(self) -> Register:
        return Register(self._emit, self._watch, self._still_s)

    def refresh(self) -> None:
        if self._watch:
            self._watch.refresh()

    def _emit(self, event: Event) -> None:
        self._on_event(event.fields(with_pictures=bool(self.pictures)))
