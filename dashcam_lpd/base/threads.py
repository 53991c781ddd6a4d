"""Work on threads, with its results in order."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import repeat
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


def _result_of(future: Future[T]) -> T:
    """Waits in short spells, as on Windows Ctrl-C does not end a wait."""
    while True:
        with uninterrupted():
            try:
                future.exception(_WAIT_S)  # unlike `result`, it never raises a job's own TimeoutError
            except TimeoutError:
                continue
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


class Threads:
    """A pool that Ctrl-C can stop at any moment."""

    def __init__(self, count: int, initializer: Callable[[], None] | None = None) -> None:
        self._pool = ThreadPoolExecutor(count, initializer=initializer)

    def start(self, job: Callable[[], T]) -> Callable[[], T]:
        """Gives a function that waits for the job's result."""
        with uninterrupted():
            return partial(_result_of, self._pool.submit(job))

    def close(self) -> None:
        """Jobs that have not begun are dropped. After this, no thread of the pool is running."""
        with uninterrupted():
            self._pool.shutdown(cancel_futures=True)


def map_on_threads(function: Callable[[T], R], items: Iterable[T]) -> Generator[R]:
    """`map` on every core, for work that releases the GIL. It runs only a little ahead of its reader."""
    with closing(Threads(usable_cores())) as threads:
        for result in started_ahead((threads.start(partial(function, item)) for item in items), 2 * usable_cores()):
            yield result()


def run_ahead(items: Iterator[T], depth: int) -> Generator[T]:
    """The same items, made up to `depth` ahead on a thread. An error arrives in order; None ends the items."""
    try:
        with closing(Threads(1)) as thread:
            results = started_ahead(map(thread.start, repeat(partial(next, items, None))), depth)
            while (item := next(results)()) is not None:
                yield item
    finally:
        if isinstance(items, Generator):
            items.close()
