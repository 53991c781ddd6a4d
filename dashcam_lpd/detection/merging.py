"""Reducing overlapping hits to one for each plate."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Box, Detection


def keep_best(hits: Iterable[Detection], max_overlap: float = 0.5) -> list[Detection]:
    """Best first, without any hit that shares more than `max_overlap` of the smaller box with a better one."""
    kept: list[Detection] = []
    for hit in sorted(hits, key=lambda hit: -hit.confidence):
        if all(hit.box.overlap(box) <= max_overlap * min(hit.box.area, box.area) for box, _ in kept):
            kept.append(hit)
    return kept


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
