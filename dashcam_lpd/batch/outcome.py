"""Progress through a run of many files, and what to tell the user at its end."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..base.errors import UserError
from .workers import Workers


@dataclass
class Outcome:
    files: int = 0
    frames: int = 0
    plates: int = 0
    repeated: int = 0
    resumed: int = 0
    resumed_frames: int = 0
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.perf_counter)

    def add(self, path: Path, frames: int, notes: Sequence[str], error: str, resumed: bool = False) -> None:
        self.files += not error
        self.frames += frames
        self.resumed += resumed
        self.resumed_frames += frames * resumed
        self.notes += [f"{path}: {note}" for note in notes]
        # Workers know files by their absolute paths, and users by the ones they typed.
        self.errors += [error.replace(str(path.absolute()), str(path), 1)] if error else []

    def raise_if_all_failed(self) -> None:
        """With nothing to show, an older output is better left as it is."""
        if self.errors and not self.files:
            raise UserError("\n".join(self.errors))

    @property
    def fps(self) -> float:
        return (self.frames - self.resumed_frames) / (time.perf_counter() - self.started)


@contextmanager
def showing_progress(verb: str, total: int, outcome: Outcome, workers: Workers) -> Iterator[None]:
    """A bar over `total` files that follows the frames done in every process of this machine."""
    stop = threading.Event()

    def follow() -> None:
        if stop.wait(0.5):  # a short run needs no bar, and the first rows should not wait for its library to load
            return
        from ..base.progress import progress_bar

        with progress_bar() as bar:
            task = bar.add_task(verb, total=total, rate="")
            while not stop.wait(0.25):
                frames, clips = workers.progress
                fps = max(outcome.fps, frames / (time.perf_counter() - outcome.started))
                done = max(outcome.files + len(outcome.errors), clips + outcome.resumed)
                bar.update(task, completed=min(done, total), rate=f"{fps:.0f} fps")

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        stop.set()
        follower.join()
