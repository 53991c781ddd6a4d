"""All that the app holds while it runs. The page can be closed and opened again without losing any of it."""

import threading
from collections.abc import Callable
from pathlib import Path

from ..base.errors import UserError
from ..loop.recipe import Recipe
from .errands import Errand
from .finding.catalogue import Catalogue
from .finding.scouts import Scouts
from .opened import OpenedCard
from .player import Player
from .sharing.review import Review
from .storage import Storage

_TIDY_S = 1


class CardWork:
    def __init__(self, serial: int, card: OpenedCard, storage: Storage) -> None:
        self.serial, self.card, self._storage = serial, card, storage
        self.catalogue = Catalogue(card, storage, Recipe(read=True))
        self.scouts = Scouts(self.catalogue)
        self.errands: list[Errand] = []
        self._reviews: dict[int, Review] = {}
        self._lock = threading.Lock()

    def review(self, number: int) -> Review:
        with self._lock:
            if number not in self._reviews:
                self._reviews[number] = Review(self.card, number, self._storage)
            return self._reviews[number]

    def start(self, kind: str, number: int, work: Callable[[Errand], Path | None]) -> int:
        """Gives the errand's number. A second press of a button starts no second search or copy."""
        self.card.clip(number)
        with self._lock:
            if kind != "follow" and any((own.kind, own.clip) == (kind, number) and own.doing for own in self.errands):
                raise UserError("that is already under way for this clip; wait for it, or cancel it")
            self.errands.append(Errand(kind, number, work))
            return len(self.errands) - 1

    def errand(self, number: int) -> Errand:
        if not 0 <= number < len(self.errands):
            raise UserError("there is no such task")
        return self.errands[number]

    def close(self) -> None:
        for errand in self.errands:
            errand.cancel()
        self.scouts.close()


class Desk:
    def __init__(self, output: Path | None) -> None:
        self.storage, self.player = Storage(output), Player()
        self.work: CardWork | None = None
        self._lock, self._is_closed = threading.Lock(), threading.Event()
        self.storage.expire()
        self._tidier = threading.Thread(target=self._tidy)
        self._tidier.start()

    def open(self, path: Path) -> None:
        card = OpenedCard(path)
        with self._lock:
            if self.work and any(errand.doing for errand in self.work.errands):
                raise UserError(f"something is still being made from {self.work.card.path}; wait for it, or cancel it")
            if self.work:
                self.work.close()
            self.player.rest(0)
            self.work = CardWork(self.work.serial + 1 if self.work else 1, card, self.storage)

    def close(self) -> None:
        self._is_closed.set()
        self._tidier.join()
        with self._lock:
            if self.work:
                self.work.close()
        self.player.rest(0)
        self.storage.flush()

    def _tidy(self) -> None:
        while not self._is_closed.wait(_TIDY_S):
            self.player.rest()
            self.storage.flush()
