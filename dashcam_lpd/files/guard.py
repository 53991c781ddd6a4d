"""Refusing an output before any work is done."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..base.errors import UserError
from .paths import STDOUT, is_device, partial_path, refuse_loop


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


def _written_places(path: Path) -> list[Path]:
    return [path] if is_device(path) else [place for place in (path.parent, path) if place.exists()]


def _identity(path: Path) -> object:
    """Equal for two names of one file, links included."""
    if path.exists() and (status := path.stat()).st_ino:
        return status.st_dev, status.st_ino
    return os.path.realpath(path)
