"""The first pass: finding every plate in a clip, faint ones too.

One tracker is set as `track`'s is, so that the ids are the same. Another is eager: it has scans of its own as well,
takes weak hits, and follows a plate on after the last of them. It runs on over cuts, so that one which is not a cut
costs no cover, and its tracks are split afterwards.
"""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, groupby

from ..card.analysis import Recipe
from ..card.workers import report_progress
from ..core import Box, Detection, Frame, FrameResult
from ..cuts import CutDetector
from ..detection import as_inspector, load_detector
from ..pipeline import scan
from ..settings import Settings
from ..threads import run_ahead
from ..tracking.matching import match
from ..tracking.tracker import CarTracker
from .plan import Mark, Plan, Track

MAX_PLATES = 1000
_EAGER = Settings(
    min_confidence=0.4,
    hits_to_promote=2,
    spawn_confidence=0.3,
    hit_confidence=0.2,
    hold_back_s=2.0,
    keep_unconfirmed=True,
)
_CHECKS_PER_S = 10  # of a steady plate by the eager tracker
_EXTEND_S = 0.4
_VELOCITY_FRAMES = 4


class CrowdedError(Exception):
    """There are more plates in view than can be followed, so some would stay readable."""


class _Follower:
    """A tracker, and the tracks that it has given."""

    def __init__(self, tracker: CarTracker) -> None:
        self.tracker = tracker
        self.tracks: dict[int, Track] = defaultdict(dict)
        self.candidates: list[Track] = []
        self._recent: list[Track] = []

    def update(self, frame: Frame, hits: list[Detection]) -> None:
        self._add(self.tracker.update(frame, hits))

    def finish(self) -> list[Track]:
        self._add(self.tracker.finish())
        return list(self.tracks.values())

    def _add(self, results: Iterable[FrameResult]) -> None:
        for result in results:
            index = result.frame.index
            for plate in result.plates:
                self.tracks[plate.track_id][index] = Mark(plate.box, plate.confidence, plate.state)
            recent = [track for track in self._recent if index - 1 in track]
            matched = match([hit.box for hit in result.candidates], [track[index - 1].box for track in recent])
            self._recent = [recent[matched[i]] if i in matched else {} for i in range(len(result.candidates))]
            self.candidates += [track for track in self._recent if not track]
            for track, hit in zip(self._recent, result.candidates, strict=True):
                track[index] = Mark(*hit, "candidate")


def survey(frames: Iterable[Frame], fps: float, expected_frames: int | None, usual: Recipe, numbering: Recipe) -> Plan:
    """`numbering` gives the ids. It may ignore plates, so where it is not `usual`, what that finds is covered too."""
    recipes = [numbering] if numbering == usual else [numbering, usual]
    followers = [_Follower(CarTracker(as_inspector(load_detector(r.detector)), r.settings)) for r in recipes]
    detector, interval = load_detector(usual.detector), usual.settings.scan_interval(fps)
    patience = max(1, round(fps / _CHECKS_PER_S))
    eager = _Follower(CarTracker(as_inspector(detector), _EAGER, patience, max_cars=MAX_PLATES, ends_at_cuts=False))
    plan, cut_detector, cuts = Plan(), CutDetector(), list[int]()

    def scans(frame: Frame) -> tuple[Frame, list[list[Detection]]]:
        hits = [
            scan(frame, load_detector(recipe.detector), recipe.settings.least_new)
            if frame.index % recipe.settings.scan_interval(fps) == 0
            else []
            for recipe in recipes
        ]
        if is_cut := cut_detector.is_cut(frame.luma):
            cuts.append(frame.index)
        # Out of step, so that the two see different frames. A scene's first frame may be its only one.
        is_due = frame.index % interval == interval // 2 or frame.index == 0 or is_cut
        return frame, [*hits, _believable(frame, scan(frame, detector, _EAGER.least_new)) if is_due else hits[-1]]

    with closing(run_ahead(map(scans, frames), 16)) as ahead:
        for frame, hits in ahead:
            plan.times[frame.index] = frame.time_s
            for follower, own_hits in zip([*followers, eager], hits, strict=True):
                follower.update(frame, own_hits)
            if eager.tracker.has_overflowed:
                raise CrowdedError(f"frame {frame.index} is past the limit of {MAX_PLATES:,} plates and look-alikes")
            report_progress(0.4 / (expected_frames or math.inf), frames=0)
    sure, *others = (follower.finish() for follower in [*followers, eager])
    faint = [part for track in chain(*others, eager.candidates) for part in _split(track, cuts)]
    plan.frames, plan.tracks = len(plan.times), _combine(sure, faint)
    for track in plan.tracks.values():
        _extend(track, math.ceil(_EXTEND_S * fps), plan.frames, cuts, sure)
    plan.fill_gaps()
    return plan


def _extend(track: Track, count: int, frames: int, cuts: list[int], sure: list[Track]) -> None:
    """Lengthen both ends, over a cut too, in case it is not one."""
    was_seen = any(mark.state != "tracked" for mark in track.values())
    for step in (1, -1):
        for index, mark in _extension(track, step, count):
            box, is_past_cut = track[index - step].box, bisect(cuts, index) != bisect(cuts, index - step)
            # A split track goes on in its other part; and a sure plate in this place has its own cover, for --keep.
            is_taken = is_past_cut and (not was_seen or any(index in t and _same(t[index].box, box) for t in sure))
            if is_taken or not 0 <= index < frames:
                break
            track[index] = mark


def _split(track: Track, cuts: list[int]) -> list[Track]:
    return [{i: track[i] for i in scene} for _, scene in groupby(sorted(track), partial(bisect, cuts))]


def _believable(frame: Frame, hits: list[Detection]) -> list[Detection]:
    """A real plate that is large is plain to see. A large faint hit is not one, and would blot out the picture."""
    widths = [hit.box.w / frame.square_luma.shape[1] for hit in hits]
    return [hit for hit, width in zip(hits, widths, strict=True) if hit.confidence >= min(4 * width, 0.6)]


def _combine(sure: list[Track], faint: list[Track]) -> dict[int, Track]:
    """The sure tracks, numbered as they appear. A faint one joins the sure one that it mostly lies on, if any."""
    tracks = dict(enumerate(sure, 1))
    by_frame = defaultdict(list)
    for track_id, track in tracks.items():
        for index, mark in track.items():
            by_frame[index].append((track_id, mark.box))
    for track in sorted(faint, key=min):
        shared = Counter(i for index, mark in track.items() for i, box in by_frame[index] if _same(box, mark.box))
        owner = next(iter(shared)) if len(shared) == 1 else 0
        if owner and shared[owner] >= 0.8 * len(track.keys() & tracks[owner].keys()):
            tracks[owner] = track | tracks[owner]
        else:
            # Only what no sure track covers, or keeping one car readable could never work.
            rest = {i: mark for i, mark in track.items() if not any(_same(box, mark.box) for _, box in by_frame[i])}
            for run in _runs(rest):
                tracks[len(tracks) + 1] = run
    return tracks


def _same(a: Box, b: Box) -> bool:
    return a.iou(b) > 0.4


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
    # A plate that was barely glimpsed gets a short extension: most such are not plates at all.
    for ahead in range(1, min(count, len(track) + 2) + 1):
        doubt = 0.5 * ahead * math.hypot(dx, dy) + 0.3 * box.w * ahead / count
        moved = Box.around(box.cx + dx * ahead, box.cy + dy * ahead, box.w + doubt, box.h + doubt / 2)
        yield end + step * ahead, Mark(moved, state="extended")
