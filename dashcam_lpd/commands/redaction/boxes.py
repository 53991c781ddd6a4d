"""The table of covered boxes: writing it for review, and reading it back after the user's edits."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path, PureWindowsPath

from ...base.errors import UserError
from ...base.packing import PackedGroups, pack
from ...core import Mark
from ...core.spans import WHOLE, Span
from ...files.paths import real_path
from ...files.tables import TableRow, read_table
from ...footage.clips import as_clips
from ...footage.sources import Source
from ...footage.typed_times import length_s
from ...photos.images import IMAGE_SUFFIXES
from ...results.schema import BOX, BOX_COLUMNS, BoxRow, Covered, read_mark
from ...video.shuttle import Shuttle
from .plan import Plan

MAX_BOXES = 20_000_000
_TRACKS_ONLY = ["captured_at"]
"""Columns that `track` writes and `redact` does not."""


def fingerprint(path: Path) -> str:
    """Tells a file from another of the same name, and survives renaming. The letter keeps it text in a spreadsheet."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for eighth in range(8):
            file.seek(size * eighth // 8)
            digest.update(file.read(1 << 16))
    return f"v{digest.hexdigest()[:12]}"


def box_rows(
    path: Path, stream: int, covered: Sequence[Covered], span: Span = WHOLE, *, has_faces: bool
) -> list[BoxRow]:
    row = partial(BoxRow, str(path), fingerprint(path), stream, span=span, has_faces=has_faces)
    return [row(one) for one in covered] or [row(None)]


def plan_rows(path: Path, stream: int, plan: Plan) -> list[BoxRow]:
    """Of a plan that has the times of its frames."""
    places = sorted((index, track_id) for track_id, track in plan.tracks.items() for index in track)
    covered = [Covered(index, plan.times[index], key, plan.tracks[key][index]) for index, key in places]
    return box_rows(path, stream, covered, plan.span, has_faces=plan.has_faces)


class _BoxTable:
    """The rows by the name in their `source`. They stay packed, as a card's would not fit in memory."""

    def __init__(self, path: Path) -> None:
        self._path, self._rows = path, PackedGroups(tuple[int, dict[str, str]])
        self.marks: dict[str, set[str]] = defaultdict(set)
        """The fingerprints that each name has."""
        self.written: set[str] = set()
        """The names with a row of ours, which has a state. A typed one does not."""
        name = ""
        for row in read_table(path, [name for name in BOX_COLUMNS if name != "frame"]):
            if row.flag("skim", False):
                raise row.error("it is a skim's, with no boxes between key frames, so plates would stay readable")
            name = row.text("source") or name  # a row typed in under others may leave it blank
            self._rows.add(name, (row.line, row.cells))
            self.marks[name] |= {row.text("fingerprint").lower()} - {""}
            if row.text("state") or row.text("fingerprint"):
                self.written.add(name)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_mark: dict[str, list[str]] = defaultdict(list)
        for name, marks in self.marks.items():
            self._by_stem[PureWindowsPath(name).stem.lower()].append(name)  # it splits at either slash
            for mark in marks:
                self._by_mark[mark].append(name)

    def names_for(self, source: Source, mark: str, inputs: Collection[Path]) -> list[str]:
        marks, named = self.marks, self._by_stem[source.path.stem.lower()]
        exact = [name for name in named if mark in marks[name] or real_path(Path(name)) == real_path(source.path)]
        if exact:  # cards reuse names, so rows from another folder are another clip's
            named = [n for n in named if n in exact or (not marks[n] and len(PureWindowsPath(n).parts) == 1)]
        else:
            named = [name for name in named if real_path(Path(name)) not in inputs]
        named = named or self._by_mark[mark]  # it may have been renamed
        return named + ([""] if len(inputs) == 1 and "" in marks and named else [])

    def rows(self, *names: str) -> Iterator[TableRow]:
        return (TableRow(self._path, line, cells) for name in names for line, cells in self._rows[name])


def read_plans(path: Path, sources: Sequence[Source], stream: int) -> dict[Source, bytes]:
    """A packed plan for each source that has rows, with its gaps still open. Rows of other files are passed over."""
    if path.suffix == ".partial":
        raise UserError(f"{path}: a partial file, which does not cover the whole clip")
    table, plans, used = _BoxTable(path), {}, set()
    inputs = {real_path(source.path) for source in sources}
    for source in sources:
        if not source.path.is_file():
            raise UserError(f"{source.path}: no such file")
        mark = fingerprint(source.path)
        if names := table.names_for(source, mark, inputs):
            if any(table.marks[name] - {mark} for name in names):
                raise _foreign(path, source)
            plans[source] = pack(_plan(table.rows(*names), source, stream))
            used.update(names)
    if not used and not _is_run_over(path, table.marks, sources):
        raise _foreign(path, sources[0])
    if mistyped := table.marks.keys() - used - table.written:  # it must not quietly leave a plate clear
        raise next(table.rows(min(mistyped))).error(f"the source {min(mistyped)!r} is not among the inputs")
    return plans


def _foreign(path: Path, source: Source) -> UserError:
    return UserError(f"{path} belongs to another video: it has no boxes made from {source.path}")


def _is_run_over(path: Path, names: Collection[str], sources: Sequence[Source]) -> bool:
    """Whether a table with no rows for the sources can be `track`'s on them: it is empty, or is of the same card."""
    try:
        next(read_table(path, _TRACKS_ONLY), None)
    except UserError:
        return False
    folders = {real_path(Path(name)).parent for name in names}
    return not names or all(
        real_path(clip.path).parent in folders and clip.started_at_from == "name" for clip in as_clips(sources)
    )


def _plan(rows: Iterable[TableRow], source: Source, stream: int) -> Plan:
    plan, filled, spans, shuttle = Plan(), set[str](), set[Span](), cache(partial(Shuttle, source.path, stream))
    for row in rows:
        filled.update(column for column, cell in row.cells.items() if cell)
        if row.whole("stream", stream) != stream:
            raise row.error(f"its boxes are for --stream {row.whole('stream')} of {source.path}, not {stream}")
        if any(row.text(column) for column in ("frame", "time_s", *BOX.names)):
            _add_box(plan, row, _frame_of(row, source, shuttle))
        if any(row.text(column) for column in ("fingerprint", "from_s", "to_s")):
            spans.add(Span(row.number("from_s", 0), row.number("to_s", WHOLE.end_s)))
    if spans:  # of tables that were joined, only what all were searched over is sure
        plan.span = Span(max(span.start_s for span in spans), min(span.end_s for span in spans))
    if sum(max(track) - min(track) for track in plan.tracks.values()) > MAX_BOXES:
        raise UserError(f"{row.path}: its tracks span more than the limit of {MAX_BOXES:,} boxes")
    plan.is_vouched, plan.knows_stream = "fingerprint" in filled, "stream" in filled
    plan.has_faces = "has_faces" in filled
    seen = [i for track in plan.tracks.values() for i, mark in track.items() if mark.state in ("detected", "tracked")]
    plan.tracked = (min(seen), max(seen)) if seen and not plan.is_vouched else None
    return plan


def _frame_of(row: TableRow, source: Source, shuttle: Callable[[], Shuttle]) -> int:
    if row.text("frame"):
        return row.whole("frame")
    if source.path.suffix.lower() in IMAGE_SUFFIXES:
        raise row.error("it has no frame; that of a photo is 0")
    if (time_s := length_s(row.text("time_s"))) is None:
        raise row.error("it needs a frame, or a time_s such as 75.5 or 1:15.5")
    try:
        return shuttle().index_at(time_s)
    except UserError as error:
        raise row.error(str(error)) from None


def _add_box(plan: Plan, row: TableRow, index: int) -> None:
    if not row.text("track_id"):
        raise row.error("track_id is empty; give a new plate any number that is not in use")
    mark = read_mark(row)
    track = plan.tracks.setdefault(row.whole("track_id"), {})
    if index in track:  # two boxes for one id in one frame: cover both
        mark = Mark(mark.box.hull(track[index].box), *mark[1:3])
    track[index] = mark
    if mark.state in ("detected", "tracked") and (time_s := length_s(row.text("time_s"))) is not None:
        plan.times.setdefault(index, time_s)
