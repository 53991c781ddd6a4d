"""A clip's edits at one moment, and the files that hold them."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ...base.errors import UserError
from ...base.packing import unpack
from ...commands.redaction.boxes import read_plans
from ...commands.redaction.overlay import Overlay
from ...commands.redaction.plan import Plan
from ...core import Box
from ...core.spans import WHOLE, Span
from ...footage.sources import Source
from ...results.schema import BoxRow
from ...video.shuttle import Shuttle
from ..shares import Seconds
from ..storage import edits_path
from .coverings import Covering, table_text

_ROUNDING_S = 1e-4  # of a time in a table


class Wishes(Struct, frozen=True):
    """How the copy is to be made."""

    start: Seconds = 0
    end: Seconds | None = None
    style: Literal["blur", "mosaic", "fill"] = "blur"
    quality: Literal["low", "normal", "high"] = "normal"
    mute: bool = False
    keep_overlay: bool = False

    def __post_init__(self) -> None:
        if self.end is not None and self.end <= self.start:
            raise ValueError("the end must come after the start")

    @property
    def span(self) -> Span:
        return Span(self.start, WHOLE.end_s if self.end is None else self.end)


@dataclass(frozen=True)
class Draft:
    wishes: Wishes = field(default_factory=Wishes)
    searched: Span | None = None
    times: dict[int, float] = field(default_factory=dict)
    """Of the frames that were searched, by index."""
    coverings: dict[int, Covering] = field(default_factory=dict)
    clear: frozenset[int] = frozenset()
    """The ids that are left uncovered."""
    doubtful: frozenset[int] = frozenset()
    """Those that the search left clear, as it took them for neither plates nor faces."""
    overlay: Overlay | None = None
    """None if it has not been looked for."""

    @property
    def burnt_in(self) -> tuple[Box, ...]:
        return self.overlay.areas if self.overlay else ()

    @property
    def unsearched(self) -> list[Span]:
        """What the trimmed clip still needs. What was searched stays in one piece."""
        wanted, done = self.wishes.span, self.searched
        spans = [Span(wanted.start_s, done.start_s), Span(done.end_s, wanted.end_s)] if done else [wanted]
        needed = (span for span in spans if span.start_s + _ROUNDING_S < span.end_s)
        # A time that was rounded up would let a frame fall between two searches.
        return [Span(max(span.start_s - _ROUNDING_S, 0), span.end_s) for span in needed]

    def index_at(self, time_s: float) -> int | None:
        """Of the frame that has this time, if it was searched."""
        indices = sorted(self.times)
        place = bisect_left(indices, time_s - _ROUNDING_S, key=self.times.__getitem__)
        return next((index for index in indices[place : place + 1] if self.times[index] < time_s + _ROUNDING_S), None)

    def with_search(self, plan: Plan) -> "Draft":
        new = dict(enumerate(map(Covering.of, [*plan.tracks.values(), *plan.doubts]), self.free_id))
        doubtful, done = frozenset(list(new)[len(plan.tracks) :]), self.searched or plan.span
        searched = Span(min(done.start_s, plan.span.start_s), max(done.end_s, plan.span.end_s))
        return Draft(
            self.wishes,
            searched,
            self.times | plan.times,
            self.coverings | new,
            self.clear | doubtful,
            self.doubtful | doubtful,
            (self.overlay or Overlay()) + (plan.overlay or Overlay()),
        )

    @property
    def free_id(self) -> int:
        return max(self.coverings, default=0) + 1


class _Notes(Struct):
    """What a table of boxes has no place for."""

    wishes: Wishes = Wishes()
    doubtful: frozenset[int] = frozenset()
    overlay: Overlay | None = None
    times: dict[int, float] = {}


class DraftFiles:
    def __init__(self, clip: Path, fingerprint: str, output: Path) -> None:
        self.clip, self.fingerprint, named = clip, fingerprint, partial(edits_path, output, clip, fingerprint)
        self.boxes = named("boxes.csv")
        """The table that `redact --tracks` reads."""
        self.clear = named("clear.csv")
        """One like it, of what is left clear, so that it can be covered again."""
        self.notes = named("review.json")

    def contents(self, draft: Draft) -> dict[Path, bytes]:
        files = {}
        if draft.searched:
            blank = BoxRow(str(self.clip), self.fingerprint, 0, None, span=draft.searched, has_faces=True)
            for path, is_clear in ((self.boxes, False), (self.clear, True)):
                own = [(key, one) for key, one in draft.coverings.items() if (key in draft.clear) == is_clear]
                lines = (covering.lines(blank, key, draft.times) for key, covering in own)
                files[path] = "".join([table_text([] if own else [blank]), *lines]).encode(errors="backslashreplace")
        return files | {
            self.notes: msgspec.json.encode(_Notes(draft.wishes, draft.doubtful, draft.overlay, draft.times))
        }

    def plan(self, table: Path) -> Plan:
        """As `redact --tracks` reads it."""
        source = Source(self.clip, Path(self.clip.name))
        if not (plan := read_plans(table, [source], 0).get(source)):
            raise UserError(f"{table} has no rows for {self.clip.name}")
        return unpack(plan, Plan)

    def load(self, complete: Callable[[Plan], None]) -> Draft:
        """`complete` follows any rows that were typed into a table since."""
        try:
            notes = msgspec.json.decode(self.notes.read_bytes(), type=_Notes) if self.notes.exists() else _Notes()
        except msgspec.DecodeError as error:
            raise UserError(f"{self.notes} is damaged ({error}); mend it or delete it") from None
        if not self.boxes.exists():
            return Draft(notes.wishes)
        covered = self.plan(self.boxes)
        left = self.plan(self.clear) if self.clear.exists() else Plan()
        plan = replace(covered, tracks=left.tracks | covered.tracks)
        complete(plan)
        times = notes.times or {i: at for i, at in enumerate(Shuttle(self.clip).times) if plan.span.holds(at)}
        tracks = plan.renumbered({index: index for index in times}).tracks
        coverings = {key: Covering.of(track) for key, track in tracks.items()}
        clear = frozenset(left.tracks.keys() - covered.tracks.keys())
        return Draft(notes.wishes, plan.span, times, coverings, clear, notes.doubtful, notes.overlay)
