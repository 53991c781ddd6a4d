"""Searching a photo, which gets one look and has no track to judge."""

from collections.abc import Iterator

import numpy as np

from ...core import Box, Detection, Image, Mark
from ...detection.targets import Target
from ...loop.stills import find_plates
from ...loop.tiles import scan_in_tiles
from ...vision.preprocess import to_luma
from .plan import mark_of

_LEAST_PLATE, _LEAST_FACE, _SURE_FACE = 0.07, 0.1, 0.8
# Shares of the photo's area, and the confidence that they need: a large false cover spoils the picture.
_PLATE_BARS = (0.02, 0.1), (_LEAST_PLATE, 0.6)
_AMONG_PEOPLE_BARS = (0.001, 0.005, 0.05), (0.3, 0.9, 0.99)
_FACE_BARS = (0.001, 0.01), (0.3, 0.6)


def search_photo(picture: Image, plates: Target, faces: Target | None) -> Iterator[tuple[Mark, bool]]:
    """Each hit, and whether it is to be covered."""
    luma, size = to_luma(picture), picture.shape[1::-1]
    seen = [_clipped(hit, *size) for hit in (scan_in_tiles(picture, faces) if faces else ())]
    seen = [hit for hit in seen if hit.confidence >= _LEAST_FACE and min(hit.box.w, hit.box.h) >= 1]
    people = [_person(hit.box) for hit in seen if hit.confidence >= _SURE_FACE]
    for hit in find_plates(picture, plates.detector, _LEAST_PLATE):
        # The plate detector has seen few people, and takes their clothes and banners for plates.
        is_among_people = any(map(hit.box.overlap, people))
        bar = np.interp(hit.box.area / luma.size, *(_AMONG_PEOPLE_BARS if is_among_people else _PLATE_BARS))
        yield mark_of(hit, "detected", "plate", size), bool(hit.confidence >= bar) or plates.vouches(luma, hit)
    for hit in seen:
        bar = np.interp(hit.box.area / luma.size, *_FACE_BARS)
        yield mark_of(hit, "detected", "face", size), bool(hit.confidence >= bar)


def _clipped(hit: Detection, width: int, height: int) -> Detection:
    return Detection(hit.box.clipped(width, height), hit.confidence, hit.corners)


def _person(face: Box) -> Box:
    return Box(face.cx - 2 * face.h, face.y - face.h / 2, 4 * face.h, 8 * face.h)
