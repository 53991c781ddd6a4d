"""Searching a large table. A track's rows repeat its reading, so only those of the tracks that fit are read in full."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ...base.garbage import uncollected
from ...card.finished import FinishedRun
from ...files.tables import distinct_rows
from ...reading.search import may_fit
from ...results.schema import TRACK_COLUMNS, read_texts

_LARGE = 1 << 20  # bytes; every row of a smaller table is checked
_LOWEST = 20  # runs that were joined share their lowest ids, so those are always read


class LeftOut(NamedTuple):
    """How many vehicles cannot fit the query, and how many of those have a sure text, and no candidate."""

    vehicles: int = 0
    read: int = 0
    unread: int = 0


@uncollected()
def sieved(path: Path, query: str) -> tuple[FinishedRun, LeftOut]:
    """The run with at least the vehicles that may fit the query."""
    if not path.is_file() or path.stat().st_size < _LARGE:
        return FinishedRun(path), LeftOut()
    lines, read, texts, owners = defaultdict(list), set(), [], []
    for row, alike in distinct_rows(path, TRACK_COLUMNS, ("source", "track_id", "text", "candidates")):
        if "text" not in row.cells:
            return FinishedRun(path), LeftOut()
        track_id, (text, guesses) = row.whole("track_id"), read_texts(row)
        lines[track_id].append(alike)
        if text:
            read.add(track_id)
            guesses += [] if text in guesses else [text]
        texts += guesses
        owners += [track_id] * len(guesses)
    wanted = {owners[place] for place in may_fit(query, texts)}.union(sorted(lines)[:_LOWEST])
    run = FinishedRun(path, [alike for track_id in wanted for alike in lines[track_id]])
    if run.notes:  # ids are shared, and the new ones depend on every row
        return FinishedRun(path), LeftOut()
    others = lines.keys() - wanted
    return run, LeftOut(len(others), len(others & read), len(others.difference(owners)))
