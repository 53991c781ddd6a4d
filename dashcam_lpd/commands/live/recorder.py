"""Recording live results, so that a power cut loses only the last second."""

import math
import os
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from ...base.threads import yield_to_others
from ...core import FrameResult
from ...core.places import Place
from ...files.guard import Guard
from ...files.paths import unused_path
from ...results.overlay import AnnotatedVideo
from ...results.schema import TrackRow
from ...video.writer import container_format, write_recording
from .log import LiveLog
from .sources import LiveSource

_BACKLOG = 15  # frames
_SYNC_EVERY_S = 0.5


def claim_recording(guard: Guard, path: Path) -> Path:
    """`path`, or a free name beside it if a recording is there. A pipe is written to as it is."""
    container_format(path)
    guard.refuse_taken(path)
    free = unused_path(path) if path.is_file() and path.stat().st_size else path
    guard.claim_files(free)
    return free


class Recorder:
    """Files are made at the first frame, so that a source that never works leaves none."""

    def __init__(self, source: LiveSource, log: LiveLog | None, video: Path | None) -> None:
        self._source, self._log, self._video = source, log, video
        self.last_id = log.last_id if log else 0
        """The ids up to this one belong to earlier runs."""
        self._queue: queue.Queue[FrameResult | None] = queue.Queue()
        self._encoder = threading.Thread(target=self._encode, daemon=True)
        self._closed = threading.Event()
        self._error: Exception | None = None
        self._started = False
        self._deadline = math.inf
        self.unrecorded = 0
        """Frames left out of the video because the encoder was behind. The video keeps its true speed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._deadline = time.monotonic() + 0.3  # stopping may take a second at most, so a backlog is let go
        if self._log:
            self._log.close()
        if self._encoder.is_alive():
            self._queue.put(None)
            self._encoder.join()
        if self._error:
            raise self._error

    def write(self, result: FrameResult) -> None:
        if not self._started:
            self._start()
        if self._error:
            raise self._error
        frame = result.frame
        if self._log and result.plates:
            place = Place(
                self._source.name, frame.index, frame.time_s, captured_at=frame.captured_at, captured_at_from="computer"
            )
            self._log.write(TrackRow(place, plate) for plate in result.plates)
        if self._video and self._queue.qsize() < _BACKLOG:
            self._queue.put(result)
        elif self._video:
            self.unrecorded += 1

    def _start(self) -> None:
        self._started = True
        if self._log:
            self._log.start()
        if self._video:
            self._encoder.start()
        threading.Thread(target=self._sync, daemon=True).start()

    def _encode(self) -> None:
        assert self._video
        yield_to_others()
        try:
            with write_recording(self._video, self._source.fps) as writer:
                annotated = AnnotatedVideo(writer)
                for result in iter(self._queue.get, None):
                    if time.monotonic() < self._deadline:
                        annotated.write(result)
        except Exception as error:  # raised again on the loop's thread
            self._error = error

    def _sync(self) -> None:
        while not self._closed.wait(_SYNC_EVERY_S):
            for path in (self._log and self._log.path, self._video):
                if path and path.is_file():
                    with suppress(OSError), path.open("rb+") as file:
                        os.fsync(file.fileno())
