"""The events that wait for delivery, on disk."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..files.databases import open_database

MAX_BYTES = 256 << 20
"""For each receiver. Past it, the oldest events make room, those that were set aside first."""

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS waiting (number INTEGER PRIMARY KEY AUTOINCREMENT, receiver TEXT, body BLOB);
CREATE INDEX IF NOT EXISTS in_order ON waiting (receiver, number);
"""


class Parcel(NamedTuple):
    number: int
    lane: str
    body: bytes


def _lane(receiver: str, aside: bool) -> str:
    return f"{receiver}, set aside" if aside else receiver


class Outbox:
    """For each receiver, a queue and the events that it has refused, in one SQLite file. Any thread may use it."""

    def __init__(self, path: Path, receivers: list[str]) -> None:
        self.path, self._lock = path, threading.Lock()
        self._database = open_database(path, "a queue of events", 0x4C504451, _SCHEMA)
        self._counts, self._bytes = Counter[str](), Counter[str]()
        self._receivers = receivers
        for lane, count, size in self._database.execute(
            "SELECT receiver, count(*), sum(length(body)) FROM waiting GROUP BY receiver"
        ):
            self._counts[lane], self._bytes[lane] = count, size
        self.lost = 0

    def put(self, body: bytes, *, sync: bool = True) -> None:
        """It then outlasts the process. With `sync`, it and all before it outlast a power cut."""
        with self._transaction(sync):
            for receiver in self._receivers:
                aside = _lane(receiver, True)
                while self._bytes[receiver] + self._bytes[aside] + len(body) > MAX_BYTES and (
                    oldest := self._first(aside) or self._first(receiver)
                ):
                    self._delete(oldest)
                    self.lost += 1
                self._database.execute("INSERT INTO waiting (receiver, body) VALUES (?, ?)", (receiver, body))
                self._tally(receiver, 1, len(body))

    def count(self, receiver: str, *, aside: bool = False) -> int:
        return self._counts[_lane(receiver, aside)]

    def first(self, receiver: str, after: int = 0, *, aside: bool = False) -> Parcel | None:
        with self._lock:
            return self._first(_lane(receiver, aside), after)

    def set_aside(self, receiver: str, before: int) -> int:
        """Take the events before this number out of the queue, and keep them. Gives how many they are."""
        aside, which, values = _lane(receiver, True), "WHERE receiver = ? AND number < ?", (receiver, before)
        with self._transaction(sync=False):
            [[count, size]] = self._database.execute(f"SELECT count(*), sum(length(body)) FROM waiting {which}", values)
            self._database.execute(f"UPDATE waiting SET receiver = ? {which}", (aside, *values))
            self._tally(aside, count, size or 0)
            self._tally(receiver, -count, -(size or 0))
        return int(count)

    def remove(self, parcel: Parcel) -> None:
        with self._transaction(sync=False):  # at worst, it is sent again
            self._delete(parcel)

    def close(self) -> None:
        """An empty queue leaves no file."""
        with self._lock:
            self._database.close()
            if not self._counts.total():
                self.path.unlink(missing_ok=True)

    @contextmanager
    def _transaction(self, sync: bool) -> Iterator[None]:
        with self._lock, self._database:
            self._database.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            yield

    def _first(self, lane: str, after: int = 0) -> Parcel | None:
        query = "SELECT number, receiver, body FROM waiting WHERE receiver = ? AND number > ? ORDER BY number LIMIT 1"
        row = self._database.execute(query, (lane, after)).fetchone()
        return Parcel(*row) if row else None

    def _delete(self, parcel: Parcel) -> None:
        if self._database.execute("DELETE FROM waiting WHERE number = ?", (parcel.number,)).rowcount:
            self._tally(parcel.lane, -1, -len(parcel.body))

    def _tally(self, lane: str, count: int, size: int) -> None:
        self._counts[lane] += count
        self._bytes[lane] += size
