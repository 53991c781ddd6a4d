"""What a path stands for, and names to go beside it."""

import errno
import hashlib
import os
from pathlib import Path

STDOUT = Path("-")

_SAMPLE_BYTES = 1 << 16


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


def is_there(path: Path) -> bool:
    """Whether it is a file. One on a drive that has been pulled out is not, where `Path.is_file` would raise."""
    return os.path.isfile(path)  # noqa: PTH113


def has_gone(path: Path) -> bool:
    """The system may remember an open file after its drive is pulled out, so the folder is read afresh too."""
    try:
        with os.scandir(path.parent) as entries:
            return not (any(entries) and is_there(path))
    except OSError as error:
        return not isinstance(error, PermissionError)


def stamp(path: Path) -> str:
    """Changes with the file. It samples the content, as cameras reuse names and sizes and may have no clock."""
    with path.open("rb") as file:
        status, sample = path.stat(), file.read(_SAMPLE_BYTES)
        file.seek(max(0, status.st_size - _SAMPLE_BYTES))
        return f"{status.st_size} {status.st_mtime_ns} {hashlib.sha256(sample + file.read()).hexdigest()}"


def is_device(path: Path) -> bool:
    """A pipe or device is written to directly; it must not be replaced."""
    return path == STDOUT or (path.exists() and not path.is_file())


def partial_path(path: Path) -> Path:
    """Where `path` is written until it is whole."""
    return Path(f"{path}.partial")


def unused_path(path: Path) -> Path:
    """`path`, or the first of name-2, name-3… that is free: for outputs that the user did not name."""
    free, number = path, 1
    while os.path.lexists(free):
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free
