"""How a camera would see a plate, and how the detector would box it."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core import Box, Image
from ...reading.straighten import CROP, MARGIN, levelled
from ...vision.preprocess import resample
from ..augment import View, compressed, degrade, log_uniform, random_tone, wobble
from ..conv.codec import through_h264

Points = NDArray[np.float64]

_H264_SHARE, _H264_STRIP = 0.45, 8
_OBLIQUE_SHARE, _TIGHT_SHARE = 0.2, 0.1


@dataclass
class Shot:
    luma: Image
    box: Box
    points: Points
    """The corners of each row of characters, where they are known."""
    cut: Box | None = None
    """All that the picture holds of it, if the picture's edge is near."""
    coded: bool = False


def photograph(picture: Image, plate: Box, points: Points, width: float, rng: Random) -> Shot:
    """The plate, seen about `width` pixels wide."""
    shape = wobble(rng, mirror=False)
    if rng.random() < _OBLIQUE_SHARE:  # levelled, a plate seen from above and aside has leaning characters
        shape = shape @ np.array([[1, rng.uniform(-0.45, 0.45)], [0, log_uniform(rng, 0.9, 1.5)]])
    (xx, xy), (yx, yy) = np.abs(shape).tolist()
    aspect = plate.h / plate.w
    size = round(width * 1.45 * (xx + xy * aspect)), round(width * (yy * aspect * 1.7 + yx + 0.05))
    view = View((plate.cx, plate.cy), width / plate.w, (min(size[0], 800), min(size[1], 800)), shape)
    luma = cv2.LUT(view.render(picture), random_tone(rng))
    if rng.random() < 0.3:  # a shadow's edge
        shade = np.ones((8, 8), np.float32)
        shade[: rng.randint(2, 5), : rng.choice([4, 8, 8])] = rng.uniform(0.4, 0.8)
        luma = (luma * cv2.resize(shade, luma.shape[::-1])).astype(np.uint8)
    coded = rng.random() < _H264_SHARE and width < 130
    worn = degrade(luma, width * 0.24, rng, jpeg=0 if coded else 0.55)
    if rng.random() < (0.6 if coded else 0.4):
        worn = cv2.addWeighted(worn, 0.5, luma, 0.5, 0)
    if rng.random() < 0.06:  # unlit, with a few grey levels left
        worn = cv2.convertScaleAbs(worn, alpha=rng.uniform(12, 40) / (int(np.ptp(worn)) + 8), beta=30)
        worn, coded = compressed(worn, ".jpg", cv2.IMWRITE_JPEG_QUALITY, rng.randint(70, 95)), False
    box = view.place(plate)
    box = Box.around(box.cx, box.cy, max(box.w, width * (xx + 0.8 * xy * aspect)), box.h)
    tight = box.grown(rng.uniform(1, 1.1), rng.uniform(0.9, 1.2)) if rng.random() < _TIGHT_SHARE else None
    return Shot(worn, box, view.place_points(points), tight, coded)


def record(shots: Sequence[Shot], rng: Random) -> None:
    """Put the coded shots through H.264, several at a time, as starting an encoder costs more than a shot does."""
    coded = sorted((shot for shot in shots if shot.coded), key=lambda shot: shot.luma.shape[0])
    for first in range(0, len(coded), _H264_STRIP):
        group = coded[first : first + _H264_STRIP]
        height = -(-group[-1].luma.shape[0] // 16) * 16
        padded = [
            cv2.copyMakeBorder(s.luma, 0, height - s.luma.shape[0], 0, s.luma.shape[1] % 2, cv2.BORDER_REPLICATE)
            for s in group
        ]
        (strip,), left = through_h264([np.hstack(padded)], rng), 0
        for shot, part in zip(group, padded, strict=True):
            shot.luma = np.ascontiguousarray(strip[: shot.luma.shape[0], left : left + shot.luma.shape[1]])
            left += part.shape[1]


def cropped(shot: Shot, rng: Random) -> tuple[Image, Points]:
    """The reader's crop, and where the shot's points fall in it, from -1 to 1."""
    box = shot.box.moved(rng.gauss(0, 0.018) * shot.box.w, rng.gauss(0, 0.05) * shot.box.h)
    region = box.grown(rng.uniform(0.95, 1.2), rng.uniform(0.82, 1.35)).grown(*MARGIN)
    rows, columns = (shot.cut or Box(0, 0, *shot.luma.shape[::-1])).slices(*shot.luma.shape[::-1])
    crop, back = levelled(resample(shot.luma[rows, columns], region.moved(-columns.start, -rows.start), CROP))
    pixels = (shot.points - (region.x, region.y)) / (region.w, region.h) * CROP - 0.5
    return crop, ((pixels - back[:, 2]) @ np.linalg.inv(back[:, :2]).T + 0.5) / CROP * 2 - 1
