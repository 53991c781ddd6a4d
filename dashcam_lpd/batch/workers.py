"""A worker's side of a run. It loads no heavy library before it has stopped listening to Ctrl-C."""

import multiprocessing
import os
import signal
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

_share = SimpleNamespace(progress=None, decoder_threads=0)


def decoder_threads() -> int:
    """This process's share of the cores, or 0 for all."""
    return _share.decoder_threads


def count_progress() -> Any:
    """Starts a count, for all of this machine's workers: of frames done, and of files done, parts included."""
    _share.progress = multiprocessing.RawArray("d", 2)
    return _share.progress


def report_progress(share_of_clip: float, frames: int = 1) -> None:
    if _share.progress is not None:
        _share.progress[0] += frames  # unlocked: a lost update only nudges the bar
        _share.progress[1] += share_of_clip


def serve(parent: Connection, progress: Any, threads: int) -> None:
    """Do the jobs that the parent sends, and answer each with its result or its error."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    _share.progress, _share.decoder_threads = progress, threads
    import cv2

    cv2.setNumThreads(0)
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            job = parent.recv()
            try:
                answer = job()
            except Exception as error:
                error.add_note(traceback.format_exc())  # which would not travel with it
                answer = error
            parent.send(answer)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
