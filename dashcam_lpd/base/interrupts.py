"""Ctrl-C, and the short stretches in which it must wait.

An exception at just any instruction can leave a thread started but unknown, a lock taken, or a library half loaded.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Deferral(threading.local):
    """Handlers run on the main thread, so only its own stretches hold an interrupt back."""

    depth = 0
    is_pending = False


_deferral = _Deferral()


def _interrupt(*_: object) -> None:
    if not _deferral.depth:
        raise KeyboardInterrupt
    _deferral.is_pending = True


def handle_interrupts() -> None:
    """For the command line, where SIGTERM is then as Ctrl-C. A program that uses the API keeps its own handlers."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)


def ignore_interrupts() -> None:
    """For a process that is ending anyway, where one would only print a traceback."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """An interrupt during the block is raised at its end."""
    _deferral.depth += 1
    try:
        yield
    finally:
        _deferral.depth -= 1
        if _deferral.is_pending and not _deferral.depth:
            _deferral.is_pending = False
            raise KeyboardInterrupt
