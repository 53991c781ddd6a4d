"""Reading a source on a thread, so that the delay does not grow however slowly its frames are taken."""

import atexit
import threading
import time
from collections import deque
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
_LONGEST_WAIT_S, _MOST_WAITING = 0.2, 30
"""Frames come in bursts, from a network or after the system has paused a thread, so a few may wait."""


class Arrival(NamedTuple):
    frame: Frame
    decoded_at: float
    """On the monotonic clock, which all of a machine's processes share."""
    connection: int


class Feed:
    """Reconnects, with back-off, any source that has worked once, and if `is_patient` any other. A file simply ends."""

    def __init__(self, source: LiveSource, say: Callable[[str], None], *, is_patient: bool = False) -> None:
        self._taken_at, self._warned = time.monotonic(), False
        self._source, self._say, self._is_patient = source, say, is_patient
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._waiting: deque[Arrival] = deque()
        self._error: Exception | None = None
        self.received = self.dropped = self.connections = 0
        self.ended = False
        self.problem = ""
        """Why the last try to connect failed."""
        self.held = False
        """While set, a file waits for each frame to be taken."""
        # A daemon, because a read from the network cannot be interrupted.
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def take(self, timeout_s: float) -> Arrival | None:
        """The oldest frame that has not waited too long, or else the newest. After the last, `is_done` is true."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.ended, timeout_s)
            self._drop_stale()
            arrival = self._waiting.popleft() if self._waiting else None
            self._changed.notify_all()
        if self._error and not arrival:
            raise self._error
        if arrival:
            self._taken_at, self._warned = time.monotonic(), False
        elif not self.ended and not isinstance(self._source, PacedFile):
            self._check_wait(time.monotonic() - self._taken_at)
        return arrival

    def _drop_stale(self) -> None:
        waiting, too_old = self._waiting, time.monotonic() - _LONGEST_WAIT_S
        while len(waiting) > 1 and not self.held and (waiting[0].decoded_at < too_old or len(waiting) > _MOST_WAITING):
            waiting.popleft()
            self.dropped += 1

    def _check_wait(self, waited_s: float) -> None:
        """On the taker's thread, as the reader's may be held inside a library for any length of time."""
        if not self.received and waited_s > _FIRST_PICTURE_S:
            self.problem = f"{self._source.name}: no picture came in {waited_s:.0f} s; check the camera"
            if not self._is_patient:
                raise UserError(self.problem)
        if waited_s > _WARN_AFTER_S and not self._warned:
            self._warned = True
            self._say(f"{self._source.name}: no picture for {waited_s:.0f} s; still trying")

    @property
    def is_done(self) -> bool:
        return self.ended and not self._waiting and not self._error

    @property
    def reconnections(self) -> int:
        return max(0, self.connections - 1)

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
                    if not (self.received or self._stop.is_set()):
                        raise UserError(f"{self._source.name}: connected, but no picture came; check the camera")
                except UserError as error:
                    if not (self.received or self._is_patient) or isinstance(self._source, PacedFile):
                        raise
                    problem = str(error)
                if isinstance(self._source, PacedFile) or self._stop.is_set():
                    return
                if self.received > before:
                    self._say(f"{self._source.name}: the picture stopped; reconnecting")
                    retry_s, said = _FIRST_RETRY_S, ""
                if problem and problem != said:
                    self._say(said := problem)
                self.problem = problem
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
                self._changed.wait_for(lambda: not (self.held and self._waiting) or self._stop.is_set())
                self.received += 1
                self._waiting.append(Arrival(frame, time.monotonic() if self.held else now, self.connections))
                self._drop_stale()
                self._changed.notify_all()
            if self._stop.is_set():
                frames.close()
                return
