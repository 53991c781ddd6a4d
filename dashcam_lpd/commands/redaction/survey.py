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
from dataclasses import replace
from functools import partial
from itertools import chain, groupby

from ...batch.workers import report_progress
from ...core import Box, Detection, Frame, FrameResult, Mark
from ...core.settings import Settings
from ...detection.targets import Target
from ...loop.chronicle import Chronicle
from ...loop.follower import Follower
from ...loop.frame_loop import FrameLoop
from ...loop.recipe import Recipe
from ...loop.scanners import Finds, InStepScanner
from ...loop.schedule import OffbeatScans, RegularScans, ScanSchedule
from ...tracking.eagerness import Eager
from ...tracking.matching import match
from ...tracking.policy import Policy
from ...tracking.tracker import CarTracker
from .plan import Plan, Track, mark_of

MAX_PLATES = 1000
_EAGER = Settings(min_confidence=0.4, hits_to_promote=2, spawn_confidence=0.3, hit_confidence=0.2, hold_back_s=2.0)
_CHECKS_PER_S = 10  # of a steady plate by the eager tracker
_LARGE = 0.18  # of the frame's size, or of 720p's
_EXTEND_S = 0.4
_VELOCITY_FRAMES = 4


class CrowdedError(Exception):
    """There are more plates in view than can be followed, so some would stay readable."""


class _Relentless(Eager):
    """Runs on over cuts, and through a crowd."""

    def __init__(self, fps: float) -> None:
        self.max_cars, self.patience = MAX_PLATES, max(1, round(fps / _CHECKS_PER_S))

    def ends_tracks(self, frame: Frame) -> bool:
        return False

    def may_spawn(self, hit: Detection, frame: Frame) -> bool:
        """A real plate that is large is plain to see. A large faint hit is not one, and would blot out the picture."""
        large = _LARGE * max(*frame.square_luma.shape, 1280)
        return hit.confidence >= min((hit.box.size / large) ** 2, 0.95)


class _FaintScanner:
    """Scans for faint plates on its own schedule. In other frames it glances, and takes the usual scanner's hits."""

    def __init__(self, target: Target, schedule: ScanSchedule, usual: InStepScanner) -> None:
        self._target, self._schedule, self._usual = target, schedule, usual

    def search(self, frame: Frame) -> Finds:
        if self._schedule.wants(frame):
            return Finds(self._target.scan(frame, _EAGER.least_new))
        return Finds(self._usual.last.hits, self._target.glance(frame, self._schedule.shrink(frame), _EAGER.least_new))


class _Findings:
    """What one follower has given."""

    def __init__(self) -> None:
        self.times: dict[int, float] = {}
        self.cuts: list[int] = []
        self.tracks: dict[int, Track] = defaultdict(dict)
        self.candidates: list[Track] = []
        self._recent: list[Track] = []

    def add(self, results: Iterable[FrameResult]) -> None:
        for result in results:
            index, size = result.frame.index, result.frame.size
            self.times[index] = result.frame.time_s
            if result.frame.after_cut:
                self.cuts.append(index)
            for plate in result.plates:
                hit = Detection(plate.box, plate.confidence, plate.corners)
                self.tracks[plate.track_id][index] = mark_of(hit, plate.state, "plate", size)
            self._link_candidates(index, [mark_of(hit, "candidate", "plate", size) for hit in result.candidates])

    def _link_candidates(self, index: int, hits: list[Mark]) -> None:
        recent = [track for track in self._recent if index - 1 in track]
        matched = match([hit.box for hit in hits], [track[index - 1].box for track in recent])
        self._recent = [recent[matched[i]] if i in matched else {} for i in range(len(hits))]
        self.candidates += [track for track in self._recent if not track]
        for track, hit in zip(self._recent, hits, strict=True):
            track[index] = hit


def _followers(usual: Recipe, numbering: Recipe, fps: float) -> list[Follower]:
    """The one that gives the ids is first, and the eager one last."""
    target, policy = usual.target(), Policy.for_recordings(usual.settings)
    scanner = InStepScanner(target, policy, RegularScans(policy, fps))
    careful = Follower(scanner, CarTracker(target, policy), Chronicle(usual.settings))
    eager = Follower(
        _FaintScanner(target, OffbeatScans(policy, fps), scanner),
        CarTracker(target, replace(Policy.for_recordings(_EAGER), eagerness=_Relentless(fps))),
        Chronicle(_EAGER),
    )
    return [careful, eager] if numbering == usual else [numbering.follower(fps), careful, eager]


def survey(
    frames: Iterable[Frame],
    fps: float,
    expected_frames: int | None,
    usual: Recipe,
    numbering: Recipe,
    *,
    is_time_lapse: bool = False,
) -> Plan:
    """`numbering` gives the ids. It may ignore plates, so where it is not `usual`, what that finds is covered too."""
    followers = _followers(usual, numbering, fps)
    findings = [_Findings() for _ in followers]
    with closing(FrameLoop(*followers).run(frames, is_time_lapse=is_time_lapse)) as steps:
        for updates in steps:
            for found, update in zip(findings, updates, strict=True):
                found.add(update.results)
            if (index := followers[-1].tracker.overflowed_at) is not None:
                raise CrowdedError(f"frame {index} is past the limit of {MAX_PLATES:,} plates and look-alikes")
            report_progress(0.4 / (expected_frames or math.inf), frames=0)
    return _plan(findings, fps)


def _plan(findings: list[_Findings], fps: float) -> Plan:
    times, cuts = findings[0].times, findings[0].cuts
    sure, *others = (list(found.tracks.values()) for found in findings)
    faint = [part for track in chain(*others, findings[-1].candidates) for part in _split(track, cuts)]
    plan = Plan(_combine(sure, faint), times, len(times))
    for track in plan.tracks.values():
        _extend(track, math.ceil(_EXTEND_S * fps), len(times), cuts, sure)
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
        yield end + step * ahead, track[end]._replace(box=moved, confidence=0.0, state="extended")
