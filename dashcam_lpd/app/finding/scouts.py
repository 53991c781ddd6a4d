"""Working through a card in the background: a skim of every clip, then every frame, and the chosen period first."""

import errno
import sys
import threading
import time
from collections import Counter
from collections.abc import Collection
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass

import psutil
from msgspec import Struct

from ...base.threads import usable_cores
from ...card.analysis import ClipAnalysis
from ...card.records import ClipRecord
from ...files.paths import is_there
from ..errands import Labourer
from ..troubles import EXPECTED, explained
from .catalogue import Catalogue, Depth

_MOST_TASTES = 8
_CORES_A_CLIP = 3  # the loop has as many threads
_LOOK_AGAIN_S = 1
_LOW_PRIORITY = psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 10


@dataclass(frozen=True)
class _Humbly:
    """So that the player, and all else that the user waits for, goes first."""

    job: ClipAnalysis

    def __call__(self) -> ClipRecord:
        with suppress(psutil.AccessDenied):  # it is lower already
            psutil.Process().nice(_LOW_PRIORITY)
        return self.job()


class Headway(Struct, rename="camel"):
    """Of the pass that is under way, over the chosen clips if they need one."""

    depth: Depth
    is_chosen: bool
    done: float
    clips: int
    seconds_left: float | None
    is_paused: bool
    trouble: str


@dataclass
class _Outing:
    depth: Depth
    labourer: Labourer


class Scouts:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._card = catalogue, catalogue.card
        starts = [recording.start or 0 for recording in self._card.recordings]
        self._order = sorted(range(len(starts)), key=lambda number: -starts[number])  # an incident is seldom long ago
        self._chosen, self._watched, self._wanted = set[int](), set[int](), Counter[int]()
        self._outings: dict[int, _Outing] = {}
        self._spent_s, self._done = dict.fromkeys(Depth, 0.0), Counter[Depth]()
        self._restored = set[int]()
        self._is_paused = self._is_closed = False
        self.trouble = ""
        """What stopped the work, which the user can mend."""
        self._change = threading.Condition()
        self._slots = max(usable_cores() // _CORES_A_CLIP, min(usable_cores(), 2))
        self._threads = [threading.Thread(target=work) for work in (*[self._scout] * self._slots, self._restore_all)]
        for thread in self._threads:
            thread.start()

    def attend(self, chosen: Collection[int], watched: Collection[int], is_paused: bool) -> None:
        """Clips that are `watched` are tracked at once. The `chosen` are skimmed and tracked before the rest."""
        with self._change:
            self._chosen, self._watched = set(chosen).intersection(self._order), set(watched)
            self._is_paused, self.trouble = is_paused, ""
            self._make_way()

    def want(self, numbers: Collection[int], change: int = 1) -> None:
        """These are tracked at once, even in a pause, until it is called again with a `change` of -1."""
        with self._change:
            self._wanted.update(dict.fromkeys(numbers, change))
            self._make_way()

    def close(self) -> None:
        with self._change:
            self._is_closed = True
            self._make_way()
        for thread in self._threads:
            thread.join()

    def headway(self) -> Headway | None:
        """None once all is done."""
        with self._change:
            depths = [listing.depth for listing in self._catalogue.listings]
            is_chosen = any(depths[number] < Depth.FULL for number in self._chosen)
            numbers = self._chosen if is_chosen else range(len(depths))
            if (least := min(depths[number] for number in numbers)) == Depth.FULL:
                return None
            depth = Depth.SKIM if least < Depth.SKIM else Depth.FULL
            going = {n: own.labourer.progress for n, own in self._outings.items() if own.depth == depth}
            done = sum(1 if depths[n] >= depth else going.get(n, (0, 0))[0] for n in numbers)
            measured = self._done[depth] + sum(share for share, _ in going.values())
            spent_s = self._spent_s[depth] + sum(seconds for _, seconds in going.values())
            at_once = min(self._slots, sum(depths[number] < depth for number in numbers))
            left_s = (len(numbers) - done) * spent_s / measured / at_once if measured > 0.1 else None
            return Headway(depth, is_chosen, done, len(numbers), left_s, self._is_paused, self.trouble)

    def _rank(self, number: int) -> int | None:
        """The lowest goes first. None if the clip is to be left alone for now."""
        if self._is_closed or self.trouble or (self._is_paused and not self._wanted[number]):
            return None
        return 0 if self._wanted[number] or number in self._watched else 1 if number in self._chosen else 2

    def _queue(self) -> list[tuple[int, Depth, int]]:
        """Each waiting clip's rank, next depth and number, in their order."""
        listings, queue = self._catalogue.listings, []
        is_bare = self._done[Depth.TASTE] < _MOST_TASTES and not any(listing.entries for listing in listings)
        for number in self._order:
            rank, depth = self._rank(number), listings[number].depth
            if rank is not None and depth < Depth.FULL and number not in self._outings:
                following = Depth(max(depth + 1, Depth.TASTE if is_bare else Depth.SKIM)) if rank else Depth.FULL
                queue.append((rank, following, number))
        return sorted(queue, key=lambda waiting: waiting[:2])

    def _make_way(self) -> None:
        """Stop the work that is not wanted, or that holds up a clip of a better rank. A full pass can take minutes."""
        waiting = [rank for rank, _, _ in self._queue()][self._slots - len(self._outings) :]
        for number, outing in sorted(self._outings.items(), key=lambda pair: pair[1].labourer.progress):
            rank = self._rank(number)
            if rank is None or outing.labourer.is_stopped or (waiting and waiting[0] < rank):
                outing.labourer.stop()
                del waiting[:1]
        self._change.notify_all()

    def _scout(self) -> None:
        labourer: Labourer | None = None
        while not self._is_closed:
            with self._change:
                if not (queue := self._queue()) or self._card.is_unplugged:
                    if labourer:
                        labourer.stop()  # which gives its memory back
                    if not self._is_closed:
                        self._change.wait(_LOOK_AGAIN_S if queue else None)
                    continue
                _, depth, number = queue[0]
                try:
                    labourer = labourer if labourer and not labourer.is_stopped else Labourer()
                except OSError as error:  # its count of progress is kept in a temporary file
                    self.trouble = explained(error)
                    continue
                self._outings[number] = _Outing(depth, labourer)
            try:
                self._look(number, depth, labourer)
            finally:
                with self._change:
                    del self._outings[number]
                    self._change.notify_all()
        if labourer:
            labourer.stop()

    def _look(self, number: int, depth: Depth, labourer: Labourer) -> None:
        if self._restore(number):
            return
        job, began = self._catalogue.job(number, depth), time.monotonic()
        try:
            self._catalogue.take(number, depth, self._catalogue.keep(number, job, labourer.do(_Humbly(job))))
        except CancelledError:
            return
        except Exception as error:  # even a fault of ours must not stop the other clips
            self._fail(number, error)
        with self._change:
            self._done[depth] += 1
            self._spent_s[depth] += time.monotonic() - began

    def _fail(self, number: int, error: Exception) -> None:
        if self._card.is_unplugged:
            return
        path = self._card.clips[number].path
        if isinstance(error, OSError) and error.errno != errno.EIO and error.filename != str(path):  # as on a full disk
            self.trouble = explained(error)
        else:
            words = explained(error) if isinstance(error, EXPECTED) else f"a fault in the program ({error!a})"
            self._catalogue.take(number, Depth.FULL, failure=words.removeprefix(f"{path}: "))

    def _restore(self, number: int) -> bool:
        """Whether an earlier run had results for the clip, which are now listed."""
        if number in self._restored:
            return False
        catalogue = self._catalogue
        found = ((depth, catalogue.store.load(catalogue.job(number, depth))) for depth in (Depth.FULL, Depth.SKIM))
        depth, haul = next((pair for pair in found if pair[1]), (Depth.NONE, None))
        catalogue.take(number, depth, haul)
        if is_there(self._card.clips[number].path):  # or its results could not have been looked up
            self._restored.add(number)
        return bool(haul)

    def _restore_all(self) -> None:
        for number in self._order:
            if not self._is_closed:
                self._restore(number)
