"""Hits that fill much of a still. The detector knows a plate largely by its surroundings, so the reader has a say."""

import math

from ..core import Box, Detection, Image
from ..detection.targets import Target
from ..reading.reader import shipped_reader
from ..video.frames import frame_from_array
from ..vision.preprocess import resample

_LIKELY, _SURE = 0.6, 0.95
_GIANT = 0.4  # of the picture's size; at that scale a whole car has much the look of a plate
_READ_AT = 256  # pixels


def reconsidered(luma: Image, hits: list[Detection], target: Target) -> list[Detection]:
    """The hits, less the doubtful giants; or the whole picture, if that is a plate."""
    whole = Box(0, 0, *luma.shape[::-1])
    hits = [hit for hit in hits if hit.box.size < _GIANT * whole.size or hit.confidence >= _LIKELY]
    large = [hit for hit in hits if hit.box.size >= _GIANT * whole.size]
    is_found = any(hit.confidence >= _SURE or hit.box.size >= 2 * _GIANT * whole.size for hit in large)
    if not is_found and (filling := _filling_plate(luma, whole, target)):
        return [filling]
    return hits


def _filling_plate(luma: Image, whole: Box, target: Target) -> Detection | None:
    """The whole picture, if it is a plate cut out with no margin."""
    [look] = target.inspect(frame_from_array(luma, 0, 0.0), [whole])
    if look.confidence < 0.05:
        return None
    scale = min(1, _READ_AT / whole.size)
    small = resample(luma, whole, (math.ceil(whole.w * scale), math.ceil(whole.h * scale)))
    guesses = shipped_reader().read(small, Box(0, 0, *small.shape[::-1])).candidates
    is_legible = any(len(text) >= 4 and probability >= 0.2 for text, probability in guesses)
    return Detection(whole, max(look.confidence, _LIKELY)) if is_legible or look.confidence >= _SURE else None
