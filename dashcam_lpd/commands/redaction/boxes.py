"""The table of covered boxes: writing it for review, and reading it back after the user's edits."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

from ...base.errors import UserError
from ...base.packing import PackedGroups, pack
from ...core import Box, Mark
from ...files.paths import real_path
from ...files.tables import TableRow, read_table
from ...footage.clips import as_clips
from ...footage.sources import Source
from ...results.schema import BOX, BOX_COLUMNS, BoxRow, Covered, read_mark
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


def box_rows(path: Path, stream: int, covered: Sequence[Covered]) -> list[BoxRow]:
    row = partial(BoxRow, str(path), fingerprint(path), stream)
    return [row(one) for one in covered] or [row(None)]


class _BoxTable:
    """The rows by the name in their `source`. They stay packed, as a card's would not fit in memory."""

    def __init__(self, path: Path) -> None:
        self._path, self._rows = path, PackedGroups(tuple[int, dict[str, str]])
        self.marks: dict[str, set[str]] = defaultdict(set)
        """The fingerprints that each name has."""
        self.written: set[str] = set()
        """The names with a row of ours, which has a state. A typed one does not."""
        name = ""
        for row in read_table(path, BOX_COLUMNS):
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
    """A packed plan for each source that has rows. Rows of other files are passed over."""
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
            plans[source] = pack(_plan(table.rows(*names), source, stream, len(table.marks) > len(names)))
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


def _plan(rows: Iterable[TableRow], source: Source, stream: int, has_other_clips: bool) -> Plan:
    plan, filled = Plan(), set[str]()
    for row in rows:
        filled.update(column for column, cell in row.cells.items() if cell)
        if row.whole("stream", stream) != stream:
            raise row.error(f"its boxes are for --stream {row.whole('stream')} of {source.path}, not {stream}")
        if any(row.text(column) for column in ("frame", *BOX.names)):
            _add_box(plan, row)
    if sum(max(track) - min(track) for track in plan.tracks.values()) > MAX_BOXES:
        raise UserError(f"{row.path}: its tracks span more than the limit of {MAX_BOXES:,} boxes")
    plan.is_vouched, plan.knows_stream = "fingerprint" in filled, "stream" in filled
    states = {mark.state for track in plan.tracks.values() for mark in track.values()}
    is_tracks = not plan.is_vouched and not states.isdisjoint(("detected", "tracked"))
    # The rows of a run's other clips may have been filtered out, but only a clip with a time is ever joined.
    plan.may_skip_start = is_tracks and (has_other_clips or "captured_at" in filled)
    plan.fill_gaps()
    return plan


def _add_box(plan: Plan, row: TableRow) -> None:
    if not row.text("track_id"):
        raise row.error("track_id is empty; give a new plate any number that is not in use")
    index, mark = row.whole("frame"), read_mark(row)
    track = plan.tracks.setdefault(row.whole("track_id"), {})
    if index in track:  # two boxes for one id in one frame: cover both
        left, top, right, bottom = zip(track[index].box.edges, mark.box.edges, strict=True)
        mark = Mark(Box(min(left), min(top), max(right) - min(left), max(bottom) - min(top)), *mark[1:3])
    track[index] = mark
