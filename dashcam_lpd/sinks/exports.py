"""Rows of results, and the file formats that hold them."""

import csv
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol, TextIO

from ..core import Box, Plate
from ..files import open_text, whole_file
from ..tables import as_text_cell

Row = Mapping[str, Any]

TRACK_COLUMNS = (
    *("source", "frame", "time_s", "track_id", *"xywh", "confidence", "state"),
    *("camera", "captured_at", "captured_at_from"),
)
DETECTION_COLUMNS = ("source", *"xywh", "confidence")
TEXT_COLUMNS = ("text", "text_confidence")
PER_CLIP_SUFFIXES = {"mot": ".txt", "cvat": ".zip"}
"""Formats that have no place for a clip's name, and so take a file for each."""


def in_file_order(columns: Sequence[str]) -> list[str]:
    """Where a time came from follows even the optional columns, as programs may read those by their position."""
    return sorted(columns, key=lambda column: column.endswith("captured_at_from"))


def box_cells(box: Box) -> dict[str, float]:
    return {name: round(value, 1) for name, value in zip("xywh", box, strict=True)}


def time_cell(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None


def text_cells(text: str, confidence: float) -> dict[str, Any]:
    return {"text": text or None, "text_confidence": round(confidence, 3) if text else None}


def track_row(
    source: str,
    index: int,
    time_s: float,
    plate: Plate,
    camera: str,
    captured_at: datetime | None,
    captured_at_from: str = "computer",
) -> Row:
    return {
        "source": source,
        "frame": index,
        "time_s": round(time_s, 4),
        "track_id": plate.track_id,
        **box_cells(plate.box),
        "confidence": round(plate.confidence, 3),
        "state": plate.state,
        "camera": camera or None,
        "captured_at": time_cell(captured_at),
        "captured_at_from": captured_at_from if captured_at else None,
        **text_cells(plate.text, plate.text_confidence),
    }


class Export(Protocol):
    def write(self, rows: Sequence[Row]) -> None: ...


class CsvExport:
    def __init__(self, file: TextIO, columns: Sequence[str]) -> None:
        self._file, self._columns = file, in_file_order(columns)
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(self._columns)
        file.flush()

    def write(self, rows: Sequence[Row]) -> None:
        self._writer.writerows([_cell(row[column]) for column in self._columns] for row in rows)
        self._file.flush()


def _cell(value: object) -> object:
    return as_text_cell(value) if isinstance(value, str) else value


class JsonLinesExport:
    def __init__(self, file: TextIO, columns: Sequence[str]) -> None:
        self._file, self._columns = file, in_file_order(columns)

    def write(self, rows: Sequence[Row]) -> None:
        self._file.writelines(json.dumps({column: row[column] for column in self._columns}) + "\n" for row in rows)
        self._file.flush()


class MotExport:
    """MOTChallenge counts frames and coordinates from 1."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, rows: Sequence[Row]) -> None:
        self._file.writelines(
            f"{r['frame'] + 1},{r['track_id']},{r['x'] + 1:.1f},{r['y'] + 1:.1f},{r['w']},{r['h']},"
            f"{r['confidence']},-1,-1,-1\n"
            for r in rows
        )


class CvatExport:
    """CVAT counts frames from 1 but not coordinates, and reads its last three columns as flag, class and visibility."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def write(self, rows: Sequence[Row]) -> None:
        self.lines += [f"{r['frame'] + 1},{r['track_id']},{r['x']},{r['y']},{r['w']},{r['h']},1,1,1\n" for r in rows]


def table_export(kind: str, file: TextIO, columns: Sequence[str]) -> Export:
    return JsonLinesExport(file, columns) if kind == "jsonl" else CsvExport(file, columns)


@contextmanager
def clip_export(kind: str, path: Path) -> Iterator[Export]:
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
