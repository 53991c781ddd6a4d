"""Cutting a plate out of a picture, level and at the recogniser's size."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..core import Image
from .outline import Outline

CROP = (128, 48)
MARGIN = (1.12, 1.2)
_STRIPS = 8
_RISES = np.array([0, *(sign * rise for rise in range(2, 28, 2) for sign in (1, -1))])  # crop rows, left to right
_SHIFTS = np.rint(_RISES[:, None] * ((np.arange(_STRIPS) + 0.5) / _STRIPS - 0.5)).astype(int)
_PADDED = 2 * CROP[1]  # rows outside the crop read zeros
# For each strip, rise and row: where in the strips, end to end, a line at that rise passes.
_PLACES = (_SHIFTS.T[:, :, None] + np.arange(CROP[1])) % _PADDED + _PADDED * np.arange(_STRIPS)[:, None, None]


def straighten(luma: Image, outline: Outline) -> Image:
    """The plate, sheared so that its rows of characters are horizontal."""
    return levelled(outline.grown(*MARGIN).cut(luma, CROP))[0]


def levelled(crop: Image) -> tuple[Image, NDArray[np.float64]]:
    """The crop made level, and the affine matrix from its pixels back to the given crop's."""
    # Characters are dense in vertical edges. At the right slope, that density starts and stops on the same rows.
    edges = cv2.absdiff(crop[:, 10:-6], crop[:, 8:-8]).astype(np.float32)
    strips = np.zeros((_STRIPS, _PADDED), np.float32)
    density = cv2.resize(edges, (_STRIPS, CROP[1]), interpolation=cv2.INTER_AREA).T
    strips[:, 2 : CROP[1] - 1] = density[:, 3:] - density[:, :-3]
    profiles = strips.take(_PLACES).sum(0)
    rise = float(_RISES[(profiles**2).sum(1).argmax()])
    if not rise:
        return crop, np.eye(2, 3)
    zoom = 1 - 0.6 * abs(rise) / CROP[1]  # a tilted plate fills less of its box's height
    to_crop = np.array([[1, 0, 0], [rise / CROP[0], zoom, (1 - zoom) * CROP[1] / 2 - rise / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(crop, to_crop, CROP, flags=flags, borderMode=cv2.BORDER_REPLICATE), to_crop
