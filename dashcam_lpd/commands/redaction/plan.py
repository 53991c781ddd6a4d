"""What to cover in each frame of a clip."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from ...core import Box, Mark
from ...detection.targets import Target

Track = dict[int, Mark]
"""By frame."""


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
    may_skip_start: bool = False
    """Whether it is `track`'s, which has no rows for first frames that repeat the end of an earlier clip."""

    def add_start(self, start: "Plan") -> None:
        """Take the tracks of a survey that reached our first frame. One that leads to a track of ours joins it."""
        first = min(map(min, self.tracks.values()))
        ours = [track for track in self.tracks.values() if first in track]
        for track in start.tracks.values():
            earlier = {index: mark for index, mark in track.items() if index < first}
            joined = next((t for t in ours if first in track and t[first].box.iou(track[first].box) > 0.4), None)
            if joined is not None and min(joined) == first:
                joined |= earlier
            elif earlier:
                self.tracks[max(self.tracks) + 1] = earlier

    def fill_gaps(self) -> None:
        for track in self.tracks.values():
            for first, last in pairwise(sorted(track)):
                for index in range(first + 1, last):
                    box = track[first].box.towards(track[last].box, (index - first) / (last - first))
                    track[index] = Mark(box, 0.0, "interpolated")

    def covers(self, target: Target) -> dict[int, list[tuple[int, Box]]]:
        """For each frame, the id and padded box of everything to cover."""
        by_frame = defaultdict(list)
        for track_id, track in self.tracks.items():
            for index, mark in track.items():
                neighbours = (track[near].box for near in (index - 1, index + 1) if near in track)
                by_frame[index].append((track_id, target.padded(mark.box, *neighbours)))
        return by_frame
