"""Reading true boxes, from our CSV or from MOT text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.errors import UserError
from ...core import Box
from ...files.tables import SourceIndex, TableRow, read_table, read_text
from ...footage.sources import Source
from ...reading.text import bare

_MOT_COLUMNS = ("frame", "track_id", *"xywh", "flag")


class Label(NamedTuple):
    box: Box
    track_id: int
    required: bool
    text: str = ""


Labels = dict[tuple[int, int], list[Label]]
"""By the index of the source and of the frame."""


def read_csv_labels(path: Path, sources: Sequence[Source], are_clips: bool, are_all: bool) -> Labels:
    """Unless the sources `are_all` that there are, rows of other files are passed over."""
    labels: Labels = defaultdict(list)
    index = SourceIndex([source.name for source in sources])
    for row in read_table(path, ["source", *(["frame", "track_id"] if are_clips else []), *"xywh"]):
        if are_all or index.has(row):
            frame, track_id = (row.whole("frame"), row.whole("track_id")) if are_clips else (0, 0)
            label = Label(row.box(), track_id, row.flag("required", True), bare(row.text("text")))
            _add(labels[index.find(row), frame], label, row, are_clips)
    return labels


def _add(labels: list[Label], label: Label, row: TableRow, unique: bool) -> None:
    if unique and label.required and any(other.required and other.track_id == label.track_id for other in labels):
        raise row.error(f"track {label.track_id} is in this frame twice")
    labels.append(label)


def read_mot_labels(place: Path, sources: Sequence[Source]) -> Labels:
    """From one file for one clip, or from a folder with CLIP.txt or CLIP/gt/gt.txt for each."""
    labels: Labels = defaultdict(list)
    if place.is_file() and len(sources) > 1:
        raise UserError(f"{place}: MOT text describes one clip, but there are {len(sources)}; name its folder")
    for number, source in enumerate(sources):
        choices = [place, place / source.name.with_suffix(".txt"), place / source.name.with_suffix("") / "gt/gt.txt"]
        if not (path := next((choice for choice in choices if choice.is_file()), None)):
            raise UserError(f"no labels for {source.path}: looked for labels.csv, {choices[1]} and {choices[2]}")
        for line, text in enumerate(read_text(path).splitlines(), 1):
            cells = re.split(r"\s*[;\t]\s*" if re.search("[;\t]", text) else r"\s*,\s*|\s+", text.strip())
            if any(cells) and not (line == 1 and cells[0].lower().lstrip("# ") == "frame"):
                row = TableRow(path, line, dict(zip(_MOT_COLUMNS, cells, strict=False)))
                if not row.whole("frame"):
                    raise row.error("frame is 0, but MOT text counts frames from 1")
                label = Label(row.box().moved(-1, -1), row.whole("track_id"), row.number("flag", 1) != 0)
                _add(labels[number, row.whole("frame") - 1], label, row, unique=True)
    return labels
