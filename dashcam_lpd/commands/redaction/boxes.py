"""The table of covered boxes: writing it for review, and reading it back after the user's edits."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path, PureWindowsPath

from ...base.errors import UserError
from ...core import Box
from ...files.paths import real_path
from ...files.tables import TableRow, read_table
from ...footage.clips import as_clips
from ...footage.sources import Source
from ...results.schema import BOX_COLUMNS, BoxRow, Covered, read_mark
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


def box_rows(plan: Plan, source: str, fingerprint: str, stream: int) -> list[BoxRow]:
    marks = sorted((index, track_id) for track_id, track in plan.tracks.items() for index in track)
    covered = [Covered(index, plan.times[index], track_id, plan.tracks[track_id][index]) for index, track_id in marks]
    return [BoxRow(source, fingerprint, stream, one) for one in covered] or [BoxRow(source, fingerprint, stream, None)]


def read_plans(path: Path, sources: Sequence[Source], stream: int) -> list[Plan | None]:
    """A plan for each source, or None for one with no rows. Rows of other files are passed over."""
    if path.suffix == ".partial":
        raise UserError(f"{path}: a partial file, which does not cover the whole clip")
    by_source: dict[str, list[TableRow]] = defaultdict(list)
    name = ""
    for row in read_table(path, BOX_COLUMNS):
        name = row.text("source") or name  # a row typed in under others may leave it blank
        by_source[name].append(row)
    marks = {name: {row.text("fingerprint").lower() for row in rows} - {""} for name, rows in by_source.items()}
    plans: list[Plan | None] = []
    used, inputs = set[str](), {real_path(source.path) for source in sources}
    for source in sources:
        if not source.path.is_file():
            raise UserError(f"{source.path}: no such file")
        mark = fingerprint(source.path)
        names = _names_for(source, mark, marks, inputs)
        rows = [row for name in names for row in by_source[name]]
        if any(marks[name] - {mark} for name in names):
            raise _foreign(path, source)
        if other := next((row for row in rows if row.text("stream") and row.whole("stream") != stream), None):
            raise other.error(f"its boxes are for --stream {other.whole('stream')} of {source.path}, not {stream}")
        plans.append(_plan(rows, has_other_clips=len(by_source) > len(names)) if rows else None)
        used |= set(names)
    if not used and not _is_run_over(path, by_source, sources):
        raise _foreign(path, sources[0])
    # A mistyped name must not quietly leave a plate clear. Rows that we wrote have a state; typed ones do not.
    for name in sorted(by_source.keys() - used):
        if not any(row.text("state") or row.text("fingerprint") for row in by_source[name]):
            raise by_source[name][0].error(f"the source {name!r} is not among the inputs")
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


def _names_for(source: Source, mark: str, marks: dict[str, set[str]], inputs: Collection[Path]) -> list[str]:
    def stem(name: str) -> str:
        return PureWindowsPath(name).stem.lower()  # it splits at either slash

    named = [name for name in marks if stem(name) == source.path.stem.lower()]
    exact = [name for name in named if mark in marks[name] or real_path(Path(name)) == real_path(source.path)]
    if exact:  # cards reuse names, so rows from another folder are another clip's
        named = [name for name in named if name in exact or (not marks[name] and len(PureWindowsPath(name).parts) == 1)]
    else:
        named = [name for name in named if real_path(Path(name)) not in inputs]
    renamed = [] if named else [name for name in marks if mark in marks[name]]
    return named + renamed + ([""] if len(inputs) == 1 and "" in marks and (named or renamed) else [])


def _plan(rows: Sequence[TableRow], has_other_clips: bool) -> Plan:
    is_vouched = any(row.text("fingerprint") for row in rows)
    plan = Plan(is_vouched=is_vouched, knows_stream=any(row.text("stream") for row in rows))
    is_tracks = not is_vouched and any(row.text("state").lower() in ("detected", "tracked") for row in rows)
    # The rows of a run's other clips may have been filtered out, but only a clip with a time is ever joined.
    plan.may_skip_start = is_tracks and (has_other_clips or any(row.text("captured_at") for row in rows))
    for row in rows:
        if not any(row.text(column) for column in ("frame", *"xywh")):
            continue
        if not row.text("track_id"):
            raise row.error("track_id is empty; give a new plate any number that is not in use")
        index, track_id = row.whole("frame"), row.whole("track_id")
        mark = read_mark(row)
        track = plan.tracks.setdefault(track_id, {})
        if index in track:  # two boxes for one id in one frame: cover both
            left, top, right, bottom = zip(track[index].box.edges, mark.box.edges, strict=True)
            mark = mark._replace(box=Box(min(left), min(top), max(right) - min(left), max(bottom) - min(top)))
        track[index] = mark
    if sum(max(track) - min(track) for track in plan.tracks.values()) > MAX_BOXES:
        raise UserError(f"{rows[0].path}: its tracks span more than the limit of {MAX_BOXES:,} boxes")
    plan.fill_gaps()
    return plan
