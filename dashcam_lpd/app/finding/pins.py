"""The user's own marks on a clip. They name a place and not an id, so they hold whatever is tracked afresh."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from ...base.errors import UserError
from ...base.packing import PackedGroups
from ...card.analysis import ClipAnalysis
from ...card.finished import TimedPlate
from ...card.records import ClipRecord
from ...card.replay import ClipReplay
from ...core import Plate
from ...core.spans import Span
from ...loop.drawn import DrawnBox, follow_drawn
from ...video.shuttle import Shuttle
from ..shares import Seconds, Shares, in_pixels
from .hauls import Exhibits

_SAME_FRAME_S, _SAME_PLATE = 0.02, 0.25
_REACH_S = 10  # either way, so that the answer comes while the user waits
_UNSEEN = 0.5  # the confidence in a box that only the user vouches for


class Pin(Struct, frozen=True):
    """There is a plate here."""

    time: Seconds
    box: Shares
    text: Annotated[str, Meta(max_length=40)] | None = None
    """What the user reads on it. Empty if they say that it cannot be read."""

    def track_in(self, exhibits: Exhibits) -> int | None:
        fits = [
            (in_pixels(self.box, exhibits.sizes[plate.track_id]).iou(plate.box), plate.track_id)
            for _, time_s, plate in exhibits.rows
            if abs(time_s - self.time) < _SAME_FRAME_S
        ]
        overlap, track_id = max(fits, default=(0, None))
        return track_id if overlap > _SAME_PLATE else None


@dataclass(frozen=True, kw_only=True)
class PinnedPlate(ClipAnalysis):
    """Follows one box both ways, and then reads it as a finished run's plates are read."""

    time_s: float
    box: Shares

    def __call__(self) -> ClipRecord:
        rows = PackedGroups(TimedPlate)
        for row in self._followed():
            rows.add("", row)
        if (first_s := min((row.time_s for row in rows[""]), default=None)) is None:
            raise UserError("that box is not in the picture")
        return ClipReplay(self.path, self.recipe, portraits=self.portraits, span=Span(first_s), rows=rows[""])()

    def _followed(self) -> Iterator[TimedPlate]:
        shuttle = Shuttle(self.path, span=Span(max(self.time_s - _REACH_S, 0), self.time_s + _REACH_S))
        index = shuttle.index_at(self.time_s)
        with closing(shuttle.frames_from(index, 1)) as frames:
            boxes = [DrawnBox(index, in_pixels(self.box, frame.size)) for frame in islice(frames, 1)]
        for _, frame, mark, hit in follow_drawn(shuttle.frames_from, boxes, [self.recipe.target()]):
            plate = Plate(1, mark.box, _UNSEEN, "tracked")
            if hit:
                box = hit.box.scaled(1 / frame.pixel_aspect, 1)
                plate = Plate(1, box, hit.confidence, "detected", outline=hit.box.outline_of(hit.corners))
            if mark.state != "extended" and (box := plate.box.clipped(*frame.size)).area:
                yield TimedPlate(frame.index, frame.time_s, replace(plate, box=box))
