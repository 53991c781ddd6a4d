"""Reducing overlapping hits to one for each plate."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Box, Detection

FAINTEST = 0.03
"""The least confidence of a convolutional detector's hit."""


def keep_best(hits: Iterable[Detection]) -> list[Detection]:
    """Best first, without any hit that overlaps a better one."""
    ranked = sorted(hits, key=lambda hit: -hit.confidence)
    return [ranked[group[0]] for group in grouped([hit.box for hit in ranked])]


def grouped(boxes: Sequence[Box]) -> list[list[int]]:
    """Their numbers. Each joins the first group with whose first box it shares over half of the smaller's area."""
    groups: dict[Box, list[int]] = {}
    for number, box in enumerate(boxes):
        leader = next((first for first in groups if box.overlap(first) > 0.5 * min(box.area, first.area)), box)
        groups.setdefault(leader, []).append(number)
    return list(groups.values())


def overlaps(boxes: NDArray[Any], box: NDArray[Any]) -> NDArray[Any]:
    """The area that each row of x, y, w, h shares with one box."""
    sides = np.minimum(boxes[:, :2] + boxes[:, 2:], box[:2] + box[2:]) - np.maximum(boxes[:, :2], box[:2])
    return np.asarray(sides.clip(0).prod(1))


def cluster(boxes: NDArray[Any], scores: NDArray[Any], average: bool) -> list[tuple[Box, float, int]]:
    """Group a scanner's many hits round the best ones: each group's box, best score and size."""
    order = np.argsort(-scores, kind="stable")
    boxes, scores = boxes[order], scores[order]
    groups: list[tuple[Box, float, int]] = []
    while len(boxes):
        shared, areas = overlaps(boxes, boxes[0]), boxes[:, 2] * boxes[:, 3]
        members = shared > 0.3 * (areas + areas[0] - shared)
        weights = scores[members] - scores[members].min() + 1
        box = np.average(boxes[members], 0, weights) if average else boxes[0]
        groups.append((Box(*box.tolist()), float(scores[0]), int(members.sum())))
        rest = ~members & (shared <= 0.5 * np.minimum(areas, areas[0]))
        boxes, scores = boxes[rest], scores[rest]
    return groups
