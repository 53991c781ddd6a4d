"""YUV luma, Gaussian blur and histogram equalisation; and cutting windows out of a picture."""

from collections.abc import Callable

import cv2
import numpy as np

from .core import Box, Image, Scene

_HISTOGRAM_SAMPLES = 128  # along the short side


def to_luma(picture: Image) -> Image:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def blur(luma: Image) -> Image:
    return cv2.GaussianBlur(luma, (3, 3), 0)


def equalisation_table(luma: Image) -> Image:
    """Histogram equalisation, averaged with a linear stretch.

    Pure equalisation gives a lit plate in a dark frame only the top two or three levels, which erases its characters.
    """
    step = max(1, min(luma.shape) // _HISTOGRAM_SAMPLES)
    counts = np.bincount(luma[::step, ::step].ravel(), minlength=256)
    used = np.flatnonzero(counts)
    stretch = np.clip((np.arange(256) - used[0]) / max(used[-1] - used[0], 48), 0, 1)
    return np.rint(127.5 * (stretch + (counts.cumsum() - counts / 2) / counts.sum())).astype(np.uint8)


def preprocess(luma: Image, bgr: Callable[[], Image] | None = None) -> Scene:
    blurred = blur(luma)
    return Scene(luma, cv2.LUT(blurred, equalisation_table(luma), dst=blurred), bgr)


def resample(picture: Image, region: Box, size: tuple[int, int]) -> Image:
    """The region at `size` (width, height), to sub-pixel accuracy. Beyond the picture, its edge is repeated."""
    step_x, step_y = region.w / size[0], region.h / size[1]
    x, y = region.x, region.y
    shrink = int(min(step_x, step_y))
    if shrink >= 2:  # interpolation alone would alias
        part = picture[region.slices(picture.shape[1], picture.shape[0])]
        rows, columns = part.shape[0] // shrink, part.shape[1] // shrink
        if rows and columns:
            picture = cv2.resize(
                part[: rows * shrink, : columns * shrink], (columns, rows), interpolation=cv2.INTER_AREA
            )
            x, y = (x - int(max(x, 0))) / shrink, (y - int(max(y, 0))) / shrink
            step_x, step_y = step_x / shrink, step_y / shrink
    to_source = np.array([[step_x, 0, x + step_x / 2 - 0.5], [0, step_y, y + step_y / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
