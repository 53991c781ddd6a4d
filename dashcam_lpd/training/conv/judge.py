"""Training the faces' third level, which sees colour. It learns from cut-outs, most often from those it gets wrong."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...detection.faces import FaceJudge
from ..fitting import Schedule, best_device, fit, low_precision, to_onnx
from .cascade import window_loss
from .cutouts import Cutout, view_of
from .difficulty import Difficulty
from .networks import ColourLook
from .outlines import bounds, tilt_of
from .targets import Targets, window_shapes

_FACE_SHARE = 0.42
_PLAIN_FROM, _PLAIN_SHARE = 0.55, 0.6
"""Of the steps, and then of the views. Harsh views teach it to generalise, and plain ones to be sure."""
_LEAST_ERRORS = (0.12, 0.012)  # of a face and of a mistake


def _difficulty(cutouts: Sequence[Cutout], least_error: float) -> Difficulty:
    errors = torch.tensor([cutout.error for cutout in cutouts])
    return Difficulty(errors, least_error, [cutout.weight for cutout in cutouts])


def train_judge(
    faces: Sequence[Cutout], mistakes: Sequence[Cutout], batch: int, schedule: Schedule
) -> NDArray[np.uint8]:
    device, (window, size) = best_device(), FaceJudge.lens
    judge, sorts = ColourLook(window), (faces, mistakes)
    pools = list(map(_difficulty, sorts, _LEAST_ERRORS))
    face_count = round(batch * _FACE_SHARE)
    counts = [face_count, batch - face_count]
    is_face = torch.arange(batch, device=device) < face_count
    middle = torch.tensor([window[0] / 2, window[1] / 2, size, size], device=device).expand(batch, 4)

    def loss_at(rng: Random, step: int) -> Tensor:
        drawn = [pool.draw(count, rng) for pool, count in zip(pools, counts, strict=True)]
        is_late = step > _PLAIN_FROM * schedule.steps
        cutouts = (sort[number] for sort, numbers in zip(sorts, drawn, strict=True) for number in numbers)
        views = [view_of(cutout, rng, is_plain=is_late and rng.random() < _PLAIN_SHARE) for cutout in cutouts]
        boxes = ((bounds(corners), corners) for _, corners in views)
        labels = torch.tensor([(b.cx, b.cy, b.w, b.h, *tilt_of(corners)) for b, corners in boxes], device=device)
        with low_precision(device):
            looks = judge(torch.from_numpy(np.stack([pixels for pixels, _ in views])).to(device))
        errors = (looks[:, 0].detach().sigmoid() - is_face.float()).abs().cpu().split(counts)
        for pool, numbers, own in zip(pools, drawn, errors, strict=True):
            pool.learn(numbers, own)
        return window_loss(looks, Targets(is_face, ~is_face, window_shapes(labels[:, :4], labels[:, 4:], middle)))

    fit(judge, loss_at, schedule, {"faces": pools[0].errors, "mistakes": pools[1].errors})
    return to_onnx(judge, (1, 3, *window[::-1]), ())
