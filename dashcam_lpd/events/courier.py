"""Taking events from the outbox to one receiver."""

import json
import threading
import time
from collections.abc import Callable

from .outbox import Outbox, Parcel
from .receivers import Receiver, Refused, Undelivered

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.01, 4.0
_TROUBLE_S = 1.0  # of failures in a row; fewer are not worth a warning
_LAST_WAIT_S, _HURRIED_WAIT_S = _LONGEST_RETRY_S + 1, 1.0
_PLAIN_REFUSAL_S, _VAGUE_REFUSAL_S = 1.0, 30.0  # before the event itself is suspected
_FAMILIAR = 0.1  # of that time, for an answer that has proved to be about an event before
_OFFER_EVERY_S = 3600


class Courier:
    """One event at a time, on a thread of its own. It leaves the outbox only once the receiver has taken it."""

    def __init__(self, receiver: Receiver, outbox: Outbox, say: Callable[[str], None]) -> None:
        self._receiver, self._outbox, self._say = receiver, outbox, say
        self._has_news, self._stop = threading.Event(), threading.Event()
        self._delivered_at = self._offered_at = 0.0
        self._offered: int | None = 0
        """How far the round of the events that were set aside has come. None between rounds."""
        self._problem, self._refusals = "", set[str]()
        self.error: Exception | None = None
        if left := self.waiting + self.refused:
            say(f"{outbox.path}: events from an earlier run wait for {receiver.name}: {left:,}")
        # A daemon, because a call to the network cannot be interrupted.
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return self._outbox.count(self._receiver.kind)

    @property
    def refused(self) -> int:
        return self._outbox.count(self._receiver.kind, aside=True)

    @property
    def health(self) -> str:
        problem = f", as {self._problem}" if self._problem else ""
        refused = f", {self.refused:,} set aside" if self.refused else ""
        return f"{self._receiver.kind}: {self.waiting:,} waiting{problem}{refused}"

    def wake(self) -> None:
        self._has_news.set()

    def finish(self, since: float, *, is_hurried: bool) -> None:
        """Wait for as long as events are getting through; or, if the user wants to stop, only for a moment."""
        while (self.waiting or self._offered is not None) and not self.error:
            deadline = since + _HURRIED_WAIT_S if is_hurried else max(since, self._delivered_at) + _LAST_WAIT_S
            if time.monotonic() > deadline:
                return
            time.sleep(0.01)

    def close(self) -> None:
        self._stop.set()
        self.wake()
        self._thread.join(0.5)
        if left := self.waiting + self.refused:
            kept = f"{left:,} kept in {self._outbox.path} for the next run"
            self._say(f"warning: {self._receiver.name} has not taken every event; {kept}")

    def _run(self) -> None:
        try:
            while not self._stop.is_set():
                self._has_news.clear()
                if parcel := self._outbox.first(self._receiver.kind):
                    self._deliver(parcel)
                elif self._offered is not None:
                    self._offer_next(self._offered)
                elif (wait_s := self._offered_at + _OFFER_EVERY_S - time.monotonic()) <= 0:
                    self._offered = 0
                elif not self._stop.is_set():
                    self._has_news.wait(wait_s)
        except Exception as error:  # raised again by the publisher
            self.error = error
        finally:
            self._receiver.close()

    def _send(self, parcel: Parcel) -> Undelivered | None:
        try:
            self._receiver.send(parcel.body)
        except Undelivered as cause:
            return cause
        self._outbox.remove(parcel)
        self._delivered_at = time.monotonic()
        return None

    def _deliver(self, parcel: Parcel) -> None:
        """Until it is taken, it is set aside, or the run ends.

        Only a later event that is taken shows that a refusal is about this one. Each is tried just after this one has
        failed, so that a receiver which refuses them all, and is then mended, still gets them in order.
        """
        retry_s, tried, is_overtaken, answer = _FIRST_RETRY_S, parcel.number, False, ""
        began = answered_since = time.monotonic()
        while cause := self._send(parcel):
            now = time.monotonic()
            if self._stop.is_set():
                return
            if is_overtaken and str(cause) == answer:
                self._set_aside(parcel, tried, answer)
                return
            if str(cause) != answer:
                answer, answered_since, is_overtaken = str(cause), now, False
            if now - began >= _TROUBLE_S and answer != self._problem:
                self._problem = answer
                self._say(f"warning: {self._receiver.name}: {cause}; events wait in {self._outbox.path}")
            self._has_news.clear()
            is_suspect = isinstance(cause, Refused) and now - answered_since >= self._patience_s(cause)
            if is_suspect and (later := self._outbox.first(self._receiver.kind, after=tried)):
                failure = self._send(later)
                if not failure or isinstance(failure, Refused):
                    tried, is_overtaken = later.number, not failure
                    continue
            (self._has_news if is_suspect else self._stop).wait(retry_s)
            if self._stop.is_set():
                return
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
        if self._problem:
            self._say(f"{self._receiver.name} takes events again")
        self._problem = ""

    def _patience_s(self, cause: Refused) -> float:
        patience_s = _PLAIN_REFUSAL_S if cause.is_plain else _VAGUE_REFUSAL_S
        return patience_s * (_FAMILIAR if str(cause) in self._refusals else 1)

    def _set_aside(self, first: Parcel, before: int, answer: str) -> None:
        more = self._outbox.set_aside(self._receiver.kind, before) - 1
        self._problem = ""
        self._refusals.add(answer)
        which = f"the event {json.loads(first.body)['id']}" + (f" and {more:,} more" if more > 0 else "")
        kept = f"set aside in {self._outbox.path}, to be offered again each hour"
        self._say(f"warning: {self._receiver.name} takes other events, but not {which}, as {answer}; {kept}")

    def _offer_next(self, after: int) -> None:
        parcel = self._outbox.first(self._receiver.kind, after, aside=True)
        goes_on = parcel and isinstance(self._send(parcel), Refused | None)
        self._offered, self._offered_at = parcel.number if parcel and goes_on else None, time.monotonic()
