"""Searching a photo, which gets one look and has no track to judge."""

from collections.abc import Iterator

import numpy as np

from ...core import Detection, Image, Mark
from ...detection.faces import face_target
from ...detection.targets import Target
from ...loop.stills import find_plates
from ...loop.tiles import scan_in_tiles
from ...vision.preprocess import to_luma
from .plan import mark_of

_LEAST = {"plate": 0.07, "face": 0.1}
_BARS = {"plate": ((0.05, 0.25), (0.07, 0.5)), "face": ((0.05, 0.25), (0.3, 0.6))}
"""Sizes, as shares of the photo's, and the confidence that they need. A large false cover spoils the picture."""


def search_photo(picture: Image, plates: Target, *, faces: bool) -> Iterator[tuple[Mark, bool]]:
    """Each hit, and whether it is to be covered."""
    luma, size = to_luma(picture), picture.shape[1::-1]
    for hit in find_plates(picture, plates.detector, _LEAST["plate"]):
        mark = mark_of(hit, "detected", "plate", size)
        yield mark, _is_likely(mark, max(size)) or plates.vouches(luma, hit)
    for hit in scan_in_tiles(picture, face_target()) if faces else ():
        if hit.confidence >= _LEAST["face"] and min((box := hit.box.clipped(*size))[2:]) >= 1:
            mark = mark_of(Detection(box, hit.confidence, hit.corners), "detected", "face", size)
            yield mark, _is_likely(mark, max(size))


def _is_likely(mark: Mark, photo_size: int) -> bool:
    return bool(mark.confidence >= np.interp(mark.box.size / photo_size, *_BARS[mark.kind]))
