"""Whether two sights are of one plate. Each likeness is a correlation, from -1 to 1."""

import cv2
import numpy as np

from ..core import Box, Image
from ..vision.preprocess import resample

_CHARACTERS = (0.8, 0.7)  # of the box, which leaves out the rim that all plates share
_COLUMNS = 32
_SLACK = (8, 6)
_SCALES = (0.9, 1.0, 1.1)


def of_surroundings(luma: Image, box: Box, other_luma: Image, other: Box) -> float:
    """All that a small plate has to go by. Many cars are alike in this."""
    before = resample(luma, Box.around(box.cx, box.cy, box.size * 2.0, box.size * 1.2), (40, 24))
    now = resample(other_luma, Box.around(other.cx, other.cy, other.size * 2.2, other.size * 1.4), (44, 28))
    return _best_fit(before, now)


def of_characters(luma: Image, box: Box, other_luma: Image, other: Box) -> float:
    inner = box.grown(*_CHARACTERS)
    columns, rows = _COLUMNS, min(max(6, round(_COLUMNS * inner.h / inner.w)), 4 * _COLUMNS)
    strokes, size = _strokes(luma, inner, (columns, rows)), (columns + _SLACK[0], rows + _SLACK[1])
    around = Box.around(other.cx, other.cy, inner.w * size[0] / columns, inner.h * size[1] / rows)
    scales = (scale * other.size / box.size for scale in _SCALES)
    return max(_best_fit(strokes, _strokes(other_luma, around.grown(scale, scale), size)) for scale in scales)


def _strokes(luma: Image, region: Box, size: tuple[int, int]) -> Image:
    patch = resample(luma, region, size).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(patch, (3, 3), 0.6) - cv2.blur(patch, (7, 1)))


def _best_fit(patch: Image, larger: Image) -> float:
    return float(cv2.matchTemplate(larger, patch, cv2.TM_CCOEFF_NORMED).max())
