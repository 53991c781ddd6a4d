"""What each level should say of a batch, worked out on the training device. Boxes are as in `Batch`."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...detection.conv import ANCHOR, STRIDE, Lens
from .batches import Batch
from .scenes import SIZES

_GIANT = 140  # a plate this large is a coarser level's, and its parts are no plates


class Targets(NamedTuple):
    is_plate: Tensor
    is_background: Tensor
    """What is neither is not learned from."""
    shapes: Tensor
    """For plates, what `encode` gives."""


def sizes(boxes: Tensor) -> Tensor:
    return boxes[..., 2:].amax(-1)


def encode(boxes: Tensor, centres: Tensor, units: Tensor) -> Tensor:
    """The inverse of `decode`, and of its twin in `detection.conv`."""
    relative = torch.cat([boxes[..., :2] - centres, boxes[..., 2:3], 2 * boxes[..., 3:]], -1) / units[..., None]
    return torch.cat([relative[..., :2], relative[..., 2:].log()], -1)


def decode(outputs: Tensor, centres: Tensor, units: Tensor) -> Tensor:
    sides = outputs[..., 3:5].clamp(-3, 2).exp()
    relative = torch.cat([outputs[..., 1:3], sides[..., :1], sides[..., 1:] / 2], -1) * units[..., None]
    return torch.cat([centres + relative[..., :2], relative[..., 2:]], -1)


def cell_centres(cells: Tensor) -> Tensor:
    """For the coarse level's outputs, row by row."""
    down, across = (torch.arange(side, device=cells.device) for side in cells.shape[2:])
    return (torch.stack(torch.meshgrid(across, down, indexing="xy"), -1).flatten(0, 1) + 0.5) * STRIDE


def _cell_distances(centres: Tensor, boxes: Tensor) -> Tensor:
    """Tiles × cells × boxes: across and down, from a cell's edge to a box's centre."""
    return (centres[None, :, None] - boxes[:, None, :, :2]).abs() - STRIDE / 2


def _pick(labels: Tensor, numbers: Tensor) -> Tensor:
    return labels.take_along_dim(numbers[..., None], 1)


def cell_targets(batch: Batch, centres: Tensor) -> Targets:
    """A plate's middle cells are to fire, and the rest of its cells are free to."""
    away = _cell_distances(centres, batch.visible)
    size = sizes(batch.boxes)
    is_ours = batch.is_plate & (size >= SIZES[0] - 1) & (size <= SIZES[1] + 8)
    in_middle = (away < (batch.visible[:, None, :, 2:] / 12).clamp(min=2)).all(-1) & is_ours[:, None]
    touched = (away < batch.visible[:, None, :, 2:] / 2).all(-1) & ~(batch.is_plate & (size > _GIANT))[:, None]
    is_plate, numbers = in_middle.max(-1)
    shapes = encode(_pick(batch.boxes, numbers), centres, centres.new_full((), ANCHOR))
    return Targets(is_plate, ~touched.any(-1), shapes)


def window_targets(batch: Batch, boxes: Tensor) -> Targets:
    """For tiles × windows of boxes. A window is a plate's if it is near enough for the next look to be centred."""
    own, theirs = sizes(boxes)[:, :, None], sizes(batch.boxes)[:, None]
    away = (boxes[:, :, None, :2] - batch.boxes[:, None, :, :2]).abs()
    shift, ratio = away.norm(dim=-1) / torch.maximum(own, theirs), (own / theirs).log().abs().exp()
    fits = (shift < 0.42) & (ratio < 1.75) & batch.is_plate[:, None]
    overlaps = (2 * away < boxes[:, :, None, 2:] + batch.boxes[:, None, :, 2:]).all(-1)
    is_near = ((shift < 0.7) & (ratio < 2.4)) | (overlaps & ~batch.is_plate[:, None])
    numbers = (shift + 9 * ~fits).argmin(-1)
    shapes = window_shapes(_pick(batch.boxes, numbers), _pick(batch.tilts, numbers), boxes)
    return Targets(fits.any(-1), ~is_near.any(-1) & (own[..., 0] >= batch.least[:, None]), shapes)


def window_shapes(labels: Tensor, tilts: Tensor, boxes: Tensor) -> Tensor:
    """What a look at each box should say of the label there."""
    (angle, length, height), own = tilts.unbind(-1), sizes(boxes)
    # Twice the angle, as a plate upside down has the same outline.
    tilts = torch.stack([(2 * angle).cos(), (2 * angle).sin(), (length / own).log(), (2 * height / own).log()], -1)
    return torch.cat([encode(labels, boxes[..., :2], own), tilts], -1)


def shape_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """The error of each encoded box, in units of the true plate's own sides; and of its tilt, if it has one."""
    sides = torch.cat([target[..., 2:3].exp(), target[..., 3:4].exp() / 2], -1)
    errors = predicted - target
    errors = torch.cat([errors[..., :2] / sides * 2, errors[..., 2:4], errors[..., 4:] / 2], -1)
    return functional.smooth_l1_loss(errors, torch.zeros_like(errors), beta=0.05, reduction="none").sum(-1)


def cut_windows(luma: Tensor, boxes: Tensor, lens: Lens) -> Tensor:
    """What the fine level sees at tiles × windows of boxes."""
    width, height = lens.window
    steps = sizes(boxes)[..., None] / lens.size
    across, down = (
        (boxes[..., axis, None] + steps * (torch.arange(side, device=luma.device) + (1 - side) / 2))
        * (2 / luma.shape[3 - axis])
        - 1
        for axis, side in enumerate((width, height))
    )
    grid = torch.stack(torch.broadcast_tensors(across[:, :, None, :], down[:, :, :, None]), -1).flatten(1, 2)
    windows = functional.grid_sample(luma.float(), grid, padding_mode="border", align_corners=False)
    return windows.round().view(-1, 1, height, width)
