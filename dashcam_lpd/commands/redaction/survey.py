"""The first pass: finding every plate and face in a clip, faint ones too.

One tracker is set as `track`'s is, so that the ids are the same. An eager one for each kind of target has scans of its
own, takes weak hits, and follows a thing on after the last of them. It runs on over cuts, so that one which is not a
cut costs no cover. Its tracks are judged afterwards.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ...base.errors import UserError
from ...batch.workers import report_progress
from ...core import Detection, Frame, FrameResult
from ...core.settings import Settings
from ...core.tracks import Kind
from ...detection.conv import least_lead
from ...detection.targets import Target
from ...loop.follower import Follower
from ...loop.frame_loop import FrameLoop
from ...loop.recipe import Recipe
from ...loop.scanners import Finds, FindSource, InStepScanner
from ...loop.schedule import OffbeatScans, RegularScans, ScanSchedule
from ...tracking.eagerness import Eager
from ...tracking.policy import Policy
from .joining import joined
from .plan import Plan, Track, mark_of
from .trails import Trails

MAX_PLATES = 1000
SURVEY_SHARE = 0.4  # of the work of redacting a clip
_EAGER = Settings(min_confidence=0.4, hits_to_promote=1, spawn_confidence=0.4, hit_confidence=0.2, hold_back_s=2.0)
_FOR_FACES = replace(_EAGER, min_confidence=0.37, spawn_confidence=0.37, hit_confidence=0.3, scans_per_s=5)
_CHECKS_PER_S = 10  # of a steady plate by an eager tracker
_LARGE = 0.18  # of the frame's size, or of 720p's
_IF_LARGE = {"plate": 0.95, "face": 0.6}  # a cabin camera sees a face close up, and often turned away
_WHOLE_UP_TO = 960 * 540  # pixels


class _Relentless(Eager):
    """Runs on over cuts, and through a crowd."""

    def __init__(self, kind: Kind, fps: float) -> None:
        self._if_large = _IF_LARGE[kind]
        self.max_cars, self.patience = MAX_PLATES, max(1, round(fps / _CHECKS_PER_S))

    def ends_tracks(self, frame: Frame) -> bool:
        return False

    def may_spawn(self, hit: Detection, frame: Frame) -> bool:
        """A real thing that is large is plain to see. A large faint hit is not one, and would blot out the picture."""
        large = _LARGE * max(*frame.square_luma.shape, 1280)
        return hit.confidence >= min((hit.box.size / large) ** 2, self._if_large)


class _SharedScanner:
    """Finds what `track` would. Its glances go deeper than that, and are kept for the faint scanner."""

    def __init__(self, target: Target, policy: Policy, fps: float) -> None:
        self._scanner = InStepScanner(target, policy, RegularScans(policy, fps), _EAGER.least_new)
        self._least_lead = least_lead(policy.settings.least_new)
        self.finds: deque[Finds] = deque()

    def search(self, frame: Frame) -> Finds:
        self.finds.append(finds := self._scanner.search(frame))
        return finds._replace(leads=[lead for lead in finds.leads if lead.confidence > self._least_lead])


class _FaintScanner:
    """Scans for faint plates on its own schedule. In other frames it takes the usual finds, with a glance in each."""

    def __init__(self, target: Target, schedule: ScanSchedule, usual: _SharedScanner) -> None:
        self._target, self._schedule, self._usual = target, schedule, usual

    def search(self, frame: Frame) -> Finds:
        usual = self._usual.finds.popleft()
        if self._schedule.wants(frame):
            return Finds(self._target.scan(frame, _EAGER.least_new))
        if usual.has_glanced:
            return usual
        return Finds(usual.hits, self._target.glance(frame, self._schedule.shrink(frame), _EAGER.least_new))


class _FaceScanner:
    """A face that could be recognised is larger than a plate that could be read, so half the size will do."""

    def __init__(self, target: Target, schedule: ScanSchedule) -> None:
        self._target, self._schedule = target, schedule

    def search(self, frame: Frame) -> Finds:
        is_due, is_small = self._schedule.wants(frame), frame.square_luma.size <= _WHOLE_UP_TO
        if is_due and is_small:
            return Finds(self._target.scan(frame, _FOR_FACES.least_new))
        shrink = 2 if is_due else self._schedule.shrink(frame) and (2 if is_small else 4)
        return Finds(leads=self._target.glance(frame, shrink, _FOR_FACES.least_new))


class _SureTracks:
    """What a careful follower has given."""

    def __init__(self) -> None:
        self.times: dict[int, float] = {}
        self.cuts: list[int] = []
        self.size = (0, 0)
        self.tracks: dict[int, Track] = defaultdict(dict)

    def add(self, results: Iterable[FrameResult]) -> None:
        for result in results:
            frame = result.frame
            self.times[frame.index], self.size = frame.time_s, frame.size
            if frame.after_cut:
                self.cuts.append(frame.index)
            for plate in result.plates:
                self.tracks[plate.track_id][frame.index] = mark_of(plate, plate.state, "plate", frame.size)


def _eager(kind: Kind, scanner: FindSource, target: Target, settings: Settings, fps: float) -> Follower:
    policy = replace(Policy.for_recordings(settings), eagerness=_Relentless(kind, fps))
    return Follower.scanned_by(scanner, target, policy)


def _followers(
    usual: Recipe, numbering: Recipe, faces: Target | None, fps: float
) -> tuple[list[Follower], dict[Kind, Follower]]:
    """The careful ones, of which the first gives the ids, and the eager ones."""
    target, policy = usual.target(), Policy.for_recordings(usual.settings)
    scanner = _SharedScanner(target, policy, fps)
    careful = [Follower.scanned_by(scanner, target, policy)]
    eager: dict[Kind, Follower] = {}
    eager["plate"] = _eager("plate", _FaintScanner(target, OffbeatScans(policy, fps), scanner), target, _EAGER, fps)
    if faces:
        settings = replace(_FOR_FACES, every=usual.settings.every)
        schedule = RegularScans(Policy.for_recordings(settings), fps)
        eager["face"] = _eager("face", _FaceScanner(faces, schedule), faces, settings, fps)
    return careful if numbering == usual else [numbering.follower(fps), *careful], eager


def survey(
    path: Path,
    frames: Iterable[Frame],
    fps: float,
    expected_frames: int | None,
    usual: Recipe,
    numbering: Recipe,
    *,
    faces: Target | None,
    is_time_lapse: bool = False,
) -> Plan:
    """`numbering` gives the ids. It may ignore plates, so where it is not `usual`, what that finds is covered too."""
    careful, eager = _followers(usual, numbering, faces, fps)
    sure = [_SureTracks() for _ in careful]
    trails = {kind: Trails(faces if faces and kind == "face" else usual.target(), kind) for kind in eager}
    findings: list[_SureTracks | Trails] = [*sure, *trails.values()]
    with closing(FrameLoop(*careful, *eager.values()).run(frames, is_time_lapse=is_time_lapse)) as steps:
        for updates in steps:
            for found, update in zip(findings, updates, strict=True):
                found.add(update.results)
            for kind, follower in eager.items():
                if (index := follower.tracker.overflowed_at) is not None:
                    limit = f"{MAX_PLATES:,} {kind}s and look-alikes"
                    raise UserError(f"{path}: frame {index} is past the limit of {limit}, so not all could be covered")
            report_progress(SURVEY_SHARE / (expected_frames or math.inf), frames=0)
    return _plan(sure, trails, fps)


def _plan(sure: list[_SureTracks], trails: dict[Kind, Trails], fps: float) -> Plan:
    first, tracks, doubts = sure[0], [], []
    for kind, own in trails.items():
        numbered, *others = (list(found.tracks.values()) if kind == "plate" else [] for found in sure)
        faint = [track for found in others for track in found]
        for trail in own.all:
            if trail.is_real(fps):
                faint.append(trail.trimmed(fps, first.size))
            elif trail.hits:
                doubts.append(trail.trimmed(fps, first.size))
        tracks += joined(numbered, faint, first.cuts, len(first.times), fps)
    plan = Plan(dict(enumerate(tracks, 1)), first.times, len(first.times), doubts=doubts, has_faces="face" in trails)
    plan.fill_gaps()
    return plan
