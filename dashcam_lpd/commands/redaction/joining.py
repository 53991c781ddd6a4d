"""Making one set of tracks from those of several trackers, and carrying each a little beyond its ends."""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from ...core import Box, Mark
from .plan import Track, is_same_place

_EXTEND_S = 0.06
_VELOCITY_FRAMES = 4


def joined(sure: list[Track], faint: list[Track], cuts: list[int], frames: int, fps: float) -> list[Track]:
    """The sure ones come first, in their order."""
    tracks = list(_combine(sure, [part for track in faint for part in _split(track, cuts)]).values())
    for track in tracks:
        _extend(track, math.ceil(_EXTEND_S * fps), frames, cuts, sure)
    return tracks


def _extend(track: Track, count: int, frames: int, cuts: list[int], sure: list[Track]) -> None:
    """Lengthen both ends, over a cut too, in case it is not one."""
    was_seen = any(mark.state != "tracked" for mark in track.values())
    for step in (1, -1):
        for index, mark in _extension(track, step, count):
            box, is_past_cut = track[index - step].box, bisect(cuts, index) != bisect(cuts, index - step)
            # A split track goes on in its other part; and a sure plate in this place has its own cover, for --keep.
            is_taken = is_past_cut and (
                not was_seen or any(index in t and is_same_place(t[index].box, box) for t in sure)
            )
            if is_taken or not 0 <= index < frames:
                break
            track[index] = mark


def _split(track: Track, cuts: list[int]) -> list[Track]:
    return [{i: track[i] for i in scene} for _, scene in groupby(sorted(track), partial(bisect, cuts))]


def _combine(sure: list[Track], faint: list[Track]) -> dict[int, Track]:
    """The sure tracks, numbered as they appear. A faint one joins the sure one that it mostly lies on, if any."""
    tracks = dict(enumerate(sure, 1))
    by_frame = defaultdict(list)
    for track_id, track in tracks.items():
        for index, mark in track.items():
            by_frame[index].append((track_id, mark.box))
    for track in sorted(faint, key=min):
        shared = Counter(
            i for index, mark in track.items() for i, box in by_frame[index] if is_same_place(box, mark.box)
        )
        owner = next(iter(shared)) if len(shared) == 1 else 0
        if owner and shared[owner] >= 0.8 * len(track.keys() & tracks[owner].keys()):
            tracks[owner] = track | tracks[owner]
        else:
            # Only what no sure track covers, or keeping one car readable could never work.
            rest = {
                i: mark for i, mark in track.items() if not any(is_same_place(box, mark.box) for _, box in by_frame[i])
            }
            for run in _runs(rest):
                tracks[len(tracks) + 1] = run
    return tracks


def _runs(track: Track) -> list[Track]:
    runs: list[Track] = []
    for index in sorted(track):
        if not runs or index - 1 not in runs[-1]:
            runs.append({})
        runs[-1][index] = track[index]
    return runs


def _extension(track: Track, step: int, count: int) -> Iterator[tuple[int, Mark]]:
    """Carry an end of the track on along its motion, in a box that grows with the doubt."""
    end = max(track) if step > 0 else min(track)
    inner = next(end - step * back for back in range(_VELOCITY_FRAMES, -1, -1) if end - step * back in track)
    box, span = track[end].box, abs(end - inner) or 1
    dx, dy = (box.cx - track[inner].box.cx) / span, (box.cy - track[inner].box.cy) / span
    for ahead in range(1, count + 1):
        doubt = 0.5 * ahead * math.hypot(dx, dy)
        moved = Box.around(box.cx + dx * ahead, box.cy + dy * ahead, box.w + doubt, box.h + doubt / 2)
        yield end + step * ahead, track[end]._replace(box=moved, confidence=0.0, state="extended")
