"""Output folders, in which only what we wrote is ever replaced or deleted."""

from collections.abc import Callable
from pathlib import Path

from ..base.errors import UserError

WRITTEN_LIST = ".dashcam-lpd-files"
LOCK_NAME = ".dashcam-lpd-lock"


def written_names(folder: Path) -> set[str]:
    listing = folder / WRITTEN_LIST
    return set(listing.read_text("utf-8", "surrogateescape").split("\0")) if listing.exists() else set()


class OutputFolder:
    """A folder that the user named. It lists the files written to it, and only those may be replaced later."""

    def __init__(self, path: Path, check: Callable[[Path], None]) -> None:
        """Made by `Guard.claim_folder`, which has the `check` of each file."""
        self.path, self._check = path, check
        self._list = path / WRITTEN_LIST
        self._ours = written_names(path)
        self._claimed: set[str] = set()

    def claim(self, name: str | Path) -> Path:
        """The path for a new file, with its folders made."""
        path, key = self.path / name, Path(name).as_posix()
        if key not in self._claimed:
            self._check(path)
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
