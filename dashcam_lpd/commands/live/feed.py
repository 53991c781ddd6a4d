"""Reading a source on a thread, so that the newest frame always wins."""

import atexit
import threading
import time
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from ...base.errors import UserError
from ...core import Frame
from .sources import KEY_FRAME_WAIT_S, OPEN_TIMEOUT_S, LiveSource, PacedFile

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 4.0
_LAST_READ_S = OPEN_TIMEOUT_S + 1  # opening is the longest that a stream blocks for
_WARN_AFTER_S = OPEN_TIMEOUT_S + 2  # so that a stream's own, more telling, errors come first
_FIRST_PICTURE_S = 2 * OPEN_TIMEOUT_S + KEY_FRAME_WAIT_S


class Arrival(NamedTuple):
    frame: Frame
    decoded_at: float
    """On the monotonic clock, which all of a machine's processes share."""
    connection: int


class Feed:
    """Reconnects, with back-off, any source that has worked once. A file simply ends."""

    def __init__(self, source: LiveSource, say: Callable[[str], None]) -> None:
        self._taken_at, self._warned = time.monotonic(), False
        self._source, self._say = source, say
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._newest: Arrival | None = None
        self._error: Exception | None = None
        self.received = self.dropped = self.connections = 0
        self.ended = False
        self.held = False
        """While set, a file waits for each frame to be taken."""
        # A daemon, because a read from the network cannot be interrupted.
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def take(self, timeout_s: float) -> Arrival | None:
        """The newest frame not yet taken. Once there will be no more, `is_done` is true."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self.ended, timeout_s)
            arrival, self._newest = self._newest, None
            self._changed.notify_all()
        if self._error and not arrival:
            raise self._error
        if arrival:
            self._taken_at, self._warned = time.monotonic(), False
        elif not self.ended and not isinstance(self._source, PacedFile):
            self._check_wait(time.monotonic() - self._taken_at)
        return arrival

    def _check_wait(self, waited_s: float) -> None:
        """On the taker's thread, as the reader's may be held inside a library for any length of time."""
        if not self.received and waited_s > _FIRST_PICTURE_S:
            raise UserError(f"{self._source.name}: no picture came in {waited_s:.0f} s; check the camera")
        if waited_s > _WARN_AFTER_S and not self._warned:
            self._warned = True
            self._say(f"{self._source.name}: no picture for {waited_s:.0f} s; still trying")

    @property
    def is_done(self) -> bool:
        return self.ended and not self._newest and not self._error

    def close(self) -> None:
        self._stop.set()
        with self._changed:
            self._changed.notify_all()
        self._thread.join(0.2)
        if self._thread.is_alive():  # a thread that is still inside FFmpeg as Python shuts down can crash the process
            atexit.register(self._thread.join, _LAST_READ_S)

    def _read(self) -> None:
        retry_s, said = _FIRST_RETRY_S, ""
        try:
            while not self._stop.is_set():
                before, problem = self.received, ""
                try:
                    self._connect()
                except UserError as error:
                    if not self.received or isinstance(self._source, PacedFile):
                        raise
                    problem = str(error)
                if isinstance(self._source, PacedFile) or self._stop.is_set():
                    return
                if not self.received:
                    raise UserError(f"{self._source.name}: connected, but no picture came; check the camera")
                if self.received > before:
                    self._say(f"{self._source.name}: the picture stopped; reconnecting")
                    retry_s, said = _FIRST_RETRY_S, ""
                if problem and problem != said:
                    self._say(said := problem)
                self._stop.wait(retry_s)
                retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
        except Exception as error:  # raised again on the loop's thread
            self._error = error
        finally:
            with self._changed:
                self.ended = True
                self._changed.notify_all()

    def _connect(self) -> None:
        frames = self._source.frames()
        for number, make in enumerate(frames):
            now = time.monotonic()
            if not self.received:
                self._origin = now
            self.connections += number == 0
            if number == 0 and self.connections > 1:
                self._say(f"{self._source.name}: reconnected")
            frame = make(self.received, now - self._origin, datetime.now().astimezone())
            with self._changed:
                self._changed.wait_for(lambda: not (self.held and self._newest) or self._stop.is_set())
                self.received += 1
                self.dropped += self._newest is not None
                self._newest = Arrival(frame, time.monotonic() if self.held else now, self.connections)
                self._changed.notify_all()
            if self._stop.is_set():
                frames.close()
                return
