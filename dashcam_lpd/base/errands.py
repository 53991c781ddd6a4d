"""Slow work, such as writing to a disk, that a frame loop hands over and does not wait for."""

import queue
import threading
from collections.abc import Callable
from typing import Self

from .interrupts import uninterrupted

_BACKLOG = 10_000  # past it the loop does wait, so that a blocked pipe cannot use up the memory


class Errands:
    """They are done in order, on one thread, and all of them before the `with` block ends. A failure stops the rest."""

    def __init__(self) -> None:
        self._queue: queue.Queue[Callable[[], object] | None] = queue.Queue(_BACKLOG)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._error: Exception | None = None

    def __enter__(self) -> Self:
        with uninterrupted():
            self._thread.start()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._queue.put(None)
        self._thread.join()
        if not failure:
            self.check()

    @property
    def has_more(self) -> bool:
        return not self._queue.empty()

    def add(self, errand: Callable[[], object]) -> None:
        self.check()
        self._queue.put(errand)

    def check(self) -> None:
        if self._error:
            raise self._error

    def _run(self) -> None:
        for errand in iter(self._queue.get, None):
            try:
                if not self._error:
                    errand()
            except Exception as error:
                self._error = error
