"""Making one hit of a still's many sights of each plate.

The detector knows a plate largely by its surroundings, and boxes a large one loosely or in part. The reader knows the
characters, so it has a say in how far each sight is believed, and in which of them place the box.
"""

from typing import NamedTuple

import numpy as np

from ..core import Box, Detection, Image
from ..detection.merging import FAINTEST, grouped
from ..detection.odds import logit, probability
from ..reading.look import Look, Subject
from ..reading.outline import Outline
from ..reading.reader import shipped_reader
from ..reading.text import TWINS

_FOR_TEXT, _AGAINST_NO_PLATE = 4.0, 1.5  # log odds
_SHORTEST_TEXT = 4
_SURE = 0.9
_SMALL_PRINT = 5  # times less area than the plate that it is on
_AGREEING = 0.3  # IoU


class _Vote(NamedTuple):
    sight: Detection
    weight: float


def settled(luma: Image, sights: list[Detection], clear_size: float) -> list[Detection]:
    """Best first. Sights under `clear_size` are too small to read."""
    sure = [sight.box for sight in sights if sight.confidence >= _SURE]
    votes = [
        _vote(sight, shipped_reader().look(luma, Outline.round(sight)))
        if sight.box.size >= clear_size and not _is_small_print(sight.box, sure)
        else _Vote(sight, sight.confidence)
        for sight in sights
    ]
    ranked = sorted((vote for vote in votes if vote.sight.confidence >= FAINTEST), key=lambda vote: -vote.weight)
    groups = grouped([vote.sight.box for vote in ranked])
    return sorted((_verdict([ranked[i] for i in group]) for group in groups), key=lambda hit: -hit.confidence)


def _is_small_print(box: Box, plates: list[Box]) -> bool:
    return any(plate.area > _SMALL_PRINT * box.area and plate.overlap(box) > box.area / 2 for plate in plates)


def _vote(sight: Detection, look: Look) -> _Vote:
    text, chance = look.best
    legibility = look.confidence * (len(text) >= _SHORTEST_TEXT)
    if text.isdigit() or not any(mark.isdigit() and mark not in TWINS for mark in text):
        legibility /= 2  # it may as well be a telephone number or a word
    evidence = _FOR_TEXT * legibility - _AGAINST_NO_PLATE * look.framed * float(look.subjects[Subject.NO_PLATE])
    confidence = probability(logit(sight.confidence) + evidence)
    is_part = chance * float(look.subjects[Subject.PART_OF_A_PLATE])
    weight = confidence * (1 + 2 * legibility) * (1 - 0.8 * is_part)
    return _Vote(Detection(sight.box, confidence, sight.corners), weight)


def _verdict(votes: list[_Vote]) -> Detection:
    """The first is the weightiest."""
    leader = votes[0].sight
    boxes, weights = zip(*((s.box, weight) for s, weight in votes if s.box.iou(leader.box) > _AGREEING), strict=True)
    box = Box(*np.average(boxes, 0, weights).tolist())
    confidence = max(vote.sight.confidence for vote in votes)
    return Detection(box, confidence, box.corners_at(leader.box.outline_of(leader.corners)))
