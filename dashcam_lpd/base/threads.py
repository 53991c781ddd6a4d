"""Overlapping the stages of the frame loop."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def yield_to_others() -> None:
    """Lower this thread's priority a little; more would starve it on a busy machine.

    Only Linux can do that for one thread alone.
    """
    if sys.platform == "linux":
        os.nice(3)


def run_ahead(items: Iterator[T], depth: int) -> Generator[T]:
    """The same items, made up to `depth` ahead on a thread. An error arrives in order; None ends the items."""
    pool = ThreadPoolExecutor(1, thread_name_prefix=f"{threading.current_thread().name}-ahead")
    pending = deque(pool.submit(next, items, None) for _ in range(depth))
    try:
        while (item := pending.popleft().result()) is not None:
            pending.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
        if isinstance(items, Generator):
            items.close()


def map_on_threads(function: Callable[[T], R], items: Iterable[T]) -> Generator[R]:
    """`map` on every core, for work that releases the GIL. It runs only a little ahead of its reader."""
    pool = ThreadPoolExecutor(usable_cores())
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * usable_cores():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
