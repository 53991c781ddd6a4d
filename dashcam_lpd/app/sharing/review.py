"""Editing one clip's covers. Every change is saved at once, and can be undone."""

import threading
from collections import deque
from collections.abc import Callable, Generator, MutableSequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial

from msgspec import Struct

from ...base.errors import UserError
from ...base.packing import pack, unpack
from ...commands.redaction.choices import RedactionChoices
from ...commands.redaction.cover import cover
from ...commands.redaction.following import follow_added
from ...commands.redaction.frosting import frost
from ...commands.redaction.plan import Plan
from ...commands.redaction.search import SearchJob
from ...commands.redaction.survey import SURVEY_SHARE
from ...core import Box, Frame, Image, Mark
from ...video.canvas import Canvas
from ...video.shuttle import Shuttle
from ..errands import Errand
from ..opened import OpenedCard
from ..shares import Shares, in_shares
from ..storage import Storage
from ..troubles import shown
from .coverings import Covering
from .drafts import Draft, DraftFiles, Wishes

_MOST_UNDONE = 200


class CoverBar(Struct, rename="camel"):
    id: int
    kind: str
    start: float
    end: float
    clearest: float
    is_clear: bool
    is_doubtful: bool


class ReviewState(Struct, rename="camel"):
    wishes: Wishes
    is_searched: bool
    """Whether all of the trimmed clip is."""
    covers: list[CoverBar]
    has_overlay: bool
    can_undo: bool
    can_redo: bool
    boxes: str
    """The path of the table, once there is one."""


class Review:
    def __init__(self, card: OpenedCard, number: int, storage: Storage) -> None:
        self._card, self._storage, self.path = card, storage, card.clip(number).path
        self.files = files = DraftFiles(self.path, card.fingerprint(number), storage.output)
        storage.require_written([files.boxes, files.clear, files.notes])
        self.draft = self.files.load(self._follow)
        self._past, self._undone, self._lock = deque[Draft](maxlen=_MOST_UNDONE), list[Draft](), threading.Lock()

    def state(self) -> ReviewState:
        draft, bars = self.draft, []
        for key, covering in draft.coverings.items():
            track = covering.track
            clearest = max(track, key=lambda index: (track[index].confidence, track[index].state == "fixed"))
            times = draft.times[min(track)], draft.times[max(track)], draft.times[clearest]
            bars.append(CoverBar(key, covering.kind, *times, key in draft.clear, key in draft.doubtful))
        boxes = shown(self.files.boxes) if draft.searched else ""
        return ReviewState(
            draft.wishes, not draft.unsearched, bars, bool(draft.burnt_in), bool(self._past), bool(self._undone), boxes
        )

    def paint(self, frame: Frame, picture: Image) -> list[tuple[int, Shares]]:
        """As the copy will be. Gives the bounds of each cover in the frame, those that are left clear too."""
        draft, canvas, bounds = self.draft, Canvas([picture]), []
        index = draft.index_at(frame.time_s)
        for key, covering in draft.coverings.items():
            if index is not None and index in covering.track:
                bounds.append((key, in_shares(covering.shapes[index].bounds(), frame.size)))
                if key not in draft.clear:
                    cover(canvas, covering.shapes[index], draft.wishes.style)
        for area in () if draft.wishes.keep_overlay else draft.burnt_in:
            frost(canvas, area.scaled(*frame.size), draft.wishes.style)
        return bounds

    def wish(self, wishes: Wishes) -> None:
        self._change(lambda draft: replace(draft, wishes=wishes))

    def set_clear(self, key: int, is_clear: bool) -> None:
        self._change(lambda draft: replace(draft, clear=draft.clear - {key} | ({key} if is_clear else set())), key)

    def delete(self, key: int) -> None:
        def without(draft: Draft) -> Draft:
            coverings = {own: covering for own, covering in draft.coverings.items() if own != key}
            return replace(draft, coverings=coverings, clear=draft.clear - {key}, doubtful=draft.doubtful - {key})

        self._change(without, key)

    def adjust(self, key: int, time_s: float, bounds: Box, everywhere: bool) -> None:
        def adjusted(draft: Draft) -> Draft:
            if (index := draft.index_at(time_s)) is None or index not in draft.coverings[key].track:
                raise UserError("that cover is not in this frame")
            covering = draft.coverings[key].adjusted(index, bounds, draft.times, everywhere)
            return replace(draft, coverings=draft.coverings | {key: covering})

        self._change(adjusted, key)

    def undo(self) -> None:
        self._step(self._past, self._undone)

    def redo(self) -> None:
        self._step(self._undone, self._past)

    def search(self, errand: Errand) -> None:
        with self._card.reading():
            for span in self.draft.unsearched:
                job = SearchJob(self.path, RedactionChoices(), span)
                plan = _plain(errand.do("Looking for plates and faces", job, SURVEY_SHARE))
                self._change(partial(Draft.with_search, plan=plan))
                with self._lock:
                    self._past.clear()  # a search is not an edit, and undoing it would only lose it

    def add(self, time_s: float, box: Box, errand: Errand) -> None:
        draft = self.draft
        if (index := draft.index_at(time_s)) is None or not draft.searched:
            raise UserError("this part of the clip has not been searched yet")
        plan = Plan({1: {index: Mark(box, 0.0, "added")}}, span=draft.searched)
        with self._card.reading():
            self._follow(plan, lambda: errand.check("Following it both ways"))
        tracks = _plain(plan).renumbered({index: index for index in draft.times}).tracks.values()
        self._change(
            lambda now: replace(now, coverings=now.coverings | dict(enumerate(map(Covering.of, tracks), now.free_id)))
        )

    def _follow(self, plan: Plan, on_frame: Callable[[], None] = lambda: None) -> None:
        shuttle = cache(partial(Shuttle, self.path, span=plan.span))

        def frames_from(index: int, step: int) -> Generator[Frame]:
            with closing(shuttle().frames_from(index, step)) as frames:
                for frame in frames:
                    on_frame()
                    yield frame

        follow_added(plan, frames_from, RedactionChoices())

    def _change(self, changed: Callable[[Draft], Draft], key: int | None = None) -> None:
        with self._lock:
            if key is not None and key not in self.draft.coverings:
                raise UserError("that cover has been deleted")
            draft = changed(self.draft)
            self._past.append(self.draft)
            self._undone.clear()
            self._save(draft)

    def _step(self, source: MutableSequence[Draft], sink: MutableSequence[Draft]) -> None:
        with self._lock:
            if source:
                sink.append(self.draft)
                self._save(source.pop())

    def _save(self, draft: Draft) -> None:
        self.draft = draft
        self._storage.write(self.files.contents(draft))


def _plain(plan: Plan) -> Plan:
    """With none of NumPy's numbers, which JSON does not take."""
    return unpack(pack(plan), Plan)
