"""Errors that are the user's to fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Bad input or a bad setting. The message is one line that names the cause."""


class FileFailed(UserError):
    """One file of many is bad, and the rest can go on."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with a message that says what was kept."""


class WindowClosed(Exception):
    """The user closed the window, which ends a run without being a failure."""


@contextmanager
def failing_alone() -> Iterator[None]:
    """Goes round the work on one file of many."""
    try:
        yield
    except UserError as error:
        raise FileFailed(str(error)) from None


@contextmanager
def needing_extra(feature: str, extra: str) -> Iterator[None]:
    """Goes round the imports of an optional extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f"in the checkout, run pip install '.[{extra}]'"
        raise UserError(f"{feature} needs the '{extra}' extra, and {error.name} is missing: {advice}") from None
