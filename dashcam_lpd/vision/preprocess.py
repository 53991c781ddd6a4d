"""YUV luma, Gaussian blur and histogram equalisation; and cutting windows out of a picture."""

from collections.abc import Callable

import cv2
import numpy as np

from ..core import Box, Image, Scene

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


def preprocess(
    luma: Image, bgr: Callable[[], Image] | None = None, min_confidence: float = 0.0, rows: range | None = None
) -> Scene:
    blurred = blur(luma)
    return Scene(luma, cv2.LUT(blurred, equalisation_table(luma), dst=blurred), bgr, min_confidence, rows)


def halved(picture: Image) -> Image:
    even = picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2]
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def shrunk(picture: Image, factor: int) -> Image:
    """By 2, 3 or 4, less any odd rows and columns. Halving first is three times as fast as averaging 3×3 pixels."""
    rows, columns = picture.shape[0] // factor, picture.shape[1] // factor
    half = halved(picture[: rows * factor, : columns * factor])
    return cv2.resize(half, (columns, rows))


def resample(picture: Image, region: Box, size: tuple[int, int]) -> Image:
    """The region at `size` (width, height), to sub-pixel accuracy. Beyond the picture, its edge is repeated."""
    step_x, step_y = region.w / size[0], region.h / size[1]
    x, y = region.x, region.y
    if min(step_x, step_y) >= 2:  # interpolation alone would alias; halving is by far OpenCV's fastest way to shrink
        part = picture[region.slices(picture.shape[1], picture.shape[0])]
        if part.size:
            picture, x, y = part, x - int(max(x, 0)), y - int(max(y, 0))
        while min(step_x, step_y) >= 2 and part.size and min(picture.shape[:2]) >= 2:
            picture, x, y, step_x, step_y = halved(picture), x / 2, y / 2, step_x / 2, step_y / 2
    to_source = np.array([[step_x, 0, x + step_x / 2 - 0.5], [0, step_y, y + step_y / 2 - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
