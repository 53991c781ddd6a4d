"""Training the coarse level, on mosaics of small views so that each step sees many plates."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ...core import Box, Image
from ...detection.conv import ANCHOR, STRIDE
from ...vision.preprocess import blur, equalisation_table
from ..augment import log_uniform
from ..fitting import Schedule, best_device, fit
from ..pictures import LabelledImage
from .networks import Coarse, box_loss, encode_box
from .scenes import Difficulty, Shot, Spot, plate_spots, random_spot, shoot

_TILE = (160, 128)
_MOSAICS, _ROWS, _COLUMNS = 3, 4, 3
_BACKGROUNDS = 14  # tiles of each batch
_WIDTHS = (13, 84)  # with a pyramid step of 3, every plate falls in this range at some level
_IGNORED = -1


def _targets(shot: Shot) -> NDArray[np.float32]:
    """For each cell: 1 for a plate's middle, 0 for background or `_IGNORED`; then the encoded box."""
    columns, rows = _TILE[0] // STRIDE, _TILE[1] // STRIDE
    targets = np.zeros((5, rows, columns), np.float32)
    for box in shot.plates + shot.doubtful:
        targets[0][box.scaled(1 / STRIDE, 1 / STRIDE).slices(columns, rows)] = _IGNORED
    for plate in shot.plates:
        if _WIDTHS[0] - 1 <= plate.w <= _WIDTHS[1] * 1.15 and plate.clipped(*_TILE).area > 0.75 * plate.area:
            middle = Box.around(plate.cx, plate.cy, max(plate.w / 5, 4), max(plate.h / 8, 3))
            down, across = middle.scaled(1 / STRIDE, 1 / STRIDE).slices(columns, rows)
            for row in range(down.start, down.stop):
                for column in range(across.start, across.stop):
                    centre = (column + 0.5) * STRIDE, (row + 0.5) * STRIDE
                    targets[:, row, column] = 1, *encode_box(plate, *centre, ANCHOR)
    return targets


def _mosaics(tiles: Sequence[Image]) -> Tensor:
    """Neighbouring tiles are dealt to different mosaics, so that each mixes plates and backgrounds."""
    grid = torch.from_numpy(np.stack(tiles)).unflatten(0, (_ROWS, _COLUMNS, _MOSAICS))
    return grid.permute(2, 3, 0, 4, 1, 5).flatten(4, 5).flatten(2, 3)


def _tiles(mosaics: Tensor) -> Tensor:
    """The inverse of `_mosaics`, with channels last."""
    grid = mosaics.unflatten(3, (_COLUMNS, -1)).unflatten(2, (_ROWS, -1))
    return grid.permute(2, 4, 0, 3, 5, 1).flatten(0, 2)


def train_coarse(images: Sequence[LabelledImage], schedule: Schedule) -> Coarse:
    torch.manual_seed(schedule.seed)
    network, device = Coarse(), best_device()
    plates, weights = plate_spots(images)
    cumulative = list(accumulate(weights))
    thumbnails = {image.path: image.luma[::12, ::12].copy() for image in images}

    seeded = Random(schedule.seed)
    backgrounds = [random_spot(images, seeded) for _ in range(10 * len(images))]
    difficulty = Difficulty(len(backgrounds), floor=0.03)

    def tile(rng: Random, spot: Spot | None = None) -> tuple[Image, NDArray[np.float32]]:
        """A view of a background spot, or else of some plate."""
        if spot:
            shot = shoot(spot, spot.box.w * log_uniform(rng, 0.5, 1.3), _TILE, rng, overlay=rng.random() < 0.12)
        else:
            spot = rng.choices(plates, cum_weights=cumulative)[0]
            width = log_uniform(rng, _WIDTHS[0], min(_WIDTHS[1], max(spot.box.w * 1.8, _WIDTHS[0])))
            shot = shoot(spot, width, _TILE, rng, off_centre=0.3)
        # At run time the table comes from the whole frame, not from the view.
        table = equalisation_table(cv2.LUT(thumbnails[spot.image.path], shot.tone))
        # The pyramid's upper levels are sharper, for their size, than its blurred base.
        luma = blur(shot.luma) if rng.random() < 0.7 else shot.luma
        return cv2.LUT(luma, table)[None], _targets(shot)

    def loss_at(rng: Random, _step: int) -> Tensor:
        drawn = difficulty.draw(_BACKGROUNDS, rng)
        tiles = [tile(rng, backgrounds[index]) for index in drawn]
        tiles += [tile(rng) for _ in range(_MOSAICS * _ROWS * _COLUMNS - _BACKGROUNDS)]
        pixels, cells = zip(*tiles, strict=True)
        outputs = _tiles(network(_mosaics(pixels).to(device))).flatten(0, 2)
        targets = torch.from_numpy(np.stack(cells)).to(device).permute(0, 2, 3, 1).flatten(0, 2)
        on_plate, counted = targets[:, 0] == 1, targets[:, 0] != _IGNORED
        logits, labels = outputs[:, 0], on_plate.float()
        entropy = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
        focal = (entropy * (labels - logits.sigmoid()) ** 2 * counted).sum()
        false_alarms = (logits.sigmoid() * (targets[:, 0] == 0)).view(len(tiles), -1).amax(1)
        difficulty.update(drawn, false_alarms[:_BACKGROUNDS] ** 2)
        boxes = box_loss(outputs[on_plate, 1:], targets[on_plate, 1:]).sum()
        return (focal + 0.4 * boxes) / on_plate.sum().clamp(min=1)

    fit(network, loss_at, schedule, {"backgrounds": difficulty.errors})
    return network
