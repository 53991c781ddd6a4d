"""The one place where an output is refused: for being an input, being another run's, or being out of reach."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from ..base.errors import UserError
from .folders import LOCK_NAME, OutputFolder
from .paths import STDOUT, is_device, partial_path, real_path, refuse_loop


class Guard:
    """Is told of a run's inputs, and claims its outputs before any work is done. It holds them until the run ends."""

    def __init__(self) -> None:
        self._taken: dict[object, str] = {}
        self._folders: dict[Path, OutputFolder] = {}
        self._locks = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._locks.close()

    def protect(self, inputs: Iterable[Path]) -> None:
        self._taken |= {_identity(path): f"it is the input {path}" for path in inputs}

    def refuse_taken(self, path: Path) -> None:
        refuse_loop(path)
        for target in (path, partial_path(path)):
            if reason := self._taken.get(_identity(target)):
                raise UserError(f"cannot write {target}: {reason}")

    def claim_files(self, *paths: Path | None) -> None:
        """Files that the user named. None stands for one that was not asked for."""
        for path in paths:
            if path is None or path == STDOUT:
                continue
            self._claim(path)
            if not path.parent.is_dir():
                raise UserError(f"cannot write {path}: there is no folder {path.parent}")
            if not is_device(path):
                real = real_path(path)
                self._locks.enter_context(_locked(real.with_name(f".{real.name}.lock"), path))

    def claim_folder(self, path: Path) -> OutputFolder:
        if (real := real_path(path)) not in self._folders:
            if path.exists() and not path.is_dir():
                raise UserError(f"cannot write to {path}: it is a file, and a folder is needed")
            if not path.exists():
                real.mkdir(parents=True, exist_ok=True)
                self._locks.callback(_remove_if_empty, real)
            self._locks.enter_context(_locked(path / LOCK_NAME, path))
            self._folders[real] = OutputFolder(path, self._claim)
        return self._folders[real]

    def _claim(self, path: Path) -> None:
        self.refuse_taken(path)
        self._taken[_identity(path)] = "it is named for two outputs"
        if path.is_dir():
            raise UserError(f"cannot write {path}: it is a folder")
        if not all(os.access(place, os.W_OK) for place in _written_places(path)):
            raise UserError(f"cannot write {path}: permission denied")
        if _is_held(path):
            raise UserError(f"cannot write {path}: it is open in another program; close it there, or choose a new name")


@contextmanager
def _locked(lock_file: Path, output: Path) -> Iterator[None]:
    """The system lets go of the lock however its process ends, so a file that is left behind stops nothing."""
    from filelock import FileLock, Timeout  # only now, as a run to standard output needs none

    try:
        lock = FileLock(lock_file, blocking=False).acquire()
    except Timeout:
        raise UserError(f"cannot write {output}: another run is writing it; wait, or choose a new name") from None
    except PermissionError:
        raise UserError(f"cannot write {output}: permission denied") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows it is removed as it is let go
                lock_file.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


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
    with suppress(OSError):
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.realpath(path)
