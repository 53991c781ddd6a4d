"""Where jobs are done."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class WorkerCrashed(Exception):
    """A job killed its process."""


class Executor(Protocol):
    is_remote: bool

    def running(self, jobs: int, progress: Any) -> AbstractContextManager[int]:
        """For the length of a run of so many `jobs`. It gives the number that can be done at once."""

    def submit(self, job: Callable[[], T]) -> Callable[[], T]:
        """Start a job. Gives a function that waits for its result, or raises its error or `WorkerCrashed`."""
