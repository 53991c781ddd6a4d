"""Doing jobs on this machine, in worker processes, so that one which crashes a decoder takes nothing with it.

The standard process pool would fail every job along with that one, cannot stop a job, and on Windows has 61 workers at
most. Here each worker has a pipe of its own, and a thread that waits on it.
"""

import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from ..base.interrupts import uninterrupted
from ..base.threads import Threads, usable_cores
from .executor import WorkerCrashed
from .workers import serve

T = TypeVar("T")

_SPAWN = multiprocessing.get_context("spawn")  # forking a process that has threads is unsafe
_TRIES = 2  # a worker may have been killed for the memory that others took


class _Worker:
    def __init__(self, progress: Any, threads: int) -> None:
        self.pipe, far_end = _SPAWN.Pipe()
        self.process = _SPAWN.Process(target=serve, args=(far_end, progress, threads), daemon=True)
        with far_end:
            self.process.start()

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _shield_from_ctrl_c() -> None:
    """A process inherits the mask of the thread that starts it, and so is safe while Python is still loading."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # starting it clears the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


class LocalExecutor:
    is_remote = False

    def __init__(self, most_workers: int | None = None) -> None:
        self._most_workers = most_workers or usable_cores()
        self._workers: dict[int, _Worker] = {}
        """By the thread that waits on each."""
        self._lock = threading.Lock()

    @contextmanager
    def running(self, jobs: int, progress: Any) -> Iterator[int]:
        size, cores = min(self._most_workers, jobs), usable_cores()
        decoder_threads = 0 if size == 1 else -(-cores // size) + (size < cores)
        self._new_worker, self._is_stopped = partial(_Worker, progress, decoder_threads), False
        self._threads = Threads(size, _shield_from_ctrl_c)
        try:
            yield size
        finally:
            with uninterrupted():
                self._stop()

    def submit(self, job: Callable[[], T]) -> Callable[[], T]:
        return self._threads.start(partial(self._do, job))

    def _do(self, job: Callable[[], T]) -> T:
        for _ in range(_TRIES):
            pipe = self._own_worker().pipe
            try:
                pipe.send(job)
                answer = pipe.recv()
            except (EOFError, OSError):
                with self._lock:
                    self._workers.pop(threading.get_ident()).close()
                continue
            if isinstance(answer, Exception):
                raise answer
            return answer
        raise WorkerCrashed

    def _own_worker(self) -> _Worker:
        with self._lock:
            if self._is_stopped:
                raise WorkerCrashed
            if threading.get_ident() not in self._workers:
                self._workers[threading.get_ident()] = self._new_worker()
            return self._workers[threading.get_ident()]

    def _stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            for worker in self._workers.values():
                worker.process.kill()  # which frees the thread that waits on it
        self._threads.close()
        while self._workers:
            self._workers.popitem()[1].close()
