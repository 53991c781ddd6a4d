"""Matching hits to cars through a quadtree, by IoU and scale."""

from collections.abc import Sequence

from pyqtree import Index

from ..core import Box

_MIN_IOU = 0.2
_MAX_SCALE_CHANGE = 1.6


def _squared(box: Box) -> Box:
    """Plates are thin, so a bump in the road would leave two sightings of one with no overlap at all."""
    return Box.around(box.cx, box.cy, max(box.w, 0.8 * box.h), max(box.h, 0.8 * box.w))


def similarity(a: Box, b: Box) -> float:
    """The IoU of two boxes if they can be the same plate, and 0 if not."""
    if max(a.size, b.size) > _MAX_SCALE_CHANGE * min(a.size, b.size):
        return 0.0
    iou = _squared(a).iou(_squared(b))
    return iou if iou >= _MIN_IOU else 0.0


def similar_pairs(cars: Sequence[Box], hits: Sequence[Box]) -> list[tuple[float, int, int]]:
    """(similarity, car index, hit index) for every pair that can be the same plate."""
    if not cars or not hits:
        return []
    corners = [_squared(box).edges for box in cars]
    lefts, tops, rights, bottoms = zip(*corners, strict=True)
    # pyqtree can split without end on boxes outside its bounds, so the bounds take in all, and the tree is shallow.
    tree = Index((min(lefts), min(tops), max(rights), max(bottoms)), max_items=8, max_depth=4)
    for car, bounds in enumerate(corners):
        tree.insert(car, bounds)
    pairs = (
        (similarity(cars[car], box), car, hit)
        for hit, box in enumerate(hits)
        for car in tree.intersect(_squared(box).edges)
    )
    return [pair for pair in pairs if pair[0]]


def match(cars: Sequence[Box], hits: Sequence[Box]) -> dict[int, int]:
    """Car index to hit index, one to one, the most similar pairs first."""
    matched: dict[int, int] = {}
    taken = set()
    for _, car, hit in sorted(similar_pairs(cars, hits), reverse=True):
        if car not in matched and hit not in taken:
            matched[car] = hit
            taken.add(hit)
    return matched
