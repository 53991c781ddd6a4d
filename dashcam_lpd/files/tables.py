"""Reading CSV tables as people and spreadsheets save them."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from io import StringIO
from itertools import chain, count, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TextIO

from ..base.errors import UserError
from ..core import Box
from .repeats import alike_lines

Cells = list[str]

MAX_BYTES = 2 << 30
_MAX_LINE = 1 << 20
_BLOCK = 1 << 17  # characters; what is worked out from them fits in the processor's cache
_TITLE_LINES = 50
_NOT_TEXT = re.compile(r"'*([=+\-@\t\r]|\d+(E\d+)?$|\d{1,4}:[\d.]+$)")  # a formula, or such as 0123, 12E34 or 12:0.9
_PLAIN_NUMBER = re.compile(r"\d{1,11}(\.\d*)?").fullmatch
_FLAGS = {"1": True, "1.0": True, "true": True, "yes": True, "0": False, "0.0": False, "false": False, "no": False}


def as_cell(value: object) -> object:
    """Text gets a mark if a spreadsheet would take it for a formula or a number. `TableRow.text` undoes it."""
    return f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value


@dataclass(frozen=True)
class TableRow:
    path: Path
    line: int
    cells: dict[str, str]

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.path}, line {self.line}: {problem}")

    def text(self, column: str) -> str:
        text = self.cells.get(column, "")
        return text[1:] if text.startswith("'") and _NOT_TEXT.match(text) else text

    def number(self, column: str, default: float | None = None) -> float:
        text = self.cells.get(column, "").replace("−", "-")
        if _PLAIN_NUMBER(text):
            return float(text)
        if not text and default is not None:
            return default
        if re.fullmatch(r"-?[1-9],\d{3}", text) and not column.endswith("_s"):
            raise self.error(f"{column} is {text!r}, whose comma may mark thousands or decimals; remove it")
        # With both marks present, the first one groups thousands.
        grouping = min(",", ".", key=text.find) if "," in text and "." in text else " "
        try:
            value = float(re.sub(r"\s", "", text.replace(grouping, "")).replace(",", "."))
        except ValueError:
            value = math.nan
        if not abs(value) < 1e12:
            raise self.error(f"{column} is {text!r}, which is not a usable number")
        return value

    def whole(self, column: str, default: int | None = None) -> int:
        value = self.number(column, default)
        if value < 0 or value != int(value):
            raise self.error(f"{column} is {self.cells[column]!r}, which is not a whole number from 0 up")
        return int(value)

    def flag(self, column: str, default: bool) -> bool:
        text = self.cells.get(column, "").lower()
        if text and text not in _FLAGS:
            raise self.error(f"{column} is {text!r}; write 1 or 0")
        return _FLAGS.get(text, default)

    def box(self) -> Box:
        box = Box(*(self.number(column) for column in "xywh"))
        if box.w <= 0 or box.h <= 0:
            raise self.error("the box has no area: w and h must be above 0")
        return box


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    if not path.is_file():
        raise UserError(f"{path}: {'not a plain file' if path.exists() else 'no such file'}")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text; in a spreadsheet, save it as 'CSV UTF-8'") from None
    except csv.Error as error:
        raise UserError(f"{path}: not a CSV table ({error})") from None


def read_text(path: Path) -> str:
    with _opened(path) as file:
        return file.read()


class Lines(NamedTuple):
    """Some lines of one block of a table, and the way back to them."""

    offset: int
    first: int
    """The number of the line at `offset`."""
    places: list[int]
    """Counted from that line."""


class _Table:
    """The rows under the first line that names all of `columns`, in any order, case and separator."""

    def __init__(self, path: Path, file: TextIO, columns: Sequence[str]) -> None:
        self._path, self._file = path, file
        self._header_line, self._delimiter, self.names = find_header(path, _lines(path, file), columns)

    def records(self) -> Iterator[tuple[int, Cells]]:
        """Each one's first line, and its cells with any space round them."""
        lines = enumerate(_lines(self._path, self._file), self._header_line + 1)
        return ((number, self._cells(line, lines)) for number, line in lines)

    def records_at(self, wanted: Iterable[Lines]) -> Iterator[tuple[int, Cells]]:
        blocks = defaultdict[tuple[int, int], set[int]](set)
        for offset, first, places in wanted:
            blocks[first, offset].update(first + place for place in places)
        for (first, offset), numbers in sorted(blocks.items()):
            self._file.seek(offset)
            lines = enumerate(_lines(self._path, self._file), first)
            within = islice(lines, max(numbers) - first + 1)
            yield from ((number, self._cells(line, lines)) for number, line in within if number in numbers)

    def alike_records(self, columns: Sequence[int]) -> Iterator[tuple[Cells, Lines]]:
        """Of the records of each block that are equal in these columns, the first, with the lines of all."""
        first, offset = self._header_line + 1, self._file.tell()
        while block := self._file.read(_BLOCK) + next(_lines(self._path, self._file), ""):
            plain = alike_lines(block, self._delimiter, len(self.names), columns)
            groups = [(line.split(self._delimiter), places) for line, places in plain]
            groups, length = (groups, sum(len(own) for _, own in plain)) if plain else self._parsed(block, columns)
            yield from ((cells, Lines(offset, first, places)) for cells, places in groups)
            first, offset = first + length, self._file.tell()

    def _parsed(self, block: str, columns: Sequence[int]) -> tuple[list[tuple[Cells, list[int]]], int]:
        """The groups of a block with quotes or ragged rows, and its lines. Its last record may run on."""
        text, places, key_of = StringIO(block), count(), itemgetter(*columns)
        lines = zip(places, chain(_lines(self._path, text), _lines(self._path, self._file)), strict=False)
        groups: dict[object, tuple[Cells, list[int]]] = {}
        while text.tell() < len(block):
            place, line = next(lines)
            cells = self._cells(line, lines)
            groups.setdefault(key_of(cells) if len(cells) == len(self.names) else place, (cells, []))[1].append(place)
        return list(groups.values()), next(places)

    def _cells(self, line: str, later: Iterator[tuple[int, str]]) -> Cells:
        if '"' not in line:
            return line.split(self._delimiter)  # in half the time
        lines = chain([line], map(itemgetter(1), later))  # a quoted cell may run on
        return next(csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True))

    def row(self, number: int, cells: Cells) -> TableRow | None:
        """None if it is empty, or repeats the header."""
        cells, names = list(map(str.strip, cells)), self.names
        row = TableRow(self._path, number, dict(zip(names, cells, strict=False)))
        if any(cells[len(names) :]):
            raise row.error(f"{len(cells)} values under {len(names)} column names")
        return row if any(cells) and not _is_header(cells, names) else None


def read_table(path: Path, columns: Sequence[str], lines: Iterable[Lines] | None = None) -> Iterator[TableRow]:
    """A table's rows, one at a time: all of them, or those on some of the lines that `distinct_rows` gave."""
    with _opened(path) as file:
        table = _Table(path, file, columns)
        for number, cells in table.records() if lines is None else table.records_at(lines):
            if row := table.row(number, cells):
                yield row


def distinct_rows(path: Path, columns: Sequence[str], by: Sequence[str]) -> Iterator[tuple[TableRow, Lines]]:
    """One row for each group of nearby lines that are alike in the columns `by`. If those are blank, maybe none."""
    with _opened(path) as file:
        table = _Table(path, file, columns)
        for cells, lines in table.alike_records([table.names.index(name) for name in by if name in table.names]):
            if row := table.row(lines.first + lines.places[0], cells):
                yield row, lines


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(_MAX_LINE):
        if len(line) == _MAX_LINE:
            raise UserError(f"{path}: not a CSV table (a line is longer than {_MAX_LINE:,} characters)")
        yield line


def _is_header(cells: Sequence[str], names: list[str]) -> bool:
    """Tables that were joined end to end repeat it. The first cell settles nearly every row."""
    return _column_name(cells[0]) == names[0] and _column_names(cells) == names


def _column_names(cells: Sequence[str]) -> list[str]:
    return list(map(_column_name, cells))


@lru_cache(64)  # the first cell of every row is asked about, and most repeat a source
def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def find_header(path: Path, lines: Iterator[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, separator and names."""
    missing = list(columns)
    for number, line in zip(range(1, _TITLE_LINES), lines, strict=False):
        for delimiter in ",;\t|":
            names = _column_names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            missing = min(missing, [column for column in columns if column not in names], key=len)
            if not missing:
                if twice := [name for name in names if name and names.count(name) > 1]:
                    raise UserError(f"{path}, line {number}: the column {twice[0]} appears twice")
                return number, delimiter, names
    raise UserError(f"{path}: no header row with the column{'s' * (len(missing) > 1)} {', '.join(missing)}")


class SourceIndex:
    """Finds the file that a row's `source` names: with or without its folders and suffix, in any letter case."""

    def __init__(self, names: Sequence[Path]) -> None:
        self._numbers: dict[str, set[int]] = {}
        for number, name in enumerate(names):
            for key in (name.as_posix(), name.name, name.stem):
                self._numbers.setdefault(key.lower(), set()).add(number)

    def _matches(self, row: TableRow) -> set[int]:
        parts = row.text("source").replace("\\", "/").lower().split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((self._numbers[ending] for ending in endings if ending in self._numbers), set())

    def has(self, row: TableRow) -> bool:
        return bool(self._matches(row))

    def find(self, row: TableRow) -> int:
        matches = self._matches(row)
        if len(matches) != 1:
            raise row.error(f"{len(matches) or 'no'} files are called {row.text('source')!r}")
        return next(iter(matches))
