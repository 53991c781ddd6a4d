"""Typed values as compressed bytes: for resume state, and for tables too long to hold as objects."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from msgspec import msgpack

T = TypeVar("T")

_BATCH = 2000


def pack(value: object) -> bytes:
    """NumPy's scalars, which pass for Python's in any arithmetic, are stored as those."""
    return zlib.compress(msgpack.encode(value, enc_hook=lambda scalar: scalar.item()), 1)


def unpack(data: bytes, kind: type[T]) -> T:
    """Raises ValueError if the data is damaged, or is not of that kind."""
    try:
        return msgpack.decode(zlib.decompress(data), type=kind)
    except zlib.error as error:
        raise ValueError(error) from None


@dataclass(frozen=True)
class PackedList(Generic[T]):
    kind: type[T]
    batches: list[bytes]

    def __iter__(self) -> Iterator[T]:
        kind: Any = self.kind
        for batch in self.batches:
            yield from unpack(batch, list[kind])


class PackedGroups(Generic[T]):
    """Lists by name, which take a small part of the memory that their items would."""

    def __init__(self, kind: type[T]) -> None:
        self._kind = kind
        self._batches: dict[str, list[bytes]] = defaultdict(list)
        self._loose: list[tuple[str, T]] = []

    def add(self, name: str, item: T) -> None:
        self._loose.append((name, item))
        if len(self._loose) >= _BATCH:
            self._pack_loose()

    def __getitem__(self, name: str) -> PackedList[T]:
        self._pack_loose()
        return PackedList(self._kind, self._batches[name])

    def _pack_loose(self) -> None:
        groups = defaultdict(list)
        for name, item in self._loose:
            groups[name].append(item)
        for name, items in groups.items():
            self._batches[name].append(pack(items))
        self._loose.clear()
