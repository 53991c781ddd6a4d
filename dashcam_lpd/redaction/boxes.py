"""The table of covered boxes: writing it for review, and reading it back after the user's edits."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from ..card.clips import Source
from ..core import Box
from ..errors import UserError
from ..sinks.exports import Row, box_cells
from ..tables import Row as TableRow
from ..tables import read_table
from .plan import Mark, Plan

COLUMNS = ("source", "frame", "time_s", "track_id", *"xywh", "confidence", "state", "fingerprint")
MAX_BOXES = 20_000_000


def fingerprint(path: Path) -> str:
    """Tells a file from another of the same name, and survives renaming. The letter keeps it text in a spreadsheet."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for eighth in range(8):
            file.seek(size * eighth // 8)
            digest.update(file.read(1 << 16))
    return f"v{digest.hexdigest()[:12]}"


def box_rows(plan: Plan, source: str, mark: str) -> list[Row]:
    """A file with nothing to cover gets a row with no box, to show that it was looked at."""
    rows: list[Row] = [
        {"frame": index, "time_s": round(plan.times[index], 4), "track_id": track_id}
        | box_cells(seen.box)
        | {"confidence": round(seen.confidence, 3), "state": seen.state}
        for track_id, track in plan.tracks.items()
        for index, seen in track.items()
    ]
    rows.sort(key=lambda row: (row["frame"], row["track_id"]))
    return [dict.fromkeys(COLUMNS) | dict(row) | {"source": source, "fingerprint": mark} for row in rows or [{}]]


def read_plans(path: Path, sources: Sequence[Source]) -> list[Plan]:
    """A plan for each source. Rows of other files are passed over, but every source must have some."""
    if path.suffix == ".partial":
        raise UserError(f"{path}: a partial file, which does not cover the whole clip")
    by_source: dict[str, list[TableRow]] = defaultdict(list)
    name = ""
    for row in read_table(path, ["source", "frame", "track_id", *"xywh"]):
        name = row.text("source") or name  # a row typed in under others may leave it blank
        by_source[name].append(row)
    marks = {name: {row.text("fingerprint").lower() for row in rows} - {""} for name, rows in by_source.items()}
    plans, used = [], set()
    for source in sources:
        if not source.path.is_file():
            raise UserError(f"{source.path}: no such file")
        mark = fingerprint(source.path)
        names = _names_for(source, mark, marks, alone=len(sources) == 1)
        if not names or any(marks[name] - {mark} for name in names):
            raise UserError(f"{path} belongs to another video: it has no boxes made from {source.path}")
        plans.append(_plan([row for name in names for row in by_source[name]], any(marks[name] for name in names)))
        used |= set(names)
    # A mistyped name must not quietly leave a plate clear. Rows that we wrote have a state; typed ones do not.
    for name in sorted(by_source.keys() - used):
        if not any(row.text("state") or row.text("fingerprint") for row in by_source[name]):
            raise by_source[name][0].error(f"the source {name!r} is not among the inputs")
    return plans


def _names_for(source: Source, mark: str, marks: dict[str, set[str]], alone: bool) -> list[str]:
    def stem(name: str) -> str:
        return PureWindowsPath(name).stem.lower()  # it splits at either slash

    named = [name for name in marks if stem(name) == source.path.stem.lower()]
    exact = [name for name in named if mark in marks[name] or Path(name).resolve() == source.path.resolve()]
    if exact:  # cards reuse names, so rows from another folder are another clip's
        named = [name for name in named if name in exact or (not marks[name] and len(PureWindowsPath(name).parts) == 1)]
    renamed = [] if named else [name for name in marks if mark in marks[name]]
    return named + renamed + ([""] if alone and "" in marks and (named or renamed) else [])


def _plan(rows: Sequence[TableRow], is_vouched: bool) -> Plan:
    plan = Plan(is_vouched=is_vouched)
    for row in rows:
        if not any(row.text(column) for column in ("frame", *"xywh")):
            continue
        if not row.text("track_id"):
            raise row.error("track_id is empty; give a new plate any number that is not in use")
        index, track_id = row.whole("frame"), row.whole("track_id")
        mark = Mark(row.box(), row.number("confidence", 0), row.text("state").lower() or "added")
        track = plan.tracks.setdefault(track_id, {})
        if index in track:  # two boxes for one id in one frame: cover both
            left, top, right, bottom = zip(track[index].box.corners, mark.box.corners, strict=True)
            mark = mark._replace(box=Box(min(left), min(top), max(right) - min(left), max(bottom) - min(top)))
        track[index] = mark
    if sum(max(track) - min(track) for track in plan.tracks.values()) > MAX_BOXES:
        raise UserError(f"{rows[0].path}: its tracks span more than the limit of {MAX_BOXES:,} boxes")
    plan.fill_gaps()
    return plan
