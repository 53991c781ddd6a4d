"""Doing one job for each clip on this machine's cores or on a Dask cluster, with the results in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar

import cv2

from ..base.errors import UserError, needing_extra
from ..base.threads import usable_cores

T = TypeVar("T")

_SPAWN = multiprocessing.get_context("spawn")  # forking a process that has threads is unsafe
_AHEAD = 4  # jobs for each worker; it bounds the results that wait their turn


@dataclass
class _Process:
    progress: Any = None
    decoder_threads: int = 0


_this = _Process()


def decoder_threads() -> int:
    """This process's share of the cores, or 0 for all."""
    return _this.decoder_threads


def report_progress(share_of_clip: float, frames: int = 1) -> None:
    if _this.progress is not None:
        _this.progress[0] += frames  # unlocked: a lost update only nudges the bar
        _this.progress[1] += share_of_clip


def _start_worker(progress: Any, threads: int, lifeline: Connection) -> None:
    _this.progress, _this.decoder_threads = progress, threads
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(0)

    def die_with_parent() -> None:
        lifeline.poll(None)  # the parent closes its end to stop the work, as its death does
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()


@dataclass(frozen=True)
class Crash:
    """In place of the result of a job that killed its process."""

    reason: str = "the decoder crashed, or the machine ran out of memory"


class Workers:
    def __init__(self, jobs: int | None, scheduler: str | None) -> None:
        self._jobs, self._scheduler = jobs or usable_cores(), scheduler
        self._client: Any = None
        self._pool: ProcessPoolExecutor | None = None
        self._lifeline: Connection | None = None
        self.progress = _this.progress = _SPAWN.RawArray("d", 2)
        """Frames done, and clips done counting parts, on this machine."""

    @property
    def is_cluster(self) -> bool:
        return self._scheduler is not None

    @property
    def is_parallel(self) -> bool:
        return self.is_cluster or self._jobs > 1

    def __enter__(self) -> Self:
        if self._scheduler:
            with needing_extra("--scheduler", "cluster"):
                from distributed import Client
            try:
                self._client = Client(self._scheduler, timeout=10, set_as_default=False)
            except (OSError, ValueError) as error:
                raise UserError(f"no Dask scheduler answers at {self._scheduler} ({error})") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_pool()
        if self._client:
            self._client.close()

    def run(self, jobs: Sequence[Callable[[], T]]) -> Generator[T | Crash]:
        """Work starts at once, before the first result is asked for."""
        if not self.is_parallel:
            return (job() for job in jobs)
        slots = self._client.scheduler_info()["total_threads"] if self._client else self._jobs
        running = deque(self._submit(job, len(jobs)) for job in jobs[: _AHEAD * max(slots, 4 if self._client else 1)])
        return self._collect(jobs, running)

    def _collect(self, jobs: Sequence[Callable[[], T]], running: deque["Future[T]"]) -> Generator[T | Crash]:
        for index, job in enumerate(jobs):
            result: T | Crash
            try:
                result = self._wait(running.popleft())
            except BrokenProcessPool:
                # Every job in flight fails with the pool, so this one is tried alone before it is blamed.
                self._stop_pool()
                try:
                    result = self._submit(job, len(jobs)).result()
                except BrokenProcessPool:
                    self._stop_pool()
                    result = Crash()
                running = deque(self._submit(later, len(jobs)) for later in jobs[index + 1 : index + 1 + len(running)])
            if (upcoming := index + 1 + len(running)) < len(jobs):
                running.append(self._submit(jobs[upcoming], len(jobs)))
            yield result

    def _wait(self, future: "Future[T]") -> T | Crash:
        if not self._client:
            return future.result()
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError

        try:
            return future.result()
        except KilledWorker:
            return Crash()
        except (FutureCancelledError, CommClosedError):
            raise UserError(f"lost the scheduler at {self._scheduler}; run the same command again to resume") from None

    def _submit(self, job: Callable[[], T], total: int) -> "Future[T]":
        if self._client:
            return self._client.submit(job, pure=False)
        if not self._pool:
            size = min(self._jobs, total)
            watched, self._lifeline = _SPAWN.Pipe(duplex=False)
            arguments = self.progress, -(-usable_cores() // size) + (size < usable_cores()), watched
            self._pool = ProcessPoolExecutor(size, _SPAWN, _start_worker, arguments)
        try:
            return self._pool.submit(job)
        except BrokenProcessPool as error:
            failed: Future[T] = Future()
            failed.set_exception(error)
            return failed

    def _stop_pool(self) -> None:
        if self._pool and self._lifeline:
            self._lifeline.close()
            self._pool.shutdown(cancel_futures=True)
        self._pool = None
