"""The second pass: painting a plan's covers and the masks on each frame."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ...base.errors import UserError
from ...card.spots import SpotCheck
from ...core import Frame
from ...results.schema import Covered
from ...video.canvas import Canvas
from .choices import RedactionChoices
from .cover import cover, mask
from .plan import Plan
from .review import Tile, TileCutter


@dataclass
class Redacted:
    frames: int
    plates: int
    covered: list[Covered]
    tiles: list[Tile]
    dropped: list[str] = field(default_factory=list)
    """The kinds of data that the copy lacks."""
    notes: list[str] = field(default_factory=list)


class Rendering:
    def __init__(self, path: Path, plan: Plan, choices: RedactionChoices, spots: SpotCheck) -> None:
        if unknown := [track_id for track_id in choices.keep if track_id not in plan.tracks]:
            raise UserError(f"{path}: there is no plate {unknown[0]} to keep; --sheet shows the ids")
        plan = replace(plan, tracks={i: track for i, track in plan.tracks.items() if i not in choices.keep})
        self._path, self._plan, self._choices, self._spots = path, plan, choices, spots
        self._covers, self._cutter, self._unseen = plan.covers(), TileCutter(plan), set(plan.tracks)
        self._covered: list[Covered] = []
        self._frames = 0

    def paint(self, frame: Frame, canvas: Canvas) -> None:
        covers = self._covers.get(frame.index, ())
        self._witness(frame, sorted(track_id for track_id, _ in covers))
        for _, shape in covers:
            cover(canvas, shape, self._choices.style)
        for region in self._choices.masks:
            if not (box := region.box(*frame.size)).clipped(*frame.size).area:
                raise UserError(
                    f"{self._path}: a --mask region lies outside its {frame.size[0]}×{frame.size[1]} picture"
                )
            mask(canvas, box)

    def finish(self) -> Redacted:
        """The frames must have been the ones that were analysed, and every track must lie within them."""
        path, frames = self._path, self._frames
        if self._plan.frames not in (None, frames):
            raise UserError(f"{path}: it decoded differently the second time")
        if (last := max(map(max, self._plan.tracks.values()), default=0)) >= frames:
            raise UserError(f"{path}: the tracks reach frame {last} but it has {frames}, so they are another video's")
        if self._unseen:
            raise UserError(f"{path}: track {min(self._unseen)} lies outside the picture, so it is another video's")
        self._spots.finish()
        return Redacted(frames, len(self._plan.tracks), self._covered, self._cutter.tiles)

    def _witness(self, frame: Frame, track_ids: list[int]) -> None:
        if self._plan.frames is not None and self._plan.times.get(frame.index) != frame.time_s:
            raise UserError(f"{self._path}: frame {frame.index} decoded differently the second time")
        marks = {track_id: self._plan.tracks[track_id][frame.index] for track_id in track_ids}
        self._frames += 1
        self._unseen -= {track_id for track_id, mark in marks.items() if mark.box.clipped(*frame.size).area}
        self._spots.see(frame)
        if self._choices.with_tiles:
            self._cutter.see(frame, track_ids)
        if self._choices.with_rows:
            self._covered += [Covered(frame.index, frame.time_s, *each) for each in marks.items()]
