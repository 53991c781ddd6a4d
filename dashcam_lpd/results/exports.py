"""The file formats that hold rows."""

import csv
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, Protocol, TextIO, TypeVar

from ..core import Box
from ..files.tables import as_cell
from ..files.writing import open_text, whole_file
from .columns import Row, Table
from .schema import TrackRow

Written = TypeVar("Written", contravariant=True)

PER_CLIP_SUFFIXES = {"mot": ".txt", "cvat": ".zip"}
"""Formats that have no place for a clip's name, and so take a file for each."""


class Export(Protocol[Written]):
    def write(self, rows: Iterable[Written]) -> None: ...


class NoExport:
    def write(self, rows: Iterable[object]) -> None:
        """These rows were not asked for."""


class CsvExport(Generic[Row]):
    def __init__(self, file: TextIO, table: Table[Row]) -> None:
        self._file, self._table = file, table
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(table.names)
        file.flush()

    def write(self, rows: Iterable[Row]) -> None:
        self._writer.writerows(map(as_cell, self._table.cells(row).values()) for row in rows)
        self._file.flush()


class JsonLinesExport(Generic[Row]):
    def __init__(self, file: TextIO, table: Table[Row]) -> None:
        self._file, self._table = file, table

    def write(self, rows: Iterable[Row]) -> None:
        self._file.writelines(json.dumps(self._table.cells(row)) + "\n" for row in rows)
        self._file.flush()


def _rounded(row: TrackRow) -> Box:
    return Box(*(round(value, 1) for value in row.plate.box))


class MotExport:
    """MOTChallenge counts frames and coordinates from 1."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, rows: Iterable[TrackRow]) -> None:
        for row in rows:
            (x, y, w, h), confidence = _rounded(row), round(row.plate.confidence, 3)
            self._file.write(
                f"{row.place.frame + 1},{row.plate.track_id},{x + 1:.1f},{y + 1:.1f},{w},{h},{confidence},-1,-1,-1\n"
            )


class CvatExport:
    """CVAT counts frames from 1 but not coordinates, and reads its last three columns as flag, class and visibility."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def write(self, rows: Iterable[TrackRow]) -> None:
        for row in rows:
            x, y, w, h = _rounded(row)
            self.lines.append(f"{row.place.frame + 1},{row.plate.track_id},{x},{y},{w},{h},1,1,1\n")


def table_export(kind: str, file: TextIO, table: Table[Row]) -> Export[Row]:
    return JsonLinesExport(file, table) if kind == "jsonl" else CsvExport(file, table)


@contextmanager
def clip_export(kind: str, path: Path) -> Iterator[Export[TrackRow]]:
    """One clip's file in a per-clip format."""
    with whole_file(path) as draft:
        if kind == "mot":
            with open_text(draft) as file:
                yield MotExport(file)
            return
        export = CvatExport()
        yield export
        with zipfile.ZipFile(draft, "w") as archive:
            for name, text in (("gt/gt.txt", "".join(export.lines)), ("gt/labels.txt", "licence_plate\n")):
                # A ZipInfo has a fixed date, so the same tracks give the same bytes.
                archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
