"""What the runner is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar


class FileResult(Protocol):
    """It must be built of what msgspec can store."""

    frames: int
    notes: list[str]


Result = TypeVar("Result", bound=FileResult)


@dataclass(frozen=True)
class Task(Generic[Result]):
    """The work on one file of a run."""

    path: Path
    """As the user gave it."""
    job: Callable[[], Result]
    """It is sent to a worker, and may raise `FileFailed`. Its `repr` must show all that bears on its result."""
    take: Callable[[Result], None]
    """Is given the result, in this process and in the order of the tasks."""
    outputs: Sequence[Path] = ()
    """The files that are written before there is a result, and that resuming would not write again."""
    streamed: Callable[[], Result] | None = None
    """Both `job` and `take`, for work that is done in this process and can be taken as it comes."""
