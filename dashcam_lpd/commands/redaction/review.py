"""The contact sheet, which shows what was covered, and the doubtful places that were not."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...core import Frame, Image
from ...photos.images import write_image
from ...results.sheets import close_up, contact_sheet
from .plan import Plan, Track
from .shapes import shapes_of

MAX_TILES, MAX_DOUBTS = 2400, 600  # a JPEG can be little taller than these make it
_YELLOW, _RED = (0, 220, 255), (40, 40, 255)


class Tile(NamedTuple):
    jpeg: bytes
    caption: str
    doubt: float | None = None
    """Of a place that was left clear, the most that a detector made of it."""


def _best_frame(track: Track) -> int:
    return max(track, key=lambda index: track[index].confidence * track[index].box.w)


def _most_confidence(track: Track) -> float:
    return max(mark.confidence for mark in track.values())


class TileCutter:
    """Takes each track's tile from its surest, largest box."""

    def __init__(self, plan: Plan) -> None:
        self._due: dict[int, list[tuple[int | None, Track]]] = defaultdict(list)
        doubts = ((None, track) for track in nlargest(MAX_DOUBTS, plan.doubts, _most_confidence))
        for track_id, track in (*plan.tracks.items(), *doubts):
            self._due[_best_frame(track)].append((track_id, track))
        self._covered: dict[int, Tile] = {}
        self._doubts: list[Tile] = []

    @property
    def tiles(self) -> list[Tile]:
        return [self._covered[track_id] for track_id in sorted(self._covered)] + self._doubts

    def see(self, frame: Frame) -> None:
        due = self._due.get(frame.index, ())
        picture = frame.bgr() if due else frame.luma
        for track_id, track in due:
            if track_id is None:
                box = track[frame.index].box
                tile = cv2.rectangle(close_up(picture, box.grown(1.3, 1.3), _RED), (0, 0, 96, 18), _RED, cv2.FILLED)
                cv2.putText(tile, "LEFT CLEAR", (6, 14), (255, 255, 255), cv2.FontFace("sans"), 13)
                caption = f"f{frame.index}  {','.join(str(round(value)) for value in box)}"  # all that its row needs
                self._doubts.append(Tile(_packed(tile), caption, _most_confidence(track)))
            else:
                tile = close_up(picture, shapes_of(track)[frame.index].bounds(), _YELLOW)
                caption = f"#{track_id}  {frame.time_s:.1f} s, f{min(track)}-{max(track)}"
                self._covered[track_id] = Tile(_packed(tile), caption)


def _packed(tile: Image) -> bytes:
    return cv2.imencode(".jpg", tile)[1].tobytes()


class ReviewSheet:
    """The first of the covered, in order; then the doubts, with the likeliest first."""

    def __init__(self) -> None:
        self._covered: list[tuple[Tile, str]] = []
        self._doubts: list[tuple[Tile, str]] = []

    def add(self, tiles: Iterable[Tile], file_name: str) -> None:
        for tile in tiles:
            (self._covered if tile.doubt is None else self._doubts).append((tile, file_name))
        del self._covered[MAX_TILES:]
        self._doubts = nlargest(MAX_DOUBTS, self._doubts, lambda named: named[0].doubt or 0)

    def write(self, path: Path) -> None:
        shown = [
            (np.asarray(cv2.imdecode(np.frombuffer(tile.jpeg, np.uint8), cv2.IMREAD_COLOR)), tile.caption, name)
            for tile, name in self._covered + self._doubts
        ]
        write_image(path, contact_sheet(shown, "Nothing was covered"))
