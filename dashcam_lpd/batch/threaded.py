"""Doing jobs on this process's threads, for work that is too short to be worth starting workers for."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from ..base.threads import Threads, usable_cores

T = TypeVar("T")


class ThreadExecutor:
    is_remote = False

    @contextmanager
    def running(self, jobs: int, progress: Any) -> Iterator[int]:
        with closing(Threads(usable_cores())) as self._threads:
            yield usable_cores()

    def submit(self, job: Callable[[], T]) -> Callable[[], T]:
        return self._threads.start(job)
