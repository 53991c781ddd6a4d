"""Searching a photo, which gets one look and has no track to judge. A large false cover spoils it, so the more of it
a hit takes up, the surer that must be."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...core import Box, Detection, Image, Mark
from ...detection.odds import logit
from ...detection.targets import Target
from ...loop.stills import find_plates, within_picture
from ...loop.tiles import scan_in_tiles
from ...vision.preprocess import to_luma
from .plan import mark_of

_LEAST_PLATE, _SURE_PLATE, _SURE_FACE = 0.07, 0.9, 0.95
_PLATE_BARS = (0.01, 0.05, 0.2), (_LEAST_PLATE, 0.6, 0.8)
"""Shares of the photo's area, and the confidence that they need."""
_AMONG_PEOPLE_BARS = (0.001, 0.005, 0.05), (0.3, 0.9, 0.98)
"""The plate detector has seen few people, and takes their clothes and banners for plates."""
_LEAST_WORD = 0.35  # among people, a fainter hit that has a text is a banner
_PORTRAIT = 0.001  # of the photo, in faces; a street's passers-by take up less
_FACE_SHARE, _FACE_BAR, _FACE_SLOPE = 0.002, -1.5, 0.65
"""Up to that share, a face needs these log odds; and this much more for each rise of 1 in the share's log."""
_ON_A_BODY = 1.2  # more, where hands and necks are
_WITH_NO_JUDGE = 1.5  # less, as such a model is less sure of real faces
_WORTH_A_LOOK = 0.1


def search_photo(picture: Image, plates: Target, faces: Target | None) -> Iterator[tuple[Mark, bool]]:
    """Each hit that is to be covered or shown as a doubt, and whether it is to be covered."""
    size = picture.shape[1::-1]
    seen = within_picture(scan_in_tiles(picture, faces), *size) if faces else []
    sure = [hit.box for hit in seen if hit.confidence >= _SURE_FACE]
    for hit, is_likely in _judged_plates(picture, plates, sure):
        yield mark_of(hit, "detected", "plate", size), is_likely
    for hit in seen:
        bar = _face_bar(hit.box, sure, size) - _WITH_NO_JUDGE * (not (faces and faces.judge))
        if (is_likely := logit(hit.confidence) >= bar) or hit.confidence >= _WORTH_A_LOOK:
            yield mark_of(hit, "detected", "face", size), is_likely


def _judged_plates(picture: Image, plates: Target, faces: list[Box]) -> Iterator[tuple[Detection, bool]]:
    luma, hits = to_luma(picture), find_plates(picture, plates.detector, _LEAST_PLATE)
    is_of_people = sum(face.area for face in faces) > _PORTRAIT * luma.size and not any(
        hit.confidence >= _SURE_PLATE and plates.vouches(luma, hit) for hit in hits
    )
    for hit in hits:
        is_among_people = is_of_people or any(hit.box.overlap(_person(face)) for face in faces)
        bar = np.interp(hit.box.area / luma.size, *(_AMONG_PEOPLE_BARS if is_among_people else _PLATE_BARS))
        may_be_vouched = not is_among_people or hit.confidence >= _LEAST_WORD
        yield hit, bool(hit.confidence >= bar) or (may_be_vouched and plates.vouches(luma, hit))


def _face_bar(box: Box, sure: list[Box], size: Sequence[int]) -> float:
    """The log odds that a hit needs, given the photo's sure faces."""
    largeness = math.log(max(box.area / math.prod(size) / _FACE_SHARE, 1))
    is_on_a_body = any(box.cy > face.y + face.h and _person(face).overlap(box) > 0.7 * box.area for face in sure)
    company = math.log1p(sum(_are_in_a_row(box, face) for face in sure))
    return _FACE_BAR + _FACE_SLOPE * largeness + _ON_A_BODY * is_on_a_body - company


def _are_in_a_row(face: Box, other: Box) -> bool:
    """People who are as far off have faces of a like size, at a like height."""
    return abs(math.log(face.size / other.size)) < 0.45 and abs(face.cy - other.cy) < 1.5 * other.size


def _person(face: Box) -> Box:
    return Box(face.cx - 2 * face.h, face.y - face.h / 2, 4 * face.h, 8 * face.h)
