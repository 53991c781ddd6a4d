"""What to cover in each frame of a clip."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ...core import Box, Detection, Mark, Plate
from ...core.geometry import LEVEL
from ...core.spans import WHOLE, Span
from ...core.tracks import Kind
from .overlay import Overlay
from .shapes import Shape, shapes_of

Track = dict[int, Mark]
"""By frame."""

_WITHIN = 0.7  # of a box's area: the detector's is often larger than the thing


def is_face(track: Track) -> bool:
    return next(iter(track.values())).kind == "face"


def is_cut(box: Box, size: Sequence[int]) -> bool:
    """By the edge of a picture of this size."""
    left, top, right, bottom = box.edges
    return min(left, top, size[0] - right, size[1] - bottom) < 1


def is_same_place(a: Box, b: Box) -> bool:
    return a.iou(b) > 0.4


def mark_of(hit: Detection | Plate, state: str, kind: Kind, size: Sequence[int]) -> Mark:
    """A box that is cut does not bound its outline, so all of it counts."""
    outline = LEVEL if is_cut(hit.box, size) else hit.box.outline_of(hit.corners)
    return Mark(hit.box, hit.confidence, state, outline, kind)


@dataclass
class Plan:
    tracks: dict[int, Track] = field(default_factory=dict)
    """By id."""
    times: dict[int, float] = field(default_factory=dict)
    """When frames were seen to be, by index. The video that is rendered must agree."""
    frames: int | None = None
    """How many frames were analysed. None for a user's own boxes, which stand for the whole clip."""
    is_vouched: bool = True
    """Whether the plan is known to be this very file's."""
    knows_stream: bool = True
    """Whether it is also known to be for the stream in hand, which matters only in a file of several."""
    tracked: tuple[int, int] | None = None
    """The first and last frames with a row, if it is `track`'s. That may have been given a period, and has no rows for
    frames that repeat the end of an earlier clip."""
    doubts: list[Track] = field(default_factory=list)
    """What was followed, judged to be neither a plate nor a face, and left clear."""
    span: Span = WHOLE
    """The part of the clip that was searched."""
    has_faces: bool = False
    """Whether faces were searched for too."""
    overlay: Overlay | None = None
    """The burnt-in text. None if it has not been looked for."""

    def without_those_in(self, regions: Sequence[Box], size: tuple[int, int]) -> "Plan":
        """Less the tracks that never leave the regions."""

        def leaves(track: Track) -> bool:
            seen = [mark.box.clipped(*size) for mark in track.values() if regions and mark.state != "extended"]
            return not seen or any(max(map(box.overlap, regions)) < _WITHIN * box.area for box in seen)

        tracks = {track_id: track for track_id, track in self.tracks.items() if leaves(track)}
        return replace(self, tracks=tracks, doubts=list(filter(leaves, self.doubts)))

    def with_overlay(self, overlay: Overlay, size: tuple[int, int]) -> "Plan":
        """Its words are often taken for plates."""
        return replace(self.without_those_in([word.scaled(*size) for word in overlay.words], size), overlay=overlay)

    def renumbered(self, numbers: Mapping[int, int]) -> "Plan":
        """Only these frames, by their new numbers."""

        def part(track: Track) -> Track:
            return {numbers[index]: mark for index, mark in track.items() if index in numbers}

        tracks = {key: own for key, track in self.tracks.items() if (own := part(track))}
        times = {numbers[index]: time_s for index, time_s in self.times.items() if index in numbers}
        return replace(self, tracks=tracks, times=times, doubts=list(filter(None, map(part, self.doubts))))

    def add_beyond(self, searched: "Plan", first: int, last: int) -> None:
        """Take a search's plates from outside these frames. One that leads to a track of ours joins it."""
        for track in (track for track in searched.tracks.values() if not is_face(track)):
            for end, step in ((first, -1), (last, 1)):
                beyond = {index: mark for index, mark in track.items() if (index - end) * step > 0}
                meeting = (t for t in self.tracks.values() if end in t and end in track and end + step not in t)
                if (
                    joined := next((t for t in meeting if is_same_place(t[end].box, track[end].box)), None)
                ) is not None:
                    joined |= beyond | joined
                elif beyond:
                    self.tracks[max(self.tracks) + 1] = beyond

    def add_faces(self, searched: "Plan") -> None:
        for track in searched.tracks.values():
            if is_face(track):
                self.tracks[max(self.tracks, default=0) + 1] = track
        self.has_faces = True

    def fill_gaps(self) -> None:
        for track in self.tracks.values():
            for first, last in pairwise(sorted(track)):
                for index in range(first + 1, last):
                    box = track[first].box.towards(track[last].box, (index - first) / (last - first))
                    track[index] = track[first]._replace(box=box, confidence=0.0, state="interpolated")

    def covers(self) -> dict[int, list[tuple[int, Shape]]]:
        """For each frame, the id and shape of everything to cover."""
        by_frame = defaultdict(list)
        for track_id, track in self.tracks.items():
            for index, shape in shapes_of(track).items():
                by_frame[index].append((track_id, shape))
        return by_frame
