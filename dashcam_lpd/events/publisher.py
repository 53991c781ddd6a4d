"""Where a command's events go."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..base.errands import Errands
from ..base.errors import UserError
from ..files.guard import Guard
from .courier import Courier
from .event import CROP_KINDS, Event
from .outbox import MAX_BYTES, Outbox
from .receivers import Receiver
from .register import Register
from .watch_list import WatchList


@dataclass(frozen=True)
class EventPlan:
    """What the user asked for."""

    file: Path | None
    watch: WatchList | None
    receivers: Sequence[Receiver]
    queue: Path
    embed_crops: bool
    still_s: float

    @property
    def has_outputs(self) -> bool:
        return bool(self.file or self.receivers)

    @property
    def pictures(self) -> tuple[str, ...]:
        return CROP_KINDS if self.embed_crops else ()

    def claim(self, guard: Guard) -> None:
        guard.claim_files(self.file, self.queue if self.receivers else None)

    def register(self, emit: Callable[[Event], object]) -> Register:
        return Register(emit, self.watch, self.still_s)


class Publisher:
    """Takes events from any thread, and returns at once. An event is in the outbox before it is in the file."""

    def __init__(
        self,
        plan: EventPlan,
        write: Callable[[str], object] | None,
        say: Callable[[str], None],
        keep_crops: Callable[[Event], Event] | None = None,
    ) -> None:
        self._plan, self._write, self._say, self._keep_crops = plan, write, say, keep_crops
        self._errands = Errands()
        self._outbox: Outbox | None = None
        self._couriers: list[Courier] = []
        self.count = 0
        self.is_hurried = False
        """Whether the user has asked to stop, so that a backlog is left for the next run."""

    @contextmanager
    def opened(self) -> Iterator[None]:
        with ExitStack() as stack, self._naming_the_queue():
            if watch := self._plan.watch:
                stack.enter_context(watch.kept_fresh())
            if receivers := self._plan.receivers:
                outbox = self._outbox = Outbox(self._plan.queue, [receiver.kind for receiver in receivers])
                stack.callback(outbox.close)
                self._couriers = [stack.enter_context(closing(Courier(each, outbox, self._say))) for each in receivers]
            with self._errands:
                yield
            ended_at = time.monotonic()
            for courier in self._couriers:
                courier.finish(ended_at, is_hurried=self.is_hurried)
            self.check()

    def emit(self, event: Event) -> None:
        self._errands.add(lambda: self._publish(event))

    def check(self) -> None:
        """Raise what has gone wrong on another thread, such as a full disk."""
        self._errands.check()
        if error := next((courier.error for courier in self._couriers if courier.error), None):
            raise error

    @property
    def health(self) -> list[str]:
        lost = [f"{self._outbox.lost:,} lost to a full queue"] if self._outbox and self._outbox.lost else []
        return [courier.health for courier in self._couriers] + lost

    def _publish(self, event: Event) -> None:
        event = self._keep_crops(event) if self._keep_crops else event
        line = json.dumps(event.fields(with_pictures=self._plan.embed_crops))
        if outbox := self._outbox:
            had_lost = outbox.lost
            outbox.put(line.encode(), sync=not self._errands.has_more)
            if outbox.lost and not had_lost:
                self._say(
                    f"warning: {outbox.path} is at its limit of {MAX_BYTES >> 20} MiB; the oldest events are lost"
                )
        for courier in self._couriers:
            courier.wake()
        if self._write:
            self._write(f"{line}\n")
        self.count += 1
        if event.kind == "match":
            place = event.vehicle.first
            self._say(f"match: {event.describe()} in {place.camera or place.source}")

    @contextmanager
    def _naming_the_queue(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise UserError(f"cannot keep events in {self._plan.queue}: {error}") from None
