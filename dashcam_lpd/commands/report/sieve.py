"""Searching a large table. A track's rows repeat its reading, so only those of the tracks that fit are read in full."""

from collections.abc import Callable
from operator import itemgetter
from pathlib import Path

from ...card.finished import FinishedRun
from ...files.tables import Cells, read_table
from ...reading.fusion import Reading
from ...reading.search import search
from ...results.schema import TRACK_COLUMNS, read_reading

_LARGE = 1 << 20  # bytes; every row of a smaller table is checked
_LOWEST = 20  # runs that were joined share their lowest ids, so those are always read


def sieved(path: Path, query: str) -> tuple[FinishedRun, list[Reading]]:
    """The run with at least the vehicles that may fit the query, and the readings of those left out."""
    if not path.is_file() or path.stat().st_size < _LARGE:
        return FinishedRun(path), []
    ids, readings = dict[str, int](), list[tuple[int, Reading]]()
    for row in read_table(path, TRACK_COLUMNS, _with_a_new_reading):
        if "text" not in row.cells:
            return FinishedRun(path), []
        ids[row.cells["track_id"]] = track_id = row.whole("track_id")
        readings.append((track_id, read_reading(row)))
    wanted = {readings[match.number][0] for match in search(query, [reading for _, reading in readings])}
    wanted.update(sorted(ids.values())[:_LOWEST])

    def with_a_wanted_id(names: Cells) -> Callable[[Cells], bool]:
        place, spellings = names.index("track_id"), {cell for cell, track_id in ids.items() if track_id in wanted}
        return lambda cells: cells[place].strip() in spellings

    run = FinishedRun(path, with_a_wanted_id)
    if run.notes:  # ids are shared, and the new ones depend on every row
        return FinishedRun(path), []
    others: dict[int, Reading] = {}
    for track_id, reading in readings:
        if track_id not in wanted:
            others[track_id] = reading.or_better(others[track_id]) if track_id in others else reading
    return run, list(others.values())


def _with_a_new_reading(names: Cells) -> Callable[[Cells], bool]:
    key_of = itemgetter(*(names.index(name) for name in ("source", "track_id", "text", "candidates") if name in names))
    seen = set()

    def is_new(cells: Cells) -> bool:
        if (key := key_of(cells)) in seen:
            return False
        seen.add(key)
        return True

    return is_new
