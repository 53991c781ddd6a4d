"""The pictures that cascades read. Each keeps its input's geometry, except the feature map, which halves it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core import Image, Scene
from ...vision.jit import compiled
from ...vision.preprocess import blur

MARGIN = 2
"""How far beyond a window any channel looks."""
CODES = 512
MAP_PARAMETERS = 15


def vertical_edges(level: Image) -> Image:
    return cv2.convertScaleAbs(cv2.Sobel(blur(level), cv2.CV_16S, 1, 0))


@compiled
def census(level: Image) -> NDArray[np.int32]:
    """The modified census transform: nine bits that say which pixels of a 3×3 block are above its mean.

    It is also the local SMQT of that block at one level, as SMQT's first level is this same split at the mean.
    """
    height, width = level.shape
    codes = np.zeros((height, width), np.int32)
    for y in range(1, height - 1):
        above, middle, below, out = level[y - 1], level[y], level[y + 1], codes[y, 1:]
        for x in range(width - 2):
            a, b, c = np.int32(above[x]), np.int32(above[x + 1]), np.int32(above[x + 2])
            d, e, f = np.int32(middle[x]), np.int32(middle[x + 1]), np.int32(middle[x + 2])
            g, h, i = np.int32(below[x]), np.int32(below[x + 1]), np.int32(below[x + 2])
            mean = np.int32((a + b + c + d + e + f + g + h + i) * 7282 >> 16)  # exactly // 9 in this range, and faster
            out[x] = (
                (a > mean) * 256 + (b > mean) * 128 + (c > mean) * 64
                + (d > mean) * 32 + (e > mean) * 16 + (f > mean) * 8
                + (g > mean) * 4 + (h > mean) * 2 + (i > mean)
            )  # fmt: skip
    return codes


def feature_map(level: Image, weights: NDArray[np.float32]) -> Image:
    """tanh of a 2×2 subsampling of tanh of a 3×3 convolution, with pixels in and out scaled from -1..1 to 0..255."""
    kernel = weights[:9].reshape(3, 3)
    even = level[: level.shape[0] // 2 * 2, : level.shape[1] // 2 * 2]
    convolved = np.tanh(cv2.filter2D(even, cv2.CV_32F, kernel / 127.5, delta=float(weights[9] - kernel.sum())))
    return cv2.convertScaleAbs(np.tanh(_subsample(convolved, weights)), alpha=127.5, beta=127.5)


@compiled
def _subsample(convolved: NDArray[np.float32], weights: NDArray[np.float32]) -> NDArray[np.float32]:
    out = np.empty((convolved.shape[0] // 2, convolved.shape[1] // 2), np.float32)
    a, b, c, d, bias = weights[10], weights[11], weights[12], weights[13], weights[14]
    for y in range(out.shape[0]):
        upper, lower = convolved[2 * y], convolved[2 * y + 1]
        for x in range(out.shape[1]):
            out[y, x] = a * upper[2 * x] + b * upper[2 * x + 1] + c * lower[2 * x] + d * lower[2 * x + 1] + bias
    return out


def colour_corrected(scene: Scene) -> Image:
    """Grey-world white balance, then a gamma that brings the mean to mid-grey; as blurred luma."""
    luma = scene.luma
    if scene.bgr:
        bgr = scene.bgr()
        means = bgr[::8, ::8].mean((0, 1)) + 1
        luma = cv2.transform(bgr, (np.array([0.114, 0.587, 0.299]) * means.mean() / means)[None])
    gamma = np.log(0.5) / np.log(np.clip(luma[::8, ::8].mean() / 255, 0.1, 0.8))
    return blur(cv2.LUT(luma, np.rint(255 * (np.arange(256) / 255) ** gamma).astype(np.uint8)))


@compiled
def integrals(picture: Image) -> tuple[NDArray[Any], NDArray[Any]]:
    """Sums of pixels and of their squares. They wrap round at 32 bits, which leaves a window's sums exact."""
    height, width = picture.shape
    sums, squares = np.zeros((height + 1, width + 1), np.int32), np.zeros((height + 1, width + 1), np.int32)
    for y in range(height):
        row, row_of_squares = np.int64(0), np.int64(0)
        for x in range(width):
            value = np.int64(picture[y, x])
            row, row_of_squares = row + value, row_of_squares + value * value
            sums[y + 1, x + 1] = sums[y, x + 1] + row
            squares[y + 1, x + 1] = squares[y, x + 1] + row_of_squares
    return sums, squares
