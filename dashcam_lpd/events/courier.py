"""Taking events from the outbox to one receiver."""

import threading
import time
from collections.abc import Callable

from .outbox import Outbox
from .receivers import Receiver, Undelivered

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.01, 4.0
_TROUBLE_S = 1.0  # of failures in a row; fewer are not worth a warning
_LAST_WAIT_S, _HURRIED_WAIT_S = _LONGEST_RETRY_S + 1, 1.0


class Courier:
    """One event at a time, on a thread of its own. It leaves the outbox only once the receiver has taken it."""

    def __init__(self, receiver: Receiver, outbox: Outbox, say: Callable[[str], None]) -> None:
        self._receiver, self._outbox, self._say = receiver, outbox, say
        self._has_news, self._stop = threading.Event(), threading.Event()
        self._delivered_at = 0.0
        self._problem = ""
        self.error: Exception | None = None
        if self.waiting:
            say(f"{outbox.path}: events from an earlier run wait for {receiver.name}: {self.waiting:,}")
        # A daemon, because a call to the network cannot be interrupted.
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return self._outbox.waiting[self._receiver.kind]

    @property
    def health(self) -> str:
        return f"{self._receiver.kind}: {self.waiting:,} waiting" + (f", as {self._problem}" if self._problem else "")

    def wake(self) -> None:
        self._has_news.set()

    def finish(self, since: float, *, is_hurried: bool) -> None:
        """Wait for as long as events are getting through; or, if the user wants to stop, only for a moment."""
        while self.waiting and not self.error:
            deadline = since + _HURRIED_WAIT_S if is_hurried else max(since, self._delivered_at) + _LAST_WAIT_S
            if time.monotonic() > deadline:
                return
            time.sleep(0.01)

    def close(self) -> None:
        self._stop.set()
        self.wake()
        self._thread.join(0.5)
        if self.waiting:
            kept = f"{self.waiting:,} kept in {self._outbox.path} for the next run"
            self._say(f"warning: {self._receiver.name} has not taken every event; {kept}")

    def _run(self) -> None:
        try:
            while not self._stop.is_set():
                self._has_news.clear()
                if parcel := self._outbox.first(self._receiver.kind):
                    if self._deliver(parcel.body):
                        self._outbox.remove(self._receiver.kind, parcel)
                elif not self._stop.is_set():
                    self._has_news.wait()
        except Exception as error:  # raised again by the publisher
            self.error = error
        finally:
            self._receiver.close()

    def _deliver(self, body: bytes) -> bool:
        """False if the run has ended first."""
        retry_s, began = _FIRST_RETRY_S, time.monotonic()
        while True:
            try:
                self._receiver.send(body)
                break
            except Undelivered as cause:
                if time.monotonic() - began >= _TROUBLE_S and str(cause) != self._problem:
                    self._problem = str(cause)
                    self._say(f"warning: {self._receiver.name}: {cause}; events wait in {self._outbox.path}")
            if self._stop.wait(retry_s):
                return False
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
        if self._problem:
            self._say(f"{self._receiver.name} takes events again")
        self._problem, self._delivered_at = "", time.monotonic()
        return True
