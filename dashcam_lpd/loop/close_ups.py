"""Hits that fill much of a still. The detector knows a plate largely by its surroundings, so the reader has a say."""

from ..core import Box, Detection, Image
from ..core.geometry import tilt_degrees
from ..detection.targets import Target
from ..video.frames import frame_from_array

_CONCEIVABLE, _LIKELY, _SURE = 0.05, 0.6, 0.95
_GIANT = 0.4  # of the picture's size; at that scale a whole car has much the look of a plate
_MOST = 0.55  # of the picture's area
_LEVEL_DEGREES = 12


def reconsidered(luma: Image, hits: list[Detection], target: Target) -> list[Detection]:
    """The hits, less the doubtful giants; or the whole picture, if that is a plate."""
    whole = Box(0, 0, *luma.shape[::-1])
    hits = [hit for hit in hits if hit.box.size < _GIANT * whole.size or hit.confidence >= _LIKELY]
    giants = [hit for hit in hits if hit.box.size >= _GIANT * whole.size]
    if not any(_stands_apart(hit, whole) for hit in giants) and (confidence := _as_one_plate(luma, whole, target)):
        return [Detection(whole, max([confidence, *(hit.confidence for hit in giants)]))]
    return hits


def _stands_apart(hit: Detection, whole: Box) -> bool:
    """Whether it is plainly a plate with a margin. A hit on most of a cut-out one often lacks an end character."""
    is_plain = hit.confidence >= _SURE or hit.box.size >= 2 * _GIANT * whole.size
    return is_plain and (hit.box.area < _MOST * whole.area or abs(tilt_degrees(hit.corners)) > _LEVEL_DEGREES)


def _as_one_plate(luma: Image, whole: Box, target: Target) -> float:
    """The confidence that the picture is a plate cut out with no margin, or 0."""
    [look] = target.inspect(frame_from_array(luma, 0, 0.0), [whole])
    filling = Detection(whole, max(look.confidence, _LIKELY))
    is_plate = look.confidence >= _SURE or (look.confidence >= _CONCEIVABLE and target.vouches(luma, filling))
    return filling.confidence if is_plate else 0.0
