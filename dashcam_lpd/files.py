"""Writing files safely: never over an input, and never half a file that looks whole."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .errors import Interrupted, UserError, WindowClosed

STDOUT = Path("-")
WRITTEN_LIST = ".dashcam-lpd-files"


def refuse_loop(path: Path) -> None:
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise


def real_path(path: Path) -> Path:
    """`path` with its links followed. Unlike `resolve`, it meets a loop with the same OSError on every Python."""
    refuse_loop(path)
    return Path(os.path.realpath(path))


def partial_path(path: Path) -> Path:
    """Where `path` is written until it is whole."""
    return Path(f"{path}.partial")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work is done, an output that is an input, is named twice or cannot be written."""
    taken = {_identity(path): f"it is the input {path}" for path in inputs if path}
    for path in outputs:
        if path is None or path == STDOUT:
            continue
        refuse_loop(path)
        for target in (path, partial_path(path)):
            if _identity(target) in taken:
                raise UserError(f"cannot write {target}: {taken[_identity(target)]}")
        taken[_identity(path)] = "it is named for two outputs"
        if path.is_dir():
            raise UserError(f"cannot write {path}: it is a folder")
        if not path.parent.is_dir():
            raise UserError(f"cannot write {path}: there is no folder {path.parent}")
        if not all(os.access(place, os.W_OK) for place in _written_places(path)):
            raise UserError(f"cannot write {path}: permission denied")
        if _is_held(path):
            raise UserError(f"cannot write {path}: it is open in another program; close it there, or choose a new name")


def _is_held(path: Path) -> bool:
    """Windows does not let an open file be replaced. Renaming it to itself asks for that right and changes nothing."""
    try:
        if path.is_file():
            path.rename(path)
    except PermissionError:
        return True
    return False


def _is_device(path: Path) -> bool:
    """A pipe or device is written to directly; it must not be replaced."""
    return path == STDOUT or (path.exists() and not path.is_file())


def _written_places(path: Path) -> list[Path]:
    return [path] if _is_device(path) else [place for place in (path.parent, path) if place.exists()]


def _identity(path: Path) -> object:
    """Equal for two names of one file, links included."""
    if path.exists() and (status := path.stat()).st_ino:
        return status.st_dev, status.st_ino
    return os.path.realpath(path)


def unused_path(path: Path) -> Path:
    """`path`, or the first of name-2, name-3… that is free: for outputs that the user did not name."""
    free, number = path, 1
    while os.path.lexists(free):
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the name `path` if the block succeeds, and is removed if not."""
    if _is_device(path):
        yield path
        return
    path = real_path(path)
    draft = unused_path(partial_path(path))
    try:
        yield draft
        _publish(draft, path)
    finally:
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


@contextmanager
def growing_file(path: Path) -> Iterator[TextIO]:
    """A table that is worth keeping even if it is cut short. It has the name NAME.partial until it is whole."""
    draft = path if _is_device(path) else partial_path(real_path(path))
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


def written_names(folder: Path) -> set[str]:
    listing = folder / WRITTEN_LIST
    return set(listing.read_text("utf-8", "surrogateescape").split("\0")) if listing.exists() else set()


class OutputFolder:
    """A folder that the user named. It lists the files written to it, and only those may be replaced later."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise UserError(f"cannot write to {path}: it is a file, and a folder is needed")
        self.path = path
        self._list = path / WRITTEN_LIST
        self._ours = written_names(path)
        self._claimed: set[str] = set()

    def claim(self, name: str | Path) -> Path:
        """The path for a new file, with its folders made."""
        path, key = self.path / name, Path(name).as_posix()
        if key not in self._ours and (path.exists() or path.is_symlink()):
            raise UserError(f"cannot write {path}: a file of that name is there already; choose another folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if key not in self._ours:
            with self._list.open("a", encoding="utf-8", errors="surrogateescape", newline="") as file:
                file.write(f"{key}\0")
        self._ours.add(key)
        self._claimed.add(key)
        return path

    def remove_stale(self, pattern: str) -> None:
        """Delete what an earlier run wrote and this one did not, which would pass for part of this run."""
        for path in self.path.glob(pattern):
            key = path.relative_to(self.path).as_posix()
            if key in self._ours and key not in self._claimed:
                path.unlink()
