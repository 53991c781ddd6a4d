"""The papers' last checks on a detection. Each gives a number that is higher for a plate."""

import cv2
import numpy as np

from ...core import Box, Image
from ...vision.preprocess import resample


def gradient_balance(luma: Image, box: Box) -> float:
    """The share of the gradient that is across the box. Characters give about half; grilles and bumpers, little."""
    middle = resample(luma, box.grown(0.8, 0.6), (40, 10))
    across = cv2.norm(middle[:-1, 1:], middle[:-1, :-1], cv2.NORM_L1)
    return across / (across + cv2.norm(middle[1:, :-1], middle[:-1, :-1], cv2.NORM_L1) + 1)


def character_count(luma: Image, box: Box) -> float:
    """Connected components of a character's shape that stand in one row, dark on light or light on dark; up to 6."""
    crop = resample(luma, box.grown(1.1, 1.2), (160, 64))
    best = 0
    for picture in (crop, 255 - crop):
        ink = cv2.adaptiveThreshold(picture, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 17, 4)
        _, top, w, h, area = cv2.connectedComponentsWithStats(ink, connectivity=4)[2][1:].T
        shaped = (h >= 12) & (h <= 52) & (w >= 3) & (w <= 1.1 * h) & (area >= 0.25 * w * h)
        middle, h = (top + h / 2)[shaped], h[shaped]
        in_row = (np.abs(middle - middle[:, None]) < 0.35 * h) & (np.abs(h - h[:, None]) < 0.25 * h)
        best = max(best, int(in_row.sum(1).max(initial=0)))
    return min(best, 6)
