"""Searching a photo, which gets one look and has no track to judge. A large false cover spoils it, so the more of it
a hit takes up, the surer that must be."""

import math
from collections.abc import Iterator

import numpy as np

from ...core import Box, Image, Mark
from ...detection.odds import logit
from ...detection.targets import Target
from ...loop.stills import find_plates, within_picture
from ...loop.tiles import scan_in_tiles
from ...vision.preprocess import to_luma
from .plan import mark_of

_LEAST_PLATE, _SURE_FACE = 0.07, 0.8
_PLATE_BARS = (0.01, 0.05, 0.2), (_LEAST_PLATE, 0.6, 0.8)
"""Shares of the photo's area, and the confidence that they need."""
_AMONG_PEOPLE_BARS = (0.001, 0.005, 0.05), (0.3, 0.9, 0.98)
"""The plate detector has seen few people, and takes their clothes and banners for plates."""
_FACE_SHARE, _FACE_BAR, _FACE_SLOPE = 0.002, -3.0, 0.75
"""At that share, a face needs these log odds; and this much more for each rise of 1 in the share's log."""
_ALONE = 1.2  # more, in a photo with no sure face
_WORTH_A_LOOK = 0.2


def search_photo(picture: Image, plates: Target, faces: Target | None) -> Iterator[tuple[Mark, bool]]:
    """Each hit that is to be covered or shown as a doubt, and whether it is to be covered."""
    luma, size = to_luma(picture), picture.shape[1::-1]
    seen = within_picture(scan_in_tiles(picture, faces), *size) if faces else []
    people = [_person(hit.box) for hit in seen if hit.confidence >= _SURE_FACE]
    for hit in find_plates(picture, plates.detector, _LEAST_PLATE):
        is_among_people = any(map(hit.box.overlap, people))
        bar = np.interp(hit.box.area / luma.size, *(_AMONG_PEOPLE_BARS if is_among_people else _PLATE_BARS))
        yield mark_of(hit, "detected", "plate", size), bool(hit.confidence >= bar) or plates.vouches(luma, hit)
    for hit in seen:
        odds = _FACE_BAR + _FACE_SLOPE * math.log(hit.box.area / luma.size / _FACE_SHARE) + _ALONE * (not people)
        if (is_likely := logit(hit.confidence) >= odds) or hit.confidence >= _WORTH_A_LOOK:
            yield mark_of(hit, "detected", "face", size), is_likely


def _person(face: Box) -> Box:
    return Box(face.cx - 2 * face.h, face.y - face.h / 2, 4 * face.h, 8 * face.h)
