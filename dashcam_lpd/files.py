"""Writing files safely: never over an input, and never half a file that looks whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import UserError


def partial_path(path: Path) -> Path:
    """Where `path` is written until it is whole."""
    return path.with_name(f"{path.name}.partial")


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, an output that is an input, is named twice or cannot be written."""
    taken = {_identity(path): f"it is the input {path}" for path in inputs}
    for path in outputs:
        for target in (path, partial_path(path)):
            if _identity(target) in taken:
                raise UserError(f"cannot write {target}: {taken[_identity(target)]}")
        taken[_identity(path)] = "it is named for two outputs"
        if path.is_dir():
            raise UserError(f"cannot write {path}: it is a folder")
        if not path.parent.is_dir():
            raise UserError(f"cannot write {path}: there is no folder {path.parent}")
        if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise UserError(f"cannot write {path}: permission denied")


def _identity(path: Path) -> object:
    """Equal for two names of one file, links included."""
    if path.exists() and (status := path.stat()).st_ino:
        return status.st_dev, status.st_ino
    return path.resolve()


def unused_path(path: Path) -> Path:
    """`path`, or the first of name-2, name-3… that is free: for outputs that the user did not name."""
    free, number = path, 1
    while free.exists():
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the name `path` if the block succeeds, and is removed if not."""
    if path.exists() and not path.is_file():  # a pipe or device must not be replaced
        yield path
        return
    path = path.resolve()
    draft = unused_path(partial_path(path))
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
