"""Reducing overlapping hits to one for each plate."""

from collections.abc import Iterable

from ..core import Detection


def keep_best(hits: Iterable[Detection], max_overlap: float = 0.5) -> list[Detection]:
    """Best first, without any hit that shares more than `max_overlap` of the smaller box with a better one."""
    kept: list[Detection] = []
    for hit in sorted(hits, key=lambda hit: -hit.confidence):
        if all(hit.box.overlap(box) <= max_overlap * min(hit.box.area, box.area) for box, _ in kept):
            kept.append(hit)
    return kept
