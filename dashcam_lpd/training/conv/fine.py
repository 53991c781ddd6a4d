"""Training the fine level, on plates and on what the coarse level mistakes for them."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...base.progress import progress_bar
from ...base.threads import map_on_threads
from ...core import Box, Detection, Image, Scene
from ...detection.conv import WINDOW, window_region
from ...vision.preprocess import preprocess, resample
from ..augment import log_uniform
from ..fitting import Schedule, best_device, fit
from ..pictures import LabelledImage
from .networks import Fine, box_loss, encode_box
from .scenes import Difficulty, Shot, Spot, plate_spots, random_spot, shoot

_PLATES, _MISTAKES, _NEAR_MISSES, _OVERLAYS = 22, 35, 4, 3  # windows of each batch
_UNSURE = -1.0

Mistake = tuple[Spot, float]


def _is_near(box: Box, plate: Box, shift: float, ratio: float) -> bool:
    """Whether the plate's centre is within `shift` widths of the box's, and its width within a factor of `ratio`."""
    distance = math.hypot(plate.cx - box.cx, 1.2 * (plate.cy - box.cy))
    return distance < shift * max(box.w, plate.w) and 1 / ratio < plate.w / box.w < ratio


def _is_background(box: Box, plates: Sequence[Box], doubtful: Sequence[Box]) -> bool:
    return not any(_is_near(box, plate, 0.7, 2.4) for plate in [*plates, *doubtful]) and not any(
        box.overlap(plate) for plate in doubtful
    )


def mine_mistakes(
    images: Sequence[LabelledImage], scan: Callable[[Scene], list[Detection]], scales: Sequence[float]
) -> list[Mistake]:
    """What a run-time scanner finds where there is no plate."""

    def mine(image: LabelledImage) -> list[Mistake]:
        mistakes = []
        for scale in scales:
            size = [max(1, round(side * scale)) for side in image.luma.shape[::-1]]
            luma = cv2.resize(image.luma, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
            for found, score in scan(preprocess(luma))[:30]:
                box = found.scaled(1 / scale, 1 / scale)
                # Labellers skip the smallest plates, so a tiny hit may well be right.
                if box.w >= 14 and _is_background(box, image.plates, image.doubtful):
                    mistakes.append((Spot(image, box), score))
        return mistakes

    with progress_bar("pictures/s") as bar:
        found = bar.track(map_on_threads(mine, images), len(images), description="mining")
        return [mistake for mistakes in found for mistake in mistakes]


def _label(shot: Shot, box: Box) -> tuple[float, ...]:
    for plate in sorted(shot.plates, key=lambda plate: abs(plate.cx - box.cx) + abs(plate.cy - box.cy)):
        if _is_near(box, plate, 0.42, 1.75):
            return 1.0, *encode_box(plate, box.cx, box.cy, box.w)
    return 0.0 if _is_background(box, shot.plates, shot.doubtful) else _UNSURE, 0.0, 0.0, 0.0, 0.0


def _window(spot: Spot, rng: Random, overlay: bool = False) -> tuple[Image, tuple[float, ...]]:
    """Plates and non-plates get the same range of sizes and misplacement, so that neither is a clue."""
    width = log_uniform(rng, 13, min(max(spot.box.w * 1.5, 18), 76))
    shot = shoot(spot, width, (round(3.6 * width), round(2.6 * width)), rng, overlay=overlay)
    if rng.random() < 0.05:  # cut by the picture's edge, as a plate is on its way out
        edge = max(1, round(shot.focus.cx + rng.uniform(0, 0.45) * shot.focus.w))
        side = shot.luma if rng.random() < 0.5 else shot.luma[:, ::-1]
        side[:, edge:] = side[:, edge - 1 : edge]
    error = rng.choice([0.03, 0.06, 0.14])
    box = shot.focus.moved(rng.gauss(0, error * width), rng.gauss(0, error * width * 0.7))
    box = box.grown(math.exp(rng.gauss(0, error * 1.5)), 1)
    return resample(shot.luma, window_region(box), WINDOW)[None], _label(shot, box)


def _near_miss(plate: Spot, rng: Random) -> Spot:
    """Somewhere else on the same car: a badge, a lamp, a sticker, or a fragment of the plate."""
    box, size = plate.box, log_uniform(rng, 0.3, 1.5)
    return Spot(plate.image, box.moved(rng.gauss(0, box.w), rng.gauss(-0.3, 0.7) * box.w).grown(size, size))


def train_fine(network: Fine, images: Sequence[LabelledImage], mistakes: Sequence[Mistake], schedule: Schedule) -> None:
    device = best_device()
    plates, weights = plate_spots(images)
    cumulative = list(accumulate(weights))
    seeded = Random(schedule.seed)
    negatives = [spot for spot, _ in mistakes] + [random_spot(images, seeded) for _ in images]
    difficulty = Difficulty(len(negatives), floor=0.015)
    difficulty.errors[:] = 0.4 * torch.tensor([score for _, score in mistakes] + [0.0] * len(images))

    def loss_at(rng: Random, _step: int) -> Tensor:
        drawn = difficulty.draw(_MISTAKES, rng)
        spots = [negatives[index] for index in drawn] + rng.choices(plates, cum_weights=cumulative, k=_PLATES)
        spots += [_near_miss(plate, rng) for plate in rng.choices(plates, k=_NEAR_MISSES)]
        windows = [_window(spot, rng) for spot in spots]
        windows += [_window(random_spot(images, rng), rng, overlay=True) for _ in range(_OVERLAYS)]
        pixels, labels = zip(*windows, strict=True)
        outputs = network(torch.from_numpy(np.stack(pixels)).to(device))
        targets = torch.tensor(labels, dtype=torch.float32, device=device)
        on_plate, counted = targets[:, 0] == 1, targets[:, 0] != _UNSURE
        # A "mistake" that keeps scoring near 1 is usually an unlabelled plate, so it is not drawn more for that.
        scores = outputs[:_MISTAKES, 0].sigmoid() * (targets[:_MISTAKES, 0] == 0)
        difficulty.update(drawn, scores * (1 - scores**2))
        entropy = functional.binary_cross_entropy_with_logits(outputs[counted, 0], targets[counted, 0])
        return entropy + 0.4 * box_loss(outputs[on_plate, 1:], targets[on_plate, 1:]).sum() / _PLATES

    fit(network, loss_at, schedule, {"negatives": difficulty.errors})
