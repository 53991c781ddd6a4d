"""Doing jobs on a Dask cluster."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker
from distributed.client import FutureCancelledError
from distributed.comm import CommClosedError

from ..base.errors import UserError
from .executor import WorkerCrashed

T = TypeVar("T")

_LEAST_SLOTS = 4  # workers may yet join
_POLL_S = 0.02


class DaskExecutor:
    is_remote = True

    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler

    @contextmanager
    def running(self, jobs: int, progress: Any) -> Iterator[int]:
        try:
            self._client = Client(self._scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"no Dask scheduler answers at {self._scheduler} ({error})") from None
        try:
            yield max(self._client.scheduler_info()["total_threads"], _LEAST_SLOTS)
        finally:
            self._client.close()

    def submit(self, job: Callable[[], T]) -> Callable[[], T]:
        return partial(self._result, self._client.submit(job, pure=False))

    def _result(self, future: Future) -> Any:
        while not future.done():
            time.sleep(_POLL_S)  # on Windows, Ctrl-C ends a sleep but not a wait
        try:
            return future.result()
        except KilledWorker:
            raise WorkerCrashed from None
        except (FutureCancelledError, CommClosedError):
            raise UserError(f"lost the scheduler at {self._scheduler}; run the same command again to resume") from None
