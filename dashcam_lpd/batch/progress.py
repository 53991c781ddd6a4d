"""The bar of a run of many files."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .outcome import Outcome


@contextmanager
def showing_progress(verb: str, total: int, outcome: Outcome, counts: Sequence[float]) -> Iterator[None]:
    """A bar over `total` files that follows the `counts` of frames and files done in every process of this machine."""
    stop = threading.Event()

    def follow() -> None:
        if stop.wait(0.5):  # a short run needs no bar, and the first rows should not wait for its library to load
            return
        from ..base.progress import progress_bar

        with progress_bar() as bar:
            task = bar.add_task(verb, total=total, rate="")
            while not stop.wait(0.25):
                frames, clips = counts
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
