"""Messages. They go to standard error, so that standard output can carry data."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ..base.addresses import without_secrets

if TYPE_CHECKING:
    from ..batch.outcome import Outcome


def printable(text: str) -> str:
    """A file's name must not be able to send commands to the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def say(text: str) -> None:
    print(printable(without_secrets(text)), file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def wrote(paths: Iterable[Path | None]) -> str:
    names = ["standard output" if str(path) == "-" else str(path) for path in paths if path]
    return f"; wrote {', '.join(names)}" if names else ""


def conclude(outcome: "Outcome", summary: str) -> None:
    """Print what went wrong and then the summary, and exit non-zero if any file failed."""
    for note in outcome.notes:
        say(f"warning: {note}")
    for error in outcome.errors:
        say(f"error: {error}")
    extras = [
        f"{counted(outcome.resumed, 'file')} resumed" if outcome.resumed else "",
        f"{counted(outcome.repeated, 'repeated frame')} counted once" if outcome.repeated else "",
        f"{counted(len(outcome.errors), 'file')} failed" if outcome.errors else "",
    ]
    say("; ".join(filter(None, [summary, *extras])))
    if outcome.errors:
        raise typer.Exit(1)
