"""The second pass: painting a plan's covers and the masks on each frame."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...base.errors import UserError
from ...card.spots import SpotCheck
from ...core import Frame
from ...results.schema import Covered
from ...video.canvas import Canvas
from .choices import RedactionChoices
from .cover import cover, mask
from .frosting import frost
from .plan import Plan, is_face
from .review import Tile, TileCutter

_SEEN = ("detected", "added", "fixed")


@dataclass
class Redacted:
    frames: int
    plates: int
    faces: int
    covered: list[Covered]
    tiles: list[Tile]
    dropped: list[str] = field(default_factory=list)
    """The kinds of data that the copy lacks."""
    notes: list[str] = field(default_factory=list)
    has_sound: bool = False
    has_overlay: bool = False
    """These two are of the source."""


def without_kept(plan: Plan, kept: Collection[int], path: Path) -> Plan:
    if unknown := [track_id for track_id in kept if track_id not in plan.tracks]:
        raise UserError(f"{path}: there is no plate {unknown[0]} to keep; --sheet shows the ids")
    return replace(plan, tracks={track_id: track for track_id, track in plan.tracks.items() if track_id not in kept})


def check_length(plan: Plan, frames: int, path: Path) -> None:
    if (last := max(map(max, plan.tracks.values()), default=0)) >= frames:
        raise UserError(f"{path}: the tracks reach frame {last} but it has {frames}, so they are another video's")


class Rendering:
    def __init__(self, path: Path, plan: Plan, choices: RedactionChoices, spots: SpotCheck) -> None:
        self._path, self._plan, self._choices, self._spots = path, plan, choices, spots
        self._burnt_in = plan.overlay.areas if plan.overlay else ()
        self._covered: list[Covered] = []
        self._frames = self._end = 0

    def _begin(self, frame: Frame) -> None:
        """What stays in an ignored region gets no cover at all, or its margins would show round the region."""
        wanted = {key: track for key, track in self._plan.tracks.items() if self._choices.faces or not is_face(track)}
        regions = [region.box(*frame.size) for region in self._choices.ignore]
        self._plan = plan = replace(self._plan, tracks=wanted).without_those_in(regions, frame.size)
        self._covers, self._cutter = plan.covers(), TileCutter(plan)
        # Of a track that is cut short, only a guess beyond the picture may be left.
        self._unseen = {key for key, track in plan.tracks.items() if any(m.state in _SEEN for m in track.values())}

    def paint(self, frame: Frame, canvas: Canvas) -> None:
        if not self._frames:
            self._begin(frame)
        covers = self._covers.get(frame.index, ())
        self._witness(frame, sorted(track_id for track_id, _ in covers))
        with canvas.sparing(region.box(*frame.size) for region in self._choices.ignore):
            for _, shape in covers:
                cover(canvas, shape, self._choices.style)
            for area in () if self._choices.keep_overlay else self._burnt_in:
                frost(canvas, area.scaled(*frame.size), self._choices.style)
        for region in self._choices.masks:
            if not (box := region.box(*frame.size)).clipped(*frame.size).area:
                raise UserError(
                    f"{self._path}: a --mask region lies outside its {frame.size[0]}×{frame.size[1]} picture"
                )
            mask(canvas, box)

    def finish(self) -> Redacted:
        """The frames must have been the ones that were analysed, and every track must lie within them."""
        path, frames = self._path, self._frames
        if not frames:
            raise UserError(f"{path}: it has no frame in the chosen period, so there is nothing to copy")
        if self._plan.frames not in (None, frames):
            raise UserError(f"{path}: it decoded differently the second time")
        check_length(self._plan, self._end, path)
        if self._unseen:
            raise UserError(f"{path}: track {min(self._unseen)} lies outside the picture, so it is another video's")
        self._spots.finish()
        faces = sum(map(is_face, self._plan.tracks.values()))
        counts = frames, len(self._plan.tracks) - faces, faces
        return Redacted(*counts, self._covered, self._cutter.tiles, has_overlay=bool(self._burnt_in))

    def _witness(self, frame: Frame, track_ids: list[int]) -> None:
        if self._plan.frames is not None and self._plan.times.get(frame.index) != frame.time_s:
            raise UserError(f"{self._path}: frame {frame.index} decoded differently the second time")
        marks = {track_id: self._plan.tracks[track_id][frame.index] for track_id in track_ids}
        self._frames, self._end = self._frames + 1, frame.index + 1
        self._unseen -= {track_id for track_id, mark in marks.items() if mark.box.clipped(*frame.size).area}
        self._spots.see(frame)
        if self._choices.with_tiles:
            self._cutter.see(frame)
        if self._choices.with_rows:
            self._covered += [Covered(frame.index, frame.time_s, *each) for each in marks.items()]
