"""The first pass: finding every plate in a clip, faint ones too.

There are two trackers. One has the defaults, so that ids are those that `track` gives. The other is eager: it
has scans of its own as well, takes weak hits, and follows a plate on after the last of them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing

from ..card.workers import report_progress
from ..core import Box, Detection, Detector, Frame, FrameResult
from ..detection import as_inspector
from ..pipeline import scan
from ..settings import Settings
from ..threads import run_ahead
from ..tracking.matching import match
from ..tracking.tracker import CarTracker
from ..video.reader import VideoFile
from .plan import Mark, Plan, Track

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


class _Gathered:
    def __init__(self) -> None:
        self.tracks: dict[int, Track] = defaultdict(dict)
        self.candidates: list[Track] = []
        self._recent: list[Track] = []

    def add(self, results: Iterable[FrameResult]) -> None:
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


def survey(video: VideoFile, detector: Detector, every: int | None) -> Plan:
    usual, eager = Settings(every=every), _EAGER
    interval = usual.scan_interval(video.fps)
    usual_tracker = CarTracker(as_inspector(detector), usual)
    eager_tracker = CarTracker(as_inspector(detector), eager, patience=max(1, round(video.fps / _CHECKS_PER_S)))
    sure, faint, plan = _Gathered(), _Gathered(), Plan()

    def scans(frame: Frame) -> tuple[Frame, list[Detection], list[Detection]]:
        usual_hits = scan(frame, detector, usual.least_new) if frame.index % interval == 0 else []
        # Out of step, so that the two see different frames. The first frame may be the only one.
        is_due = frame.index % interval == interval // 2 or frame.index == 0
        return frame, usual_hits, _believable(frame, scan(frame, detector, eager.least_new)) if is_due else usual_hits

    with closing(run_ahead(map(scans, video.frames()), 16)) as ahead:
        for frame, usual_hits, hits in ahead:
            plan.times[frame.index] = frame.time_s
            sure.add(usual_tracker.update(frame, usual_hits))
            faint.add(eager_tracker.update(frame, hits))
            report_progress(0.4 / (video.expected_frames or math.inf), frames=0)
    sure.add(usual_tracker.finish())
    faint.add(eager_tracker.finish())
    plan.frames = len(plan.times)
    plan.tracks = _combine(list(sure.tracks.values()), [*faint.tracks.values(), *faint.candidates])
    for track in plan.tracks.values():
        for step in (1, -1):
            _extend(track, step, math.ceil(_EXTEND_S * video.fps), plan.frames)
    plan.fill_gaps()
    return plan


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


def _extend(track: Track, step: int, count: int, frames: int) -> None:
    """Carry an end of the track on along its motion, in a box that grows with the doubt."""
    end = max(track) if step > 0 else min(track)
    inner = next(end - step * back for back in range(_VELOCITY_FRAMES, -1, -1) if end - step * back in track)
    box, span = track[end].box, abs(end - inner) or 1
    dx, dy = (box.cx - track[inner].box.cx) / span, (box.cy - track[inner].box.cy) / span
    # A plate that was barely glimpsed gets a short extension: most such are not plates at all.
    for ahead in range(1, min(count, len(track) + 2) + 1):
        if 0 <= end + step * ahead < frames:
            doubt = 0.5 * ahead * math.hypot(dx, dy) + 0.3 * box.w * ahead / count
            moved = Box.around(box.cx + dx * ahead, box.cy + dy * ahead, box.w + doubt, box.h + doubt / 2)
            track[end + step * ahead] = Mark(moved, state="extended")
