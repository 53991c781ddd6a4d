"""One vehicle's plate, from its first hit to its end."""

import math
from collections import deque

from ..core import Box, Detection, Frame, Image, Mark
from . import likeness
from .eagerness import UNCONFIRMED
from .kcf import Kcf
from .policy import Policy

_KCF_REFRESH_S = 0.3
_WELL_SEEN = 5  # hits
_STEADY_CONFIDENCE = 0.9
_HOPEFUL_CONFIDENCE = 0.8
_STEADY_CHECK_S = 0.09
_STEADY_SURPRISE = 0.15  # plate sizes
_CALM_IOU = 0.65  # of where it is with where it was expected
_SETTLING_S = 0.25
_SAME_CHARACTERS = 0.6  # 90% of pairs of one real plate score more, and 3% of pairs of two on like cars
_GLIMPSE_CAUTION = 10
_LONGEST_RUN = 4  # times the hits that are usually needed


class Car:
    """Time may run either way: a car that is traced back gets earlier and earlier frames."""

    def __init__(self, frame: Frame, hit: Detection, policy: Policy) -> None:
        self._settings, self._eagerness = policy.settings, policy.eagerness
        self.track_id: int | None = None
        self.box, self.confidence = hit
        self.velocity = (0.0, 0.0)
        """Pixels a second."""
        self.growth = 0.0
        """The log of the width's change in a second."""
        self.hits = 1
        self.misses = 0
        """Failed looks since the last hit."""
        self.born = self.last_hit = frame.index
        self._outline = hit.box.outline_of(hit.corners)
        self.marks = {frame.index: self._mark("detected")}
        self._best = hit
        self.last_seen = hit.box
        self._recent = deque([hit.confidence], _LONGEST_RUN * policy.hits_to_promote)
        self._time_s = self._hit_s = frame.time_s
        self._hit_luma = frame.square_luma
        self._surprise = 1.0
        self._calm_s = 0.0
        self._patience = 1
        self.is_coasting = False
        self._kcf: Kcf | None = None
        self._kcf_s = 0.0
        self._kcf_failed = False
        self._clearest: tuple[Image, Box] | None = None
        self._remember_if_clear(hit)

    @property
    def unseen_s(self) -> float:
        return abs(self._time_s - self._hit_s)

    @property
    def ttl_s(self) -> float:
        """The time it has left without a hit."""
        full = self._settings.candidate_ttl_s if self.track_id is None else self._settings.known_ttl_s
        return full - self.unseen_s

    def is_proven(self, needed: int) -> bool:
        """Whether its last `needed` looks, misses included, were sure. A sign's best are often as good as a plate's."""
        doubt = 1 - self._settings.min_confidence
        if self._is_cut(self.box.grown(1.4, 1.4)):
            doubt /= self._eagerness.edge_caution
        # The longer a thing has been in doubt, the more chances it has had of a lucky run.
        run = min(max(needed, self.hits // 2), _LONGEST_RUN * needed)
        return self.hits >= needed and sum(list(self._recent)[-run:]) >= run * (1 - doubt)

    def was_beyond_doubt(self, clear_size: float) -> bool:
        """At one hit, which must do for a plate that has gone. A sign does not come and go like that."""
        doubt = (1 - self._settings.min_confidence) / _GLIMPSE_CAUTION
        return self._best.box.size >= clear_size and self._best.confidence >= 1 - doubt

    @property
    def last_sight(self) -> tuple[Image, Detection]:
        return self._hit_luma, Detection(self.last_seen, self.confidence, self.last_seen.corners_at(self._outline))

    @property
    def clearest_sight(self) -> tuple[Image, Box]:
        return self._clearest or (self._hit_luma, self.last_seen)

    @property
    def hits_between_opinions(self) -> int:
        """A second opinion is dear, so a thing that stays doubtful is asked about ever less often."""
        return 1 + self.hits // 10

    def _is_cut(self, box: Box) -> bool:
        return box.clipped(*self._hit_luma.shape[::-1]).area < 0.999 * box.area

    @property
    def is_lost(self) -> bool:
        """Out of sight for so long that only a full scan can find it again."""
        return self.misses > 0 and self.unseen_s > self._settings.max_gap_s and not self.is_clinging

    @property
    def is_clinging(self) -> bool:
        """Whether KCF alone is keeping a well-seen plate."""
        if self._kcf_failed or self.hits < _WELL_SEEN:
            return False
        return self._eagerness.lets_cling(
            is_known=self.track_id is not None,
            is_recent=self.unseen_s < self._settings.known_ttl_s,
            is_cut_by_edge=self._is_cut(self.box),
        )

    @property
    def is_settled(self) -> bool:
        """Known, sure at its last look, and for a while now just where it was expected."""
        is_sure = self.track_id is not None and not self.misses and self.confidence >= _STEADY_CONFIDENCE
        return is_sure and self._calm_s >= _SETTLING_S

    @property
    def needs_look(self) -> bool:
        """A sure plate that moves as expected is left to KCF for a few frames, and so is a lasting doubtful one."""
        sure = self.track_id is not None and self.confidence >= _STEADY_CONFIDENCE
        doubtful = self.track_id is None and self.hits > _WELL_SEEN and self.confidence < _HOPEFUL_CONFIDENCE
        can_wait = (sure or doubtful) and self._surprise < _STEADY_SURPRISE and not self.misses
        return not (self.is_lost or self.is_coasting or (can_wait and self.unseen_s < _STEADY_CHECK_S * self._patience))

    def advance(self, frame: Frame, patience: int = 1) -> None:
        """Move to the next frame, by velocity and then by KCF. A steady car coasts for all but one in `patience`."""
        self._patience = patience
        is_steady = self.hits > 1 and self._surprise < _STEADY_SURPRISE
        self.is_coasting = is_steady and (frame.index + (self.track_id or 0)) % patience > 0
        step_s, self._time_s = abs(frame.time_s - self._time_s), frame.time_s
        if self.misses and self.unseen_s > self._settings.max_gap_s:  # a long extrapolation is a guess, so it slows
            fade = math.exp(-step_s)
            self.velocity, self.growth = (self.velocity[0] * fade, self.velocity[1] * fade), 0.0
        scale = math.exp(self.growth * min(step_s, 0.5))
        expected = self.box.moved(self.velocity[0] * step_s, self.velocity[1] * step_s).grown(scale, scale)
        found = None
        if not (self._kcf_failed or self.is_lost):
            found = expected if self.is_coasting else self._follow(frame.square_luma, expected)
        self._kcf_failed = found is None
        self._calm_s = self._calm_s + step_s if found and found.iou(expected) > _CALM_IOU else 0.0
        self.box = found or expected
        self._surprise = math.dist(found[:2], expected[:2]) / expected.size if found else 1.0
        if found and self.misses and step_s:  # with no hits to learn from, KCF's word on the motion is all there is
            vx, vy = self.velocity
            self.velocity = vx + 0.3 * (found.x - expected.x) / step_s, vy + 0.3 * (found.y - expected.y) / step_s
        if not self.is_lost:
            self.marks[frame.index] = self._mark(UNCONFIRMED if self.misses else "tracked")

    def _follow(self, luma: Image, expected: Box) -> Box | None:
        if self._kcf is None:  # started only now, as many a hit is never followed
            self._kcf, self._kcf_s = Kcf(self._hit_luma, self.last_seen), self._hit_s
        found = self._kcf.find(luma, expected)
        if found and self._kcf.is_spent:
            self._kcf, self._kcf_s = Kcf(luma, found), self._time_s
        return found

    def hit(self, frame: Frame, hit: Detection) -> None:
        """The plate was seen: correct the box, and with it KCF, and restore the time to live."""
        self._learn_motion(hit.box)
        self._close_gap(frame.index, hit.box)
        error = math.dist((hit.box.cx, hit.box.cy), (self.box.cx, self.box.cy)) / hit.box.size
        self._surprise = max(self._surprise, error)
        stale = abs(frame.time_s - self._kcf_s) > _KCF_REFRESH_S * self._patience or error > _STEADY_SURPRISE
        if stale or self._kcf_failed:
            self._kcf = None
        self._kcf_failed = False
        self.box, self.confidence = hit
        self.last_seen, self.last_hit = hit.box, frame.index
        self._hit_luma, self._hit_s = frame.square_luma, frame.time_s
        self.hits, self.misses = self.hits + 1, 0
        self._recent.append(hit.confidence)
        self._outline = hit.box.outline_of(hit.corners)
        self._best = max(self._best, hit, key=lambda seen: seen.confidence)
        self.marks[frame.index] = self._mark("detected")
        self._remember_if_clear(hit)

    def _remember_if_clear(self, hit: Detection) -> None:
        """The last sight before a plate is hidden often shows it half hidden."""
        if hit.confidence >= _STEADY_CONFIDENCE and not self._is_cut(hit.box):
            self._clearest = self._hit_luma, hit.box

    def _mark(self, state: str) -> Mark:
        return Mark(self.box, self.confidence, state, self._outline)

    def miss(self, frame: Frame) -> None:
        self.misses += 1
        self._recent.append(0.0)
        if frame.index in self.marks:
            self.marks[frame.index] = self.marks[frame.index]._replace(state=UNCONFIRMED)

    def lose(self) -> None:
        """Too long has passed to follow it, so only its looks can tell it from another car in the same place."""
        self.misses, self._kcf_failed = self.misses + 1, True
        self.velocity, self.growth = (0.0, 0.0), 0.0

    def _learn_motion(self, seen: Box) -> None:
        elapsed_s, before = max(self.unseen_s, 1 / 120), self.last_seen  # network frames come in bursts
        share = 1.0 if self.hits == 1 else 1 - math.exp(-elapsed_s / 0.1)
        vx, vy = self.velocity
        self.velocity = (
            vx + share * ((seen.cx - before.cx) / elapsed_s - vx),
            vy + share * ((seen.cy - before.cy) / elapsed_s - vy),
        )
        growth = self.growth + (1 - math.exp(-elapsed_s / 0.4)) * (
            math.log(seen.size / before.size) / elapsed_s - self.growth
        )
        self.growth = min(max(growth, -1.5), 1.5)

    def _close_gap(self, index: int, seen: Box) -> None:
        """With both ends known, correct the frames since the last hit."""
        if not self._eagerness.fills_gap(was_lost=self.is_lost or self.misses > self.hits):
            return
        for between in range(min(index, self.last_hit) + 1, max(index, self.last_hit)):
            if between in self.marks:
                share, guess = (between - self.last_hit) / (index - self.last_hit), self.marks[between]
                box = self.last_seen.towards(seen, share)
                if not self._kcf_failed:  # KCF held on, and knows of bumps that a straight line does not
                    cx, cy = (
                        guess.box.cx + share * (seen.cx - self.box.cx),
                        guess.box.cy + share * (seen.cy - self.box.cy),
                    )
                    box = Box.around(cx, cy, box.w, box.h)
                self.marks[between] = guess._replace(box=box, state="tracked")

    def likeness(self, luma: Image, box: Box) -> float:
        """How well the surroundings of `box` correlate with this plate's at its last hit, from -1 to 1."""
        return likeness.of_surroundings(self._hit_luma, self.last_seen, luma, box)

    def has_other_characters(self, luma: Image, box: Box, clear_size: float) -> bool:
        """Whether the plate at `box` is plainly not this one. Only two large, whole sights can show that."""
        if self._clearest is None or self._is_cut(box):
            return False
        own_luma, own = self._clearest
        is_clear = min(own.size, box.size) >= clear_size
        return is_clear and likeness.of_characters(own_luma, own, luma, box) < _SAME_CHARACTERS
