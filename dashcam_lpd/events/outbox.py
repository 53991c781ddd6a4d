"""The events that wait for delivery, on disk."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..files.databases import open_database

MAX_BYTES = 256 << 20
"""For each receiver. Past it, the oldest events make room."""

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS waiting (number INTEGER PRIMARY KEY AUTOINCREMENT, receiver TEXT, body BLOB);
CREATE INDEX IF NOT EXISTS in_order ON waiting (receiver, number);
"""


class Parcel(NamedTuple):
    number: int
    body: bytes


class Outbox:
    """A queue for each receiver, in one SQLite file. Any thread may use it."""

    def __init__(self, path: Path, receivers: list[str]) -> None:
        self.path, self._lock = path, threading.Lock()
        self._database = open_database(path, "a queue of events", 0x4C504451, _SCHEMA)
        self.waiting, self._bytes = dict.fromkeys(receivers, 0), dict.fromkeys(receivers, 0)
        self._receivers = receivers
        for receiver, count, size in self._database.execute(
            "SELECT receiver, count(*), sum(length(body)) FROM waiting GROUP BY receiver"
        ):
            self.waiting[receiver], self._bytes[receiver] = count, size
        self.lost = 0

    def put(self, body: bytes, *, sync: bool = True) -> None:
        """It then outlasts the process. With `sync`, it and all before it outlast a power cut."""
        with self._transaction(sync):
            for receiver in self._receivers:
                while self._bytes[receiver] + len(body) > MAX_BYTES and (oldest := self._first(receiver)):
                    self._delete(receiver, oldest)
                    self.lost += 1
                self._database.execute("INSERT INTO waiting (receiver, body) VALUES (?, ?)", (receiver, body))
                self.waiting[receiver] += 1
                self._bytes[receiver] += len(body)

    def first(self, receiver: str) -> Parcel | None:
        with self._lock:
            return self._first(receiver)

    def remove(self, receiver: str, parcel: Parcel) -> None:
        with self._transaction(sync=False):  # at worst, it is sent again
            self._delete(receiver, parcel)

    def close(self) -> None:
        """An empty queue leaves no file."""
        with self._lock:
            self._database.close()
            if not any(self.waiting.values()):
                self.path.unlink(missing_ok=True)

    @contextmanager
    def _transaction(self, sync: bool) -> Iterator[None]:
        with self._lock, self._database:
            self._database.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            yield

    def _first(self, receiver: str) -> Parcel | None:
        query = "SELECT number, body FROM waiting WHERE receiver = ? ORDER BY number LIMIT 1"
        row = self._database.execute(query, (receiver,)).fetchone()
        return Parcel(*row) if row else None

    def _delete(self, receiver: str, parcel: Parcel) -> None:
        if self._database.execute("DELETE FROM waiting WHERE number = ?", (parcel.number,)).rowcount:
            self.waiting[receiver] -= 1
            self._bytes[receiver] -= len(parcel.body)
