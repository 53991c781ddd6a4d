"""Work on threads, with its results in order."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import count
from typing import TypeVar

from .interrupts import uninterrupted

T = TypeVar("T")
R = TypeVar("R")

_WAIT_S = 0.1


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def yield_to_others() -> None:
    """Lower this thread's priority a little; more would starve it on a busy machine.

    Only Linux can do that for one thread alone.
    """
    if sys.platform == "linux":
        os.nice(3)


def result_of(future: Future[T]) -> T:
    """Waits in short spells, as on Windows Ctrl-C does not end a wait."""
    while True:
        with uninterrupted():
            if wait([future], _WAIT_S).done:
                return future.result()


def started_ahead(started: Iterable[T], depth: int) -> Iterator[T]:
    """The same items, each given once `depth` more have been drawn. It is for items that set work going."""
    waiting: deque[T] = deque()
    for item in started:
        waiting.append(item)
        if len(waiting) > depth:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _map_on_pool(function: Callable[[T], R], items: Iterable[T], threads: int, depth: int) -> Generator[R]:
    """Once this has ended or been closed, no thread of it is running."""
    pool = ThreadPoolExecutor(threads)

    def submit(item: T) -> Future[R]:
        with uninterrupted():
            return pool.submit(function, item)

    try:
        yield from map(result_of, started_ahead(map(submit, items), depth))
    finally:
        with uninterrupted():
            pool.shutdown(cancel_futures=True)


def map_on_threads(function: Callable[[T], R], items: Iterable[T]) -> Generator[R]:
    """`map` on every core, for work that releases the GIL. It runs only a little ahead of its reader."""
    return _map_on_pool(function, items, usable_cores(), 2 * usable_cores())


def run_ahead(items: Iterator[T], depth: int) -> Generator[T]:
    """The same items, made up to `depth` ahead on a thread. An error arrives in order; None ends the items."""
    try:
        with closing(_map_on_pool(lambda _: next(items, None), count(), 1, depth)) as made:
            while (item := next(made)) is not None:
                yield item
    finally:
        if isinstance(items, Generator):
            items.close()
