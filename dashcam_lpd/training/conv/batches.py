"""Batches of labelled tiles, drawn more often from the mistakes that the networks still make."""

import sys
from collections.abc import Iterator, Sequence
from itertools import accumulate, count
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ...base.threads import usable_cores
from ...core import Box, Image
from ...vision.preprocess import blur, equalisation_table
from ..fitting import best_device
from .codec import through_h264
from .difficulty import Difficulty
from .mining import Mistake
from .outlines import bounds, tilt_of
from .scenes import TILE, Picture, Quarry, TileShot, background_shot, mistake_shot

_PLATE_SHARE, _MISTAKE_SHARE = 0.5, 0.38  # of the tiles
_LEAST_ERROR = 0.015
_H264_SHARE, _H264_STRIP = 0.45, 16
_MAX_WORKERS = 24
_LAG = 2 * _MAX_WORKERS + 2  # steps from drawing a batch to learning from it; more than the workers ever run ahead


class Batch(NamedTuple):
    """Boxes are centre x, centre y, width and height."""

    luma: Tensor
    equalised: Tensor
    focus: Tensor
    """A box for each tile."""
    least: Tensor
    """For each tile, the size under which plates may have no label."""
    boxes: Tensor
    """Tiles × labels × 4. Unused labels lie far outside the tile."""
    visible: Tensor
    """The part of each box that is in the frame."""
    tilts: Tensor
    """Each label's angle, length and height."""
    is_plate: Tensor
    """False for a doubtful label, which counts neither way."""


class _Tiles(Dataset[Batch]):
    def __init__(self, quarry: Quarry, pictures: Sequence[Picture], mistakes: Sequence[Mistake], size: int) -> None:
        self._subject, self._pictures, self._mistakes, self._size = quarry, pictures, mistakes, size
        self._plates = [(picture, number) for picture in pictures for number in range(len(picture.plates))]
        self._weights = list(accumulate(quarry.weight(*plate) for plate in self._plates))

    def __getitem__(self, order: tuple[str, list[int]]) -> Batch:
        seed, numbers = order
        rng, quarry = Random(seed), self._subject
        shots = [mistake_shot(quarry, self._mistakes[n].picture, self._mistakes[n].box, rng) for n in numbers]
        plates = rng.choices(self._plates, cum_weights=self._weights, k=round(self._size * _PLATE_SHARE))
        shots += [quarry.shot(picture, number, rng) for picture, number in plates]
        backgrounds = rng.choices(self._pictures, k=self._size - len(shots))
        shots += [background_shot(quarry, picture, rng) for picture in backgrounds]
        coded = [shot for shot in shots if rng.random() < _H264_SHARE / (1 + shot.is_small)]
        rng.shuffle(coded)
        for first in range(0, len(coded), _H264_STRIP):
            strip = coded[first : first + _H264_STRIP]
            for shot, luma in zip(strip, through_h264([shot.luma for shot in strip], rng), strict=True):
                shot.luma = luma
        lumas = [_framed(shot) for shot in shots]
        equalised = [_equalised(luma, shot, rng) for luma, shot in zip(lumas, shots, strict=True)]
        labels = torch.from_numpy(np.stack([_labels(shot, quarry.max_labels) for shot in shots]))
        pixels = (torch.from_numpy(np.stack(tiles)[:, None]) for tiles in (lumas, equalised))
        focus = torch.tensor([_centred(shot.focus) for shot in shots], dtype=torch.float32)
        least = torch.tensor([shot.least for shot in shots], dtype=torch.float32)
        return Batch(*pixels, focus, least, labels[..., :4], labels[..., 4:8], labels[..., 8:11], labels[..., 11] > 0)  # type: ignore[call-arg]


def _centred(box: Box) -> tuple[float, float, float, float]:
    return box.cx, box.cy, box.w, box.h


def _framed(shot: TileShot) -> Image:
    """Beyond a frame, the detector sees its edge repeated."""
    rows, columns = shot.frame.slices(*TILE)
    margins = rows.start, TILE[1] - rows.stop, columns.start, TILE[0] - columns.stop
    return cv2.copyMakeBorder(shot.luma[rows, columns], *margins, cv2.BORDER_REPLICATE)


def _equalised(luma: Image, shot: TileShot, rng: Random) -> Image:
    # The pyramid's upper levels are sharper, for their size, than its blurred base.
    table = equalisation_table(shot.histogram if rng.random() < 0.9 else luma[::3, ::3])
    return cv2.LUT(blur(luma) if rng.random() < 0.6 else luma, table)


def _labels(shot: TileShot, count: int) -> NDArray[np.float32]:
    frame = shot.frame.clipped(*TILE)
    rows = []
    for box, corners in [*((bounds(plate), plate) for plate in shot.plates), *((box, None) for box in shot.doubtful)]:
        seen = box.moved(-frame.x, -frame.y).clipped(frame.w, frame.h).moved(frame.x, frame.y)
        if seen.area:
            is_plate = corners is not None and (seen.area >= 0.35 * box.area or box.size > TILE[1])
            tilt = (0.0, box.w, box.h) if corners is None else tilt_of(corners)
            rows.append((*_centred(box), *_centred(seen), *tilt, is_plate))
    rows.sort(key=lambda row: -row[6] * row[7])
    unused = (-1e4, -1e4, 1, 1, -1e4, -1e4, 1, 1, 0, 1, 1, False)
    return np.array((rows + [unused] * count)[:count], np.float32)


class Batches:
    """A batch depends on the seed and on earlier steps alone, however many processes make it."""

    def __init__(
        self, quarry: Quarry, pictures: Sequence[Picture], mistakes: Sequence[Mistake], size: int, seed: str
    ) -> None:
        self._tiles, self._seed = _Tiles(quarry, pictures, mistakes, size), seed
        self._count = round(size * _MISTAKE_SHARE) if mistakes else 0
        self._difficulty = Difficulty(0.3 * torch.tensor([mistake.confidence for mistake in mistakes]), _LEAST_ERROR)
        self._drawn = torch.tensor([self._draw(Random(f"{seed}/draw/{step}")) for step in range(_LAG)]).long()
        self.state = {"errors": self._difficulty.errors, "drawn": self._drawn}

    def _draw(self, rng: Random) -> list[int]:
        """The mistakes that a batch starts with."""
        return self._difficulty.draw(self._count, rng)

    def from_step(self, first: int) -> Iterator[Batch]:
        device = best_device()
        orders = ((f"{self._seed}/{step}", self._drawn[step % _LAG].tolist()) for step in count(first))
        # On a CPU the networks are the slow part. Only a fork shares the pictures without copying them.
        workers = min(usable_cores() - 1, _MAX_WORKERS) if device.type != "cpu" and sys.platform == "linux" else 0
        context = "fork" if workers else None
        for batch in DataLoader(
            self._tiles,
            None,
            sampler=orders,
            num_workers=workers,
            multiprocessing_context=context,
            pin_memory=workers > 0,
        ):
            yield Batch(*(part.to(device, non_blocking=True) for part in batch))

    def learn(self, step: int, errors: Tensor, rng: Random) -> None:
        """Note how wrong the networks were on each of a step's tiles."""
        drawn = self._drawn[step % _LAG]
        self._difficulty.learn(drawn, errors[: self._count])
        drawn[:] = torch.tensor(self._draw(rng))
