"""The recordings and crops that a run leaves, and deleting them when they are old."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...base.errors import UserError
from ...files.databases import open_database
from ...files.paths import stamp, unused_path

LEDGER = ".dashcam-lpd-live"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, series BLOB, began REAL, ended REAL, stamp TEXT);
CREATE INDEX IF NOT EXISTS by_age ON files (series, ended);
"""
_SWEEP_EVERY_S = 600
_SLACK_S = 5  # a file's time is coarser than the clock's
_BATCH = 200


class Archive:
    """One series of files in one folder. A ledger there lists them, and only one that is as we left it is deleted."""

    def __init__(self, folder: Path, series: str, keep_days: float | None, say: Callable[[str], None]) -> None:
        self._folder, self._series, self._keep_days, self._say = folder, os.fsencode(series), keep_days, say
        self._database = open_database(folder / LEDGER, "the list of our files", 0x4C504446, _SCHEMA)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._writing: set[Path] = set()
        self._sweeper = threading.Thread(target=self._sweep, daemon=True)
        self._sweeper.start()

    @contextmanager
    def new_file(self, name: str, longest_s: float = 0) -> Iterator[Path]:
        """A free name. If the run is killed, the file is later known by a last change within `longest_s` of now."""
        path, began = unused_path(self._folder / name), time.time()
        entry = os.fsencode(path.name), self._series, began, began + longest_s
        self._writing.add(path)
        try:
            self._execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, '')", entry)
            yield path
            with suppress(FileNotFoundError):  # the user has moved it already
                self._execute(
                    "UPDATE files SET ended = ?, stamp = ? WHERE name = ?", (time.time(), stamp(path), entry[0])
                )
        finally:
            self._writing.discard(path)

    def close(self) -> None:
        self._closed.set()
        self._sweeper.join()
        self._database.close()

    def _sweep(self) -> None:
        while self._keep_days:
            try:
                self._delete_older(time.time() - self._keep_days * 86400)
            except UserError as error:
                self._say(f"warning: {error}")
            if self._closed.wait(min(_SWEEP_EVERY_S, self._keep_days * 86400)):
                return

    def _delete_older(self, cutoff: float) -> None:
        query = "SELECT rowid, name, began, ended, stamp FROM files WHERE series = ? AND ended < ? AND rowid > ?"
        last = 0
        while rows := self._execute(f"{query} ORDER BY rowid LIMIT {_BATCH}", (self._series, cutoff, last)):
            done = [row for row, name, *written in rows if self._delete(os.fsdecode(name), *written)]
            self._execute(f"DELETE FROM files WHERE rowid IN ({','.join('?' * len(done))})", done)
            last = rows[-1][0]
            if self._closed.is_set():
                return

    def _delete(self, name: str, began: float, ended: float, written: str) -> bool:
        """Whether we are done with it."""
        path = self._folder / Path(name).name
        if path in self._writing:
            return False
        try:
            is_ours = stamp(path) == written if written else began - _SLACK_S < path.stat().st_mtime < ended + _SLACK_S
            if is_ours and not path.is_symlink():
                path.unlink()
        except (FileNotFoundError, IsADirectoryError):
            pass
        except OSError as error:
            self._say(f"warning: cannot delete {path}: {error.strerror}")
            return False
        return True

    def _execute(self, query: str, values: Sequence[object]) -> list[Any]:
        try:
            with self._lock, self._database:
                return self._database.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise UserError(f"cannot write {self._folder / LEDGER}: {error}") from None
