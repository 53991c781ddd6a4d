"""One clearer picture of a plate from many frames, by aligning and averaging alone, so that nothing is invented."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from ..core import Image
from .outline import Outline

_MARGIN = (1.2, 1.4)
_ALIGNED = (0.9, 0.85)  # the characters; what lies round the plate may move differently
_ZOOM, _WIDEST = 4, 480
_ALIGNED_WIDTH = 128  # frames are compared at no more than this; finer would only cost time
_LEAST_LIKENESS = 0.75
_LIKENESS_SPREAD = 0.1  # below the typical frame's; a frame that is less alike shows something else
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)


class Patch(NamedTuple):
    """A plate and a little of what surrounds it, in the frame's own pixels."""

    luma: Image
    outline: Outline

    @classmethod
    def cut(cls, luma: Image, outline: Outline) -> "Patch":
        rows, columns = outline.grown(1.4, 1.9).bounds.slices(luma.shape[1], luma.shape[0])
        return cls(
            luma[rows, columns].copy(), outline._replace(centre=outline.centre - complex(columns.start, rows.start))
        )

    @classmethod
    def of_stack(cls, picture: Image) -> "Patch":
        height, width = picture.shape
        return cls(picture, Outline(complex(width, height) / 2, width / _MARGIN[0], height / _MARGIN[1] * 1j))


def stacked(reference: Patch, others: Sequence[Patch]) -> Image:
    """The mean of the reference and of those others that can be laid exactly on it, level and enlarged."""
    region = reference.outline.grown(*_MARGIN)
    size = _sized(region, min(_ZOOM * region.width, max(_WIDEST, region.width)))
    middle = reference.outline.grown(*_ALIGNED)
    small = _sized(middle, min(2 * middle.width, _ALIGNED_WIDTH))
    target, aligned = middle.cut(reference.luma, small), []
    for patch in (patch for patch in others if patch.luma.size):
        own = patch.outline.facing_as(region).grown(*_ALIGNED)
        with suppress(cv2.error):  # raised when the two have too little in common
            start = np.eye(2, 3, dtype=np.float32)
            likeness, warp = cv2.findTransformECC(target, own.cut(patch.luma, small), start, criteria=_CRITERIA)
            aligned.append(
                (likeness, _warped(own, warp, small).grown(*np.divide(_MARGIN, _ALIGNED).tolist()), patch.luma)
            )
    least = max(_LEAST_LIKENESS, np.median([likeness for likeness, _, _ in aligned] or 0) - _LIKENESS_SPREAD)
    layers = [(region, reference.luma), *((own, luma) for likeness, own, luma in aligned if likeness >= least)]
    total = sum(own.cut(luma, size, cv2.INTER_CUBIC).astype(np.float32) for own, luma in layers)
    return np.rint(total / len(layers)).astype(np.uint8)


def _sized(region: Outline, width: float) -> tuple[int, int]:
    return max(8, round(width)), max(8, round(width * region.height / region.width))


def _warped(outline: Outline, warp: Image, size: tuple[int, int]) -> Outline:
    """The outline whose cut is this one's, resampled by the affine `warp`."""
    across, down, (width, height) = outline.along / size[0], outline.down / size[1], size
    middle = np.array([width - 1, height - 1]) / 2
    moves = warp @ [*middle, 1] - middle, warp[:, 0] * width, warp[:, 1] * height
    shift, along, downward = (complex(x * across + y * down) for x, y in moves)
    return Outline(outline.centre + shift, along, downward)
