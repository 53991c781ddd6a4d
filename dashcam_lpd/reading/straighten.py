"""Cutting a plate out of a picture, level, upright and at the recogniser's size."""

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
_LEANS = np.linspace(-1.3, 1.3, 27)  # crop columns to a row
_LEAST_LEAN = 0.15  # the recogniser follows a slighter one by itself
_PLAIN_LEAN = 1.5  # times the votes for no lean; a blurred plate's edges point anywhere
_LIGHT_INK = 0.25


def straighten(luma: Image, outline: Outline) -> Image:
    """The plate, sheared so that its rows of characters are horizontal and their stems vertical."""
    return _upright(levelled(outline.grown(*MARGIN).cut(luma, CROP))[0])


def has_light_ink(crop: Image) -> bool:
    """Whether its characters are lighter than the plate. Ink covers less than paper, so it skews the shades."""
    middle = crop[12:36, 20:108].astype(np.float32)
    middle -= cv2.blur(middle, (31, 1))
    squares = middle * middle
    return bool((squares * middle).mean() > _LIGHT_INK * squares.mean() ** 1.5)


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
    return _resampled(crop, to_crop), to_crop


def _upright(crop: Image) -> Image:
    """Seen from above and aside, a plate's characters still lean once it is level. Their commonest edge is a stem's."""
    middle = crop[10:38, 10:118]
    across, down = cv2.Scharr(middle, cv2.CV_32F, 1, 0), cv2.Scharr(middle, cv2.CV_32F, 0, 1)
    steep = np.abs(down) < _LEANS[-1] * np.abs(across)
    across, down = across[steep], down[steep]
    places = np.rint((-down / across - _LEANS[0]) / (_LEANS[1] - _LEANS[0])).astype(np.intp)
    votes = np.convolve(np.bincount(places, across * across, len(_LEANS)), [1, 2, 3, 2, 1], "same")
    lean = float(_LEANS[votes.argmax()])
    if abs(lean) < _LEAST_LEAN or votes.max() <= _PLAIN_LEAN * votes[len(votes) // 2]:
        return crop
    zoom = 1 - 20 * abs(lean) / CROP[0]  # a leaning plate fills less of its outline's width
    return _resampled(crop, np.array([[zoom, lean, (1 - zoom) * CROP[0] / 2 - lean * CROP[1] / 2], [0, 1, 0]]))


def _resampled(crop: Image, to_crop: NDArray[np.float64]) -> Image:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(crop, to_crop, CROP, flags=flags, borderMode=cv2.BORDER_REPLICATE)
