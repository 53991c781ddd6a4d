"""The contact sheet, which shows what was covered."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...core import Frame
from ...photos.images import write_image
from ...results.sheets import close_up, contact_sheet
from .plan import Plan
from .shapes import shapes_of

MAX_TILES = 3000
_OUTLINE = (0, 220, 255)


class Tile(NamedTuple):
    jpeg: bytes
    caption: str


class TileCutter:
    """Takes each track's tile from its surest, largest box."""

    def __init__(self, plan: Plan) -> None:
        self._tracks = plan.tracks
        self._best = {
            track_id: max(track, key=lambda index: track[index].confidence * track[index].box.w)
            for track_id, track in plan.tracks.items()
        }
        self._tiles: dict[int, Tile] = {}

    @property
    def tiles(self) -> list[Tile]:
        return [self._tiles[track_id] for track_id in sorted(self._tiles)]

    def see(self, frame: Frame, track_ids: Iterable[int]) -> None:
        due = [track_id for track_id in track_ids if self._best[track_id] == frame.index]
        picture = frame.bgr() if due else frame.luma
        for track_id in due:
            track = self._tracks[track_id]
            tile = close_up(picture, shapes_of(track)[frame.index].bounds(), _OUTLINE)
            caption = f"#{track_id}  {frame.time_s:.1f} s, frames {min(track)}-{max(track)}"
            self._tiles[track_id] = Tile(cv2.imencode(".jpg", tile)[1].tobytes(), caption)


def write_sheet(path: Path, tiles: Sequence[tuple[Tile, str]]) -> None:
    """Each tile comes with its file's name."""
    shown = [
        (np.asarray(cv2.imdecode(np.frombuffer(tile.jpeg, np.uint8), cv2.IMREAD_COLOR)), tile.caption, name)
        for tile, name in tiles
    ]
    write_image(path, contact_sheet(shown, "Nothing was covered"))
