"""Reading a list of plates as people keep it: typed a line at a time, or saved from a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

from ..base.errors import UserError
from ..files.tables import read_text
from ..reading.search import parse_query
from ..reading.text import bare

MAX_PLATES, MAX_WILDCARDS, _MAX_BYTES = 100_000, 2_000, 16 << 20

_LONGEST_PLATE = 10
_TITLE_ROWS = 50
_SEPARATORS = "\t;|,"
_PLATE_HEADINGS = (
    re.compile(
        r"(CAR|VEHICLE|LICEN[CS]E|NUMBER|KFZ)*"
        r"(PLATE|REG|REGO|REGISTRATION|VRM|VRN|KENNZEICHEN|KENTEKEN|IMMATRICULATION|PLAQUE|MATRICULA|PLACA|TARGA)S?"
        r"(NO|NR|NUMBER|MARK|TEXT)?"
    ),
    re.compile(r"(CAR|VEHICLE)?(LICEN[CS]E|NUMBER|TEXT|TAG)"),
)
"""The plainest first, as a sheet may have a number and a plate."""
_ORDINAL = re.compile(r"^(FIRST|SECOND|THIRD)|[1-9]$")
_NOTE_HEADING = re.compile(r"(NOTE|COMMENT|REMARK|DESCRIPTION)S?")
_COUNTER_HEADING = re.compile(r"#|n[or]\.?|id|row", re.IGNORECASE)
_COMMENT = re.compile(r'\s*"?(#(?![,;\t|"])|//|sep=)')
_NO_PLATE = re.compile(
    r"[-–—=_~. ]*|\*[* ]+|[^\W\d][^\d*?]*:"
)  # a rule, a blank or a section's name; * alone is any plate
_BULLET = re.compile(r"^(\d{1,4}[.)] |\* (?=\W*(\w\W*){6}))")
_BEFORE_NOTE = re.compile(r"\s*[#,;|=(]|:\s|\s//|(?<=\S{5})\s+[-–—]\s|\s[-–—]\s(?=\S*[^\W\d]{4})")


class Watched(NamedTuple):
    plate: str
    """As it was written."""
    note: str


class _Line(NamedTuple):
    number: int
    cells: list[str]
    is_comment: bool


def read_watch_file(path: Path) -> dict[str, Watched]:
    """By their texts, as a search takes them, in the file's order."""
    if path.is_file() and path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path}: larger than the limit of {_MAX_BYTES >> 20} MiB for a watch list")
    lines = list(_lines(path))
    if len(lines) > MAX_PLATES + _TITLE_ROWS:
        raise UserError(f"{path}: more than the limit of {MAX_PLATES:,} plates")
    rows = [line for line in lines if not line.is_comment]
    header = _header(rows)
    columns = _plate_columns(header.cells) if header else [_likely_column(rows)]
    left_out = {*columns, *_not_notes(header.cells if header else [])}
    entries: dict[str, Watched] = {}
    for (number, cells, is_comment), column in product(lines, columns):
        cell = cells[column] if column < len(cells) else cells[0] if len(cells) == 1 else ""
        if is_comment and column and cells[1:] and _likeness(cell) == 2:
            raise UserError(f"{path}, line {number}: the # may be a note's; remove it, or the line if it is not wanted")
        if is_comment or _NO_PLATE.fullmatch(cell) or _plate_columns([cell]) or (header and cells == header.cells):
            continue
        plate, note = _plate_and_note(_BULLET.sub("", cell))
        is_above = number < header.number if header else not entries and number < rows[-1].number
        if is_above and (_likeness(plate) < 2 if header else _is_title(plate)):
            continue
        others = [other for i, other in enumerate(cells) if i not in left_out and cells[1:]]
        try:
            text = _checked(plate, re.split("[,;] ?", cell)[1:] if header else [note, *others])
        except UserError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
        entries.setdefault(text, Watched(plate, ", ".join(filter(None, [note, *others]))))
    if sum(not text.isalnum() for text in entries) > MAX_WILDCARDS:
        raise UserError(f"{path}: more than the limit of {MAX_WILDCARDS:,} plates with wildcards")
    return entries


def _lines(path: Path) -> Iterator[_Line]:
    """Those that hold anything. One that was added by hand may have another separator than the rest."""
    text = read_text(path)
    if "\0" in text:
        raise UserError(f"{path}: not UTF-8 text; in a spreadsheet, save it as 'CSV UTF-8'")
    start = re.sub(r'"[^"]*"', "", text[: 1 << 16]).splitlines()
    separators = sorted(_SEPARATORS, key=lambda mark: -sum(mark in line for line in start))
    numbered = enumerate(io.StringIO(text), 1)
    for number, line in numbered:
        is_comment = bool(_COMMENT.match(line))
        separator = next((mark for mark in separators if mark in line), separators[0])
        if not is_comment and re.search(rf'(^|\{separator}) *"([^"]|"")*$', line):  # a quoted cell that runs on
            rows = csv.reader(
                chain([line], (more for _, more in numbered)), delimiter=separator, skipinitialspace=True, strict=True
            )
        else:
            rows = csv.reader([line], delimiter=separator, skipinitialspace=True)
        try:
            cells = [" ".join(cell.split()) for cell in next(rows, [])]
        except csv.Error:
            raise UserError(f"{path}, line {number}: a quotation mark is not closed, or a cell is too long") from None
        if any(cells):
            yield _Line(number, cells, is_comment)


def _plate_columns(headings: list[str]) -> list[int]:
    """The first that is named for plates, and any such as Plate 2 or Second plate."""
    names = [bare(re.sub(r"\(.*", "", heading)) for heading in headings]
    stems = [_ORDINAL.sub("", name) for name in names] if names[1:] else names  # alone, REG 1 is a plate
    named = [i for pattern in _PLATE_HEADINGS for i, stem in enumerate(stems) if pattern.fullmatch(stem)]
    return named[:1] + [i for i in named[1:] if stems[i] != names[i] and _PLATE_HEADINGS[0].fullmatch(stems[i])]


def _header(lines: list[_Line]) -> _Line | None:
    """A title such as Plates may stand above it."""
    headers = [line for line in lines[:_TITLE_ROWS] if _plate_columns(line.cells)]
    headers = [line for line in headers if max(map(_likeness, line.cells)) < 2]
    return max(headers, key=lambda line: sum(map(bool, line.cells)), default=None)


def _not_notes(headings: list[str]) -> list[int]:
    """Without a column of notes, all others but the rows' numbers make up the note."""
    notes = [i for i, heading in enumerate(headings) if _NOTE_HEADING.fullmatch(bare(heading))]
    return [i for i, name in enumerate(headings) if (i not in notes if notes else _COUNTER_HEADING.fullmatch(name))]


def _is_title(cell: str) -> bool:
    """Too long for a plate, and with no word that mixes letters and digits."""
    return len(bare(cell)) > _LONGEST_PLATE and not re.search(r"\d[^\W\d]|[^\W\d]\d", cell)


def _likely_column(lines: list[_Line]) -> int:
    scores: dict[int, int] = {}
    for _, cells, _ in lines[:1000]:
        for column, cell in enumerate(cells):
            if cell:
                scores[column] = scores.get(column, 0) + _likeness(_plate_and_note(cell)[0])
    return max(sorted(scores), key=scores.__getitem__, default=0)


def _likeness(cell: str) -> int:
    """2 for what can hardly be anything but a plate, and 1 for what might be one."""
    text = re.sub(r"[\W_]", "", cell)
    if (not text.isascii() and not bare(text)) or len(text) > _LONGEST_PLATE or re.search(r"[A-Z][a-z]{3}", cell):
        return 0
    if "*" in cell or "?" in cell or (len(text) >= 4 and not text.isalpha() and not text.isdigit()):
        return 2
    return int(len(text) >= 4 and (text.isupper() or cell.isdigit()))


def _plate_and_note(cell: str) -> tuple[str, str]:
    """A note may follow in the same cell: after a mark, or from the first word that is not spelt as the plate is."""
    if mark := _BEFORE_NOTE.search(cell):
        plate, note = _plate_and_note(cell[: mark.start()])
        rest = cell[mark.end() :].removesuffix(")" if "(" in mark[0] else "").strip()
        return plate, ", ".join(filter(None, [note, rest]))
    for word in list(re.finditer(r"\S+", cell))[1:_LONGEST_PLATE]:
        plate = cell[: word.start()].strip()
        is_word = word[0] != word[0].upper() and not re.search(r"[\d*?]", word[0])
        if is_word and re.search(r"[\d*?]", plate) and (plate.isupper() or len(word[0]) >= 4 + (len(plate) <= 4)):
            return plate, cell[word.start() :]
    return cell, ""


def _checked(plate: str, notes: list[str]) -> str:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", plate):
        raise UserError(f"{plate} is a plate that a spreadsheet took for a number; format its column as text")
    try:
        text = parse_query(plate)
    except UserError:
        text = ""
    if not text or len(text.replace("*", "")) > _LONGEST_PLATE or re.search(r"[$%&!@<>{}\[\]\\^~+]", plate):
        raise UserError(
            f"{plate!r:.60} is not a plate: use up to {_LONGEST_PLATE} Latin letters and digits, ? and *; "
            "put a comma before a note, and # before a comment"
        )
    if re.fullmatch(r"(?=\S*\d)\w{7,} [^\W\d]{2,}", plate):
        raise UserError(f"{plate!r} may end in a note; put a comma before a note, or leave the space out of a plate")
    if twin := next((note for note in notes if len(note) >= 6 and note.isalnum() and _likeness(note) == 2), None):
        raise UserError(f"{twin!r} may be a second plate; give each a line, or put notes in a column headed Note")
    return text
