"""Writing a file under another name until it is whole."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ..base.errors import Interrupted, UserError, WindowClosed
from .paths import STDOUT, is_device, partial_path, real_path, unused_path


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the name `path` if the block succeeds, and is removed if not."""
    if is_device(path):
        yield path
        return
    path = real_path(path)
    draft = unused_path(partial_path(path))
    try:
        yield draft
        _publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(paths: Iterable[Path]) -> None:
    """What `whole_file` leaves when its process is killed. A second try's draft has a number."""
    for first in (partial_path(real_path(path)) for path in paths if not is_device(path)):
        for draft in (first, first.with_stem(f"{first.stem}-2")):
            draft.unlink(missing_ok=True)


def _publish(draft: Path, path: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
    try:
        draft.replace(path)
    except OSError as error:
        if not path.exists():
            raise
        kept = draft.rename(unused_path(path))
        cause = "it is open in another program" if error.errno == errno.EACCES else error.strerror
        # Not a UserError, which would mean that the run's other outputs are worthless too.
        raise OSError(error.errno, f"not replaced ({cause}); the finished file is {kept}", str(path)) from None


def open_text(path: Path) -> TextIO:
    """UTF-8 on every system."""
    target = sys.stdout.fileno() if path == STDOUT else path
    return open(target, "w", encoding="utf-8", errors="backslashreplace", newline="", closefd=path != STDOUT)


def write_now(file: TextIO, text: str) -> None:
    """For a reader that is waiting at the other end."""
    file.write(text)
    file.flush()


@contextmanager
def growing_file(path: Path) -> Iterator[TextIO]:
    """A table that is worth keeping even if it is cut short. It has the name NAME.partial until it is whole."""
    draft = path if is_device(path) else partial_path(real_path(path))
    try:
        with open_text(draft) as file:
            yield file
    except UserError:
        if draft != path:
            draft.unlink(missing_ok=True)
        raise
    except (KeyboardInterrupt, WindowClosed) as interrupt:
        kept = f"the rows so far are in {'standard output' if draft == STDOUT else draft}, which is partial"
        stopped = WindowClosed if isinstance(interrupt, WindowClosed) else Interrupted
        raise stopped("; ".join(filter(None, [kept, str(interrupt)]))) from None
    if draft != path:
        _publish(draft, real_path(path))
