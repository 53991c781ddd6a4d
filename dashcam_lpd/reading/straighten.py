"""Cutting a plate out of a picture, level and at the recogniser's size."""

import cv2
import numpy as np

from ..core import Box, Image
from ..preprocess import resample

CROP = (128, 48)
_MARGIN = (1.12, 1.2)
_STRIPS = 8
_RISES = np.array([0, *(sign * rise for rise in range(2, 28, 2) for sign in (1, -1))])  # crop rows, left to right
_ROWS = np.arange(CROP[1])[None, None] + np.rint(
    _RISES[:, None, None] * (np.arange(_STRIPS)[None, :, None] / _STRIPS - 0.5 + 0.5 / _STRIPS)
).astype(int)


def straighten(luma: Image, box: Box) -> Image:
    """The plate, sheared so that its rows of characters are horizontal."""
    crop = resample(luma, box.grown(*_MARGIN), CROP)
    # Characters are dense in vertical edges. At the right slope, that density starts and stops on the same rows.
    edges = cv2.absdiff(crop[:, 10:-6], crop[:, 8:-8]).astype(np.float32)
    strips = np.zeros((_STRIPS, 2 * CROP[1]), np.float32)  # rows outside the crop, negative ones too, read zeros
    density = cv2.resize(edges, (_STRIPS, CROP[1]), interpolation=cv2.INTER_AREA).T
    strips[:, 2 : CROP[1] - 1] = density[:, 3:] - density[:, :-3]
    profiles = strips[np.arange(_STRIPS)[None, :, None], _ROWS].sum(1)
    rise = float(_RISES[(profiles**2).sum(1).argmax()])
    if not rise:
        return crop
    zoom = 1 - 0.6 * abs(rise) / CROP[1]  # a tilted plate fills less of its box's height
    to_crop = np.array([[1, 0, 0], [rise / CROP[0], zoom, (1 - zoom) * CROP[1] / 2 - rise / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(crop, to_crop, CROP, flags=flags, borderMode=cv2.BORDER_REPLICATE)
