"""Where the app writes: the user's edits and finished files, and results that can be made again."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from ..base.errors import UserError
from ..files.writing import whole_file
from .troubles import explained

_CACHED_S = 30 * 86400


def edits_path(output: Path, clip: Path, fingerprint: str, suffix: str) -> Path:
    """Cameras reuse names, and a card is not always mounted in the same place."""
    return output / "edits" / f"{clip.stem[:40]}-{fingerprint}.{suffix}"


class Storage:
    """An edit that cannot be written, as on a full disk, is held until it can."""

    def __init__(self, output: Path | None) -> None:
        self.output = (output or platformdirs.user_documents_path() / "Dashcam").absolute()
        self.cache = platformdirs.user_cache_path("dashcam-lpd", appauthor=False) / "app"
        self.cache.mkdir(0o700, parents=True, exist_ok=True)
        self.trouble = ""
        """Why there are edits that are not yet written."""
        self._unwritten: dict[Path, bytes] = {}
        self._lock = threading.Lock()

    def read(self, path: Path) -> bytes | None:
        with self._lock, suppress(FileNotFoundError, NotADirectoryError):
            return self._unwritten.get(path) or path.read_bytes()
        return None

    def write(self, files: dict[Path, bytes]) -> None:
        """They are written in this order."""
        with self._lock:
            self._unwritten = {path: data for path, data in self._unwritten.items() if path not in files} | files
        self.flush()

    def flush(self) -> None:
        with self._lock:
            try:
                for path, data in list(self._unwritten.items()):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with whole_file(path) as draft:
                        draft.write_bytes(data)
                    del self._unwritten[path]
                self.trouble = ""
            except OSError as error:
                self.trouble = explained(error)

    def require_written(self, paths: Iterable[Path]) -> None:
        self.flush()
        if not self._unwritten.keys().isdisjoint(paths):
            raise UserError(self.trouble)

    def expire(self) -> None:
        """Delete the cached results that have long gone unused, as those of clips that were recorded over."""
        for path in self.cache.glob("*.*"):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _CACHED_S:
                    path.unlink()
