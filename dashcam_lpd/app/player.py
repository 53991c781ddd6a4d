"""Frames as JPEGs, so that the page can play any codec, and step through it exactly."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import cv2

from ..base.errors import UserError
from ..core import Frame, Image
from ..video.frames import make_frame
from ..video.reader import VideoFile
from ..video.seeking import Seeker
from .errands import labourers_held

_POSTER_WIDTH = 400
_NEAR_S = 0.5  # a frame that is further from the last is a seek
_SHOWING_S = 0.1  # for a frame to be sent and drawn
_IDLE_S = 5  # an open file keeps its card from being ejected


def as_jpeg(frame: Frame, picture: Image, width: int) -> bytes:
    """`picture` is the frame's, perhaps painted on. The result is no wider than `width`, and has square pixels."""
    scale = min(width / (frame.size[0] * frame.pixel_aspect), 1)
    size = round(frame.size[0] * frame.pixel_aspect * scale), max(round(frame.size[1] * scale), 1)
    if size != frame.size:
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR if scale > 0.4 else cv2.INTER_AREA)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 92 if scale == 1 else 80])[1].tobytes()


def poster(path: Path) -> bytes:
    with VideoFile(path, threads=1) as video:
        for _, picture, _ in video.decoder.numbered():
            frame = make_frame(picture, 0, 0, pixel_aspect=video.stream.sample_aspect_ratio)
            return as_jpeg(frame, frame.bgr(), _POSTER_WIDTH)
    raise UserError(f"{path}: no frame could be decoded; it is damaged")


class Player:
    def __init__(self) -> None:
        self._lock, self._used, self._time_s = threading.Lock(), 0.0, 0.0
        self._open: tuple[Path, Seeker] | None = None
        self._hold, self._seeks = ExitStack(), 0

    def frame(self, path: Path, time_s: float) -> tuple[Frame, float | None]:
        with self._lock, nullcontext() if self._is_near(path, time_s) else self._seeking():
            if not self._open or self._open[0] != path:
                self._close()
                self._open = path, Seeker(path)
            self._used, self._time_s = time.monotonic(), time_s
            try:
                return self._open[1].at(time_s)
            except BaseException:
                self._close()
                raise

    def stay(self) -> None:
        """For while a page shows the clip. Opening it again would take as long as a seek."""
        self._used = time.monotonic()

    def rest(self, after_s: float = _IDLE_S) -> None:
        with self._lock:
            if time.monotonic() - self._used >= after_s:
                self._close()

    @contextmanager
    def _seeking(self) -> Iterator[None]:
        """The workers wait until its frame is on the screen."""
        self._hold.close()
        self._hold.enter_context(labourers_held())
        self._seeks += 1
        try:
            yield
        finally:
            threading.Timer(_SHOWING_S, self._release, [self._seeks]).start()

    def _release(self, seek: int) -> None:
        with self._lock:
            if seek == self._seeks:
                self._hold.close()

    def _is_near(self, path: Path, time_s: float) -> bool:
        return self._open is not None and self._open[0] == path and abs(time_s - self._time_s) < _NEAR_S

    def _close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None
