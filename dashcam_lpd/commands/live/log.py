"""The CSV of a live run, which continues the one that an earlier run left."""

import csv
import mmap
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from ...base.errors import UserError
from ...files.paths import STDOUT
from ...files.tables import as_cell, find_header
from ...files.writing import open_text, whole_file
from ...results.columns import Table
from ...results.schema import TRACK_COLUMNS, TrackRow

_LONGEST_HEADER = 1 << 16
_SLOW_BYTES = 200 << 20
_SHAPES = {"captured_at": "0000-00-00T00:00:00.000-00:00", "captured_at_from": "computer"}


def _open(path: Path, mode: str) -> TextIO:
    """Bytes that are not UTF-8, as in a torn character, pass through unchanged."""
    return path.open(mode, encoding="utf-8", errors="surrogateescape", newline="")  # type: ignore[return-value]


def _is_torn(column: str, cell: str) -> bool:
    """Whether a cell is only the start of what we write in its column."""
    if column == "candidates":
        return not re.search(r"^$|:\d[.,]\d{3}$", cell)
    whole, shape = _SHAPES.get(column, ""), re.sub(r"\d", "0", cell).replace("+", "-")
    return whole != shape and whole.startswith(shape)


class LiveLog:
    """Rows take the layout of the file as it stands. A new file is made only by `start`, or the first `write`."""

    def __init__(self, path: Path, table: Table[TrackRow], say: Callable[[str], None]) -> None:
        self.path, self._table = path, table
        self._columns, self._delimiter = table.names, ","
        self._file: TextIO | None = None
        self.last_id = 0
        """The highest id that is in the file already."""
        self._is_new = path == STDOUT or not path.is_file() or self._is_blank()
        if self._is_new:
            return
        try:
            self._read_header()
            if path.stat().st_size > _SLOW_BYTES:
                say(f"{path}: reading {path.stat().st_size >> 20:,} MiB to find the last id")
            self._mend_end(self._scan(), say)
            if added := [column for column in table.names if column not in self._columns]:
                self._add_columns(added)
                say(f"{path}: added {', '.join(added)} to its columns")
        except csv.Error as error:
            raise UserError(f"cannot continue {path}: not a CSV table ({error}); name another file") from None
        say(f"{path}: continuing from id {self.last_id + 1}")

    @property
    def is_started(self) -> bool:
        return self._file is not None

    def start(self) -> None:
        self._file = open_text(self.path) if self._is_new else _open(self.path, "a")
        self._writer = csv.writer(self._file, delimiter=self._delimiter, lineterminator="\n")
        if self._is_new:
            self._writer.writerow(self._columns)
            self._file.flush()

    def write(self, rows: Iterable[TrackRow]) -> None:
        if not self._file:
            self.start()
        assert self._file
        for row in rows:
            cells = self._table.cells(row)
            self._writer.writerow(as_cell(cells.get(column)) for column in self._columns)
        self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _is_blank(self) -> bool:
        """Whether the last run was cut off before its header was whole."""
        with _open(self.path, "r") as file:
            start = file.read(_LONGEST_HEADER).strip("\ufeff\0\r\n ")
            return ",".join(self._columns).startswith(start) and not file.read(1)

    def _read_header(self) -> None:
        with _open(self.path, "r") as file:
            lines = (line.lstrip("\ufeff") for line in iter(partial(file.readline, _LONGEST_HEADER), ""))
            try:
                self._header_line, self._delimiter, self._columns = find_header(self.path, lines, TRACK_COLUMNS)
            except UserError as error:
                cause = str(error).removeprefix(str(self.path)).lstrip(":, ")
                raise UserError(
                    f"cannot continue {self.path}: not a log of tracks in UTF-8 ({cause}); name another file"
                ) from None

    def _split(self, file: TextIO) -> tuple[str, Iterator[list[str]]]:
        """The text up to the end of the header, and the rows. A power cut can leave zeros where rows were due."""
        head = "".join(file.readline() for _ in range(self._header_line))
        return head, csv.reader((line.replace("\0", "") for line in file), delimiter=self._delimiter)

    def _scan(self) -> bool:
        """Find the last id, in every row, as a spreadsheet may have sorted them. True if the last row looks whole."""
        place, ids = self._columns.index("track_id"), set()
        cells = self._columns
        with _open(self.path, "r") as file:
            for cells in self._split(file)[1]:
                if len(cells) > place:
                    ids.add(cells[place])
        numbers = (re.sub(r"[.,]00?$|\D", "", cell.strip())[:12] for cell in ids)  # also 12.0 and 1,234
        self.last_id = max(map(int, filter(None, numbers)), default=0)
        return len(cells) >= len(self._columns) and not _is_torn(self._columns[-1], cells[-1])

    def _mend_end(self, is_whole: bool, say: Callable[[str], None]) -> None:
        """End the file on a line break. Without one, the last row was either torn or saved so by an editor."""
        with self.path.open("rb+") as file:
            with mmap.mmap(file.fileno(), 0) as data:
                start = data.rfind(b"\n") + 1
                start = max(start, data.rfind(b"\r", start) + 1)
                tail = data[start:]
            if not tail:
                return
            kept = tail.rstrip(b"\0") if is_whole else b""
            file.truncate(start + len(kept))
            if kept:
                file.seek(0, os.SEEK_END)
                file.write(b"\n")
            else:
                say(f"{self.path}: removed its last row, which was cut short")

    def _add_columns(self, added: list[str]) -> None:
        self._columns += added
        with whole_file(self.path) as draft, _open(self.path, "r") as old, _open(draft, "w") as new:
            shutil.copymode(self.path, draft)
            head, rows = self._split(old)
            new.write(self._delimiter.join([head.rstrip("\r\n"), *added]) + "\n")
            writer = csv.writer(new, delimiter=self._delimiter, lineterminator="\n")
            writer.writerows(cells + [""] * (len(self._columns) - len(cells)) for cells in rows if cells)
