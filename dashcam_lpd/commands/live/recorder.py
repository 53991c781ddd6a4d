"""Recording one camera, so that a power cut loses only the last second."""

import math
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple, Self

from ...base.threads import yield_to_others
from ...core import FrameResult
from ...core.places import Place
from ...files.guard import Guard
from ...files.paths import unused_path
from ...results.overlay import AnnotatedVideo
from ...video.writer import container_format, write_recording
from .archive import Archive
from .sources import LiveSource

_BACKLOG = 15  # frames


class Segments(NamedTuple):
    length_s: float
    archive: Archive


def claim_recording(guard: Guard, path: Path) -> Path:
    """`path`, or a free name beside it if a recording is there. A pipe is written to as it is."""
    container_format(path)
    guard.refuse_taken(path)
    free = unused_path(path) if path.is_file() and path.stat().st_size else path
    guard.claim_files(free)
    return free


class Recorder:
    """A file is made at its first frame, so that a source that never works leaves none."""

    def __init__(self, source: LiveSource, path: Path, segments: Segments | None) -> None:
        self._source, self._path, self._segments = source, path, segments
        self._queue: queue.Queue[FrameResult | None] = queue.Queue()
        self._encoder = threading.Thread(target=self._encode, daemon=True)
        self._error: Exception | None = None
        self._deadline = math.inf
        self.writing: Path | None = None
        self.unrecorded = 0
        """Frames left out of the video because the encoder was behind. The video keeps its true speed."""

    def __enter__(self) -> Self:
        self._encoder.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._deadline = time.monotonic() + 0.3  # stopping may take a second at most, so a backlog is let go
        self._queue.put(None)
        self._encoder.join()
        if self._error:
            raise self._error

    def write(self, result: FrameResult, _: Place) -> None:
        if self._error:
            raise self._error
        if self._queue.qsize() < _BACKLOG:
            self._queue.put(result)
        else:
            self.unrecorded += 1

    def _encode(self) -> None:
        yield_to_others()
        try:
            for _, part in groupby(self._results(), self._segment_of):
                first = next(part)
                start_s = first.frame.time_s if self._segments else 0
                with self._new_file(first) as self.writing, write_recording(self.writing, self._source.fps) as writer:
                    annotated = AnnotatedVideo(writer)
                    for result in chain([first], part):
                        frame = replace(result.frame, time_s=result.frame.time_s - start_s)
                        annotated.write(replace(result, frame=frame))
        except Exception as error:  # raised again on the loop's thread
            self._error = error

    def _results(self) -> Iterator[FrameResult]:
        return (result for result in iter(self._queue.get, None) if time.monotonic() < self._deadline)

    def _segment_of(self, result: FrameResult) -> float:
        return result.frame.time_s // self._segments.length_s if self._segments else 0

    def _new_file(self, first: FrameResult) -> AbstractContextManager[Path]:
        if not self._segments:
            return nullcontext(self._path)
        name = f"{self._path.stem}-{first.frame.captured_at:%Y%m%d-%H%M%S}{self._path.suffix}"
        return self._segments.archive.new_file(name, self._segments.length_s)
