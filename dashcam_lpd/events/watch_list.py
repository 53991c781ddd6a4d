"""The plates to look out for, kept as their file is."""

import fnmatch
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from ..base.errors import UserError
from ..files.tables import read_text
from ..reading.text import folded
from .watch_file import Watched, read_watch_file

_POLL_S = 0.25


class WatchList:
    def __init__(self, path: Path, say: Callable[[str], None]) -> None:
        self._path, self._say, self._due = path, say, 0.0
        self._read_at = self._seen_at = self._version()
        if not self._take(read_watch_file(path)):
            say(f"warning: {path} has no plates yet")

    def find(self, text: str) -> Watched | None:
        """The entry for the whole of this text; or else the first that fits by its wildcards. No slip is forgiven."""
        return self._find(folded(text)) if text else None

    def refresh(self) -> None:
        """Read the file again if it has changed, and has not since the last look, as it may be half saved."""
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _POLL_S
        before, self._seen_at = self._seen_at, self._version()
        if self._seen_at != before or self._seen_at == self._read_at:
            return
        self._read_at = self._seen_at
        try:
            entries = read_watch_file(self._path)
            if not entries and not read_text(self._path).strip():
                raise UserError(f"{self._path}: it is empty; to watch no plates, leave a # comment in it")
        except (UserError, OSError) as error:
            cause = f"{self._path}: {error.strerror}" if isinstance(error, OSError) else error
            self._say(f"warning: {cause}; the old list stays in use")
        else:
            self._say(f"{self._path}: read again; plates to watch: {self._take(entries):,}")

    @contextmanager
    def kept_fresh(self) -> Iterator[None]:
        """On a thread, so that neither a long list nor a slow disk holds up a camera."""
        done = threading.Event()

        def poll() -> None:
            while not done.wait(_POLL_S / 2):
                self.refresh()

        threading.Thread(target=poll, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _take(self, entries: dict[str, Watched]) -> int:
        patterns = [(re.compile(fnmatch.translate(key)), entry) for key, entry in entries.items() if not key.isalnum()]

        @lru_cache(256)  # a plate in view is asked about in every frame
        def find(text: str) -> Watched | None:
            return entries.get(text) or next((entry for pattern, entry in patterns if pattern.match(text)), None)

        self._find = find
        return len(entries)

    def _version(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
