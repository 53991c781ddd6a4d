"""Long work, which the page watches and may cancel."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import psutil
from msgspec import Struct

from ..batch.executor import WorkerCrashed
from ..batch.local import LocalExecutor
from .troubles import EXPECTED, explained, shown

T = TypeVar("T")

_LEAST_SHARE = 0.03  # of a job, from which the time left is worth telling


class Labourer:
    """A worker process, for one job at a time. Any thread may stop it, for good."""

    def __init__(self) -> None:
        self._executor, self._running, self._lock = LocalExecutor(1), ExitStack(), threading.Lock()
        self._counts = multiprocessing.RawArray("d", 2)
        self._running.enter_context(self._executor.running(1, self._counts))
        self._began, self.is_stopped = time.monotonic(), False

    @property
    def progress(self) -> tuple[float, float]:
        """The share of the job that is done, and the seconds that it has taken."""
        return min(self._counts[1], 1.0), time.monotonic() - self._began

    def do(self, job: Callable[[], T]) -> T:
        """Raises CancelledError if it is stopped."""
        with self._lock:
            if self.is_stopped:
                raise CancelledError
            self._counts[1], self._began = 0, time.monotonic()
            wait = self._executor.submit(job)
        try:
            return wait()
        except WorkerCrashed:
            if self.is_stopped:
                raise CancelledError from None
            raise

    def stop(self) -> None:
        with self._lock:
            self.is_stopped = True
            self._running.close()


@contextmanager
def labourers_held() -> Iterator[None]:
    """For a moment in which the user waits for every core. A low priority alone leaves the workers a share."""
    held = []
    try:
        for worker in multiprocessing.active_children():
            with suppress(psutil.NoSuchProcess):
                (process := psutil.Process(worker.pid)).suspend()
                held.append(process)
        yield
    finally:
        for process in held:
            with suppress(psutil.NoSuchProcess):
                process.resume()


class ErrandState(Struct, rename="camel"):
    number: int
    kind: str
    clip: int
    doing: str
    """Empty once it is over."""
    share: float | None
    seconds_left: float | None
    trouble: str
    notes: list[str]
    product: str
    """The path of what it made."""


class Errand:
    def __init__(self, kind: str, clip: int, work: "Callable[[Errand], Path | None]") -> None:
        """`work` is done on a thread, and gives the file that it has made for the user."""
        self.kind, self.clip = kind, clip
        self.doing, self.trouble, self.notes = "Starting", "", list[str]()
        self.product: Path | None = None
        self._labourer, self._whole, self._outset = Labourer(), 0.0, (0.0, 0.0)
        self._thread = threading.Thread(target=self._run, args=[work])
        self._thread.start()

    def do(self, doing: str, job: Callable[[], T], whole: float = 1.0) -> T:
        """For `work` to call. `whole` is the progress that the job will report in all, which may be none."""
        self.doing, self._whole, self._outset = doing, whole, (0.0, 0.0)
        return self._labourer.do(job)

    def check(self, doing: str) -> None:
        """For `work` to call often while it does or awaits something itself, so that it can be cancelled."""
        self.doing = doing
        if self._labourer.is_stopped:
            raise CancelledError

    def cancel(self) -> None:
        self._labourer.stop()
        self._thread.join()

    def state(self, number: int) -> ErrandState:
        (done, seconds), whole = self._labourer.progress, self._whole
        share = min(done / whole, 1.0) if whole else None
        if not self._outset[0]:  # the worker's start-up says nothing of its pace
            self._outset = share or 0.0, seconds
        gained, spent_s = (share or 0) - self._outset[0], seconds - self._outset[1]
        left_s = spent_s * (1 - share) / gained if share and gained > _LEAST_SHARE else None
        doing, notes = self.doing, list(map(shown, self.notes))  # in this order, as `doing` is the last to change
        return ErrandState(
            number, self.kind, self.clip, doing, share, left_s, self.trouble, notes, shown(self.product or "")
        )

    def _run(self, work: "Callable[[Errand], Path | None]") -> None:
        try:
            self.product = work(self)
        except CancelledError:
            pass
        except EXPECTED as error:
            self.trouble = explained(error)
        except Exception:
            self.trouble = "It failed through a fault in the program. The terminal has the details."
            raise
        finally:
            self._labourer.stop()
            self.doing = ""
