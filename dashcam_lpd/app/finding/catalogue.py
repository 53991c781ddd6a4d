"""Every sighting on the card so far, with the user's corrections and the plates that they drew."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...base.errors import UserError
from ...card.analysis import ClipAnalysis
from ...card.finished import TimedPlate
from ...card.records import ClipRecord
from ...commands.report.entries import Entry
from ...core import Guess
from ...core.spans import WHOLE, Span
from ...footage.clips import Clip
from ...footage.gps.locator import Locator
from ...loop.recipe import Recipe
from ...reading.text import bare, is_latin
from ..opened import OpenedCard
from ..shares import Shares, in_shares
from ..storage import Storage, edits_path
from ..troubles import EXPECTED, explained, shown
from .hauls import PICTURES, Exhibits, Haul, HaulStore
from .pins import Pin, PinnedPlate


class Depth(IntEnum):
    """How closely a clip has been looked at."""

    NONE = 0
    TASTE = 1
    """A skim of its first seconds, so that the list is soon begun."""
    SKIM = 2
    FULL = 3


_SPANS = {Depth.TASTE: Span(0, 8, is_skim=True), Depth.SKIM: Span(is_skim=True), Depth.FULL: WHOLE}


class ClipListing(Struct):
    """What the page is told of a clip's vehicles."""

    clip: int
    depth: Depth = Depth.NONE
    entries: list[Entry] = []
    drawn: list[str] = []
    """The keys of those that are there only by the user's box."""
    route: list[list[tuple[float, float]]] = []
    trouble: str = ""
    revision: int = 0


@dataclass
class _Shelf:
    listing: ClipListing
    depth: Depth = Depth.NONE
    haul: Haul | None = None
    failure: str = ""
    lock: threading.RLock = field(default_factory=threading.RLock)


class Catalogue:
    def __init__(self, card: OpenedCard, storage: Storage, recipe: Recipe) -> None:
        self.card, self.recipe, self._storage = card, recipe, storage
        self.store, self._locator = HaulStore(storage.cache, recipe.fingerprint), Locator(card.clips)
        self._shelves = [_Shelf(ClipListing(number)) for number in range(len(card.clips))]
        self._ids: dict[str, int] = defaultdict(lambda: len(self._ids) + 1)
        """By key, of all that were ever listed."""
        self._revision, self._lock = 0, threading.Lock()

    @property
    def listings(self) -> list[ClipListing]:
        return [shelf.listing for shelf in self._shelves]

    def changes(self, since: int) -> tuple[int, list[ClipListing]]:
        with self._lock:
            return self._revision, [listing for listing in self.listings if listing.revision > since]

    def located(self, number: int) -> Clip:
        return self._locator.located(self.card.clip(number))

    def job(self, number: int, depth: Depth) -> ClipAnalysis:
        return ClipAnalysis(self.card.clips[number].path, self.recipe, portraits=PICTURES, span=_SPANS[depth])

    def keep(self, number: int, job: ClipAnalysis, record: ClipRecord) -> Haul:
        return self.store.save(job, self.located(number), self.card.fingerprint(number), record)

    def take(self, number: int, depth: Depth, haul: Haul | None = None, failure: str = "") -> None:
        """A clip that has failed keeps what an earlier look gave."""
        with (shelf := self._shelves[number]).lock:
            if depth > shelf.depth:
                shelf.depth, shelf.haul, shelf.failure = depth, haul or shelf.haul, failure
                if haul:
                    self.card.fingerprints[number] = haul.fingerprint
                self._list(number)

    def pin(self, number: int, pin: Pin) -> Entry:
        """Gives the sighting that it is on. If it is on none, its box is followed."""
        if not is_latin(pin.text or ""):
            raise UserError("a plate's text can have only the letters A to Z, and digits")
        self.card.clip(number)
        with self._shelves[number].lock:
            listed = self.find(number, pin)
            # It is followed first, so that a box which cannot be is not kept.
            key = listed.key if listed else self._followed(number, pin).entries[0].key
            if pin.text is not None or not listed:
                self._write_pins(number, [*self._pins(number), pin])
            return next(entry for entry in self._shelves[number].listing.entries if entry.key == key)

    def unpin(self, number: int, pin: Pin) -> None:
        """Forget all that the user did to the sighting that it is on."""
        self.card.clip(number)
        with self._shelves[number].lock:
            entry = self.find(number, pin)
            self._write_pins(number, [own for own in self._pins(number) if self.find(number, own) != entry])

    def find(self, number: int, pin: Pin) -> Entry | None:
        entries = self._shelves[number].listing.entries
        key = self._key_at(pin, list(dict.fromkeys(_split(entry.key)[1] for entry in entries)))
        return next((entry for entry in entries if entry.key == key), None)

    def rows(self, entry: Entry) -> list[TimedPlate]:
        track_id, exhibits = self._exhibits(entry.key)
        return [row for row in exhibits.rows if row.plate.track_id == track_id]

    def tracks(self, number: int) -> dict[str, list[tuple[float, Shares]]]:
        """By key, each sighting's boxes."""
        self.card.clip(number)
        tracks = defaultdict(list)
        for name in {_split(entry.key)[1] for entry in self._shelves[number].listing.entries}:
            exhibits = self.store.exhibits(name)
            for _, time_s, plate in exhibits.rows:
                box = in_shares(plate.box, exhibits.sizes[plate.track_id])
                tracks[f"{plate.track_id}-{name}"].append((round(time_s, 4), box))
        return tracks

    def picture(self, key: str, kind: str) -> bytes:
        if key not in self._ids or kind not in PICTURES:
            raise UserError("there is no such picture")
        track_id, exhibits = self._exhibits(key)
        return exhibits.pictures[track_id][kind]

    def _exhibits(self, key: str) -> tuple[int, Exhibits]:
        track_id, name = _split(key)
        return track_id, self.store.exhibits(name)

    def _key_at(self, pin: Pin, names: list[str]) -> str | None:
        tracks = ((pin.track_in(self.store.exhibits(name)), name) for name in names)
        return next((f"{track_id}-{name}" for track_id, name in tracks if track_id), None)

    def _list(self, number: int) -> None:
        shelf, texts = self._shelves[number], {}
        hauls, trouble = [shelf.haul] if shelf.haul else [], shelf.failure
        try:
            for pin in self._pins(number) if number in self.card.fingerprints else ():
                if not (key := self._key_at(pin, [haul.name for haul in hauls])):
                    hauls.append(self._followed(number, pin))
                    key = hauls[-1].entries[0].key
                if pin.text is not None:
                    texts[key] = bare(pin.text)
        except EXPECTED as error:
            trouble = f"Your changes to it are not shown: {explained(error)}"
        drawn = [entry.key for haul in hauls if haul is not shelf.haul for entry in haul.entries]
        route = shelf.haul.route if shelf.haul else []
        notes = shelf.haul.notes if shelf.haul and shelf.depth == Depth.FULL else []  # a skim's would not last
        with self._lock:
            entries = [self._entry(entry, texts.get(entry.key)) for haul in hauls for entry in haul.entries]
            self._revision += 1
            trouble = trouble or shown("; ".join(notes))
            shelf.listing = ClipListing(number, shelf.depth, entries, drawn, route, trouble, self._revision)

    def _entry(self, entry: Entry, text: str | None) -> Entry:
        entry = replace(entry, id=self._ids[entry.key])
        if text is None:
            return entry
        return replace(entry, text=text, candidates=(Guess(text, 1.0),) if text else (), is_corrected=True)

    def _followed(self, number: int, pin: Pin) -> Haul:
        job = PinnedPlate(self.card.clips[number].path, self.recipe, portraits=PICTURES, time_s=pin.time, box=pin.box)
        return self.store.load(job) or self.keep(number, job, job())

    def _pins_path(self, number: int) -> Path:
        return edits_path(
            self._storage.output, self.card.clip(number).path, self.card.fingerprint(number), "plates.json"
        )

    def _pins(self, number: int) -> list[Pin]:
        path = self._pins_path(number)
        try:
            return msgspec.json.decode(self._storage.read(path) or b"[]", type=list[Pin])
        except msgspec.DecodeError as error:
            raise UserError(f"{path} is damaged ({error}); mend it or delete it") from None

    def _write_pins(self, number: int, pins: list[Pin]) -> None:
        self._storage.write({self._pins_path(number): msgspec.json.encode(pins)})
        self._list(number)


def _split(key: str) -> tuple[int, str]:
    """A key is a track's id in its haul, and the haul's name."""
    track_id, _, name = key.partition("-")
    return int(track_id), name
