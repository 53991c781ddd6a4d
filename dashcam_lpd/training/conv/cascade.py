"""The loss of both levels on one batch. The fine level learns from what the coarse one proposes in it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...detection.conv import ANCHOR, Lens
from .batches import Batch
from .networks import Coarse, Fine
from .targets import Targets, cell_centres, cell_targets, cut_windows, decode, shape_loss, sizes, window_targets

_PEAKS = 4  # of each tile
_MIN_SIZE = 10


class ConvCascade(nn.Module):
    def __init__(self, lens: Lens) -> None:
        super().__init__()
        self.coarse, self.fine, self.lens = Coarse(), Fine(lens.window), lens

    def forward(self, batch: Batch, noise: torch.Generator) -> tuple[Tensor, Tensor]:
        """The loss, and how far each tile's focus was wrongly taken for a plate."""
        cells = self.coarse(batch.equalised)
        centres, outputs = cell_centres(cells), cells.flatten(2).mT
        alarms, strengths = _false_alarms(batch, cells, centres)
        boxes = self._misplaced(batch, _sized(torch.stack([batch.focus, alarms], 1)), noise)
        # Every focus, and the stronger half of the false alarms: the rest would teach nothing.
        tiles = torch.arange(len(boxes), device=boxes.device)
        chosen = torch.cat([2 * tiles, 2 * strengths.topk(len(boxes) // 2).indices + 1])
        targets = Targets(*(part.flatten(0, 1)[chosen] for part in window_targets(batch, boxes)))
        looks = self.fine(cut_windows(batch.luma, boxes, self.lens)[chosen])
        loss = window_loss(looks, targets) + _cell_loss(outputs, cell_targets(batch, centres))
        return loss, looks[: len(boxes), 0].detach().sigmoid() * targets.is_background[: len(boxes)]

    @torch.no_grad()
    def _misplaced(self, batch: Batch, boxes: Tensor, noise: torch.Generator) -> Tensor:
        """By as much as a proposal, KCF or a late scan can be out."""
        error = 0.02 * 8 ** torch.rand((*boxes.shape[:2], 1), generator=noise, device=boxes.device)
        jolt = error * torch.randn(boxes.shape, generator=noise, device=boxes.device)
        boxes[..., :2] += jolt[..., :2] * sizes(boxes)[..., None]
        boxes[..., 2:] *= (1.5 * jolt[..., 2:3]).exp()
        # The level's own boxes fit its mistakes as neatly as they fit plates. If it never saw such boxes, it would
        # take a neat fit for proof.
        some = boxes[::4]
        looks = self.fine(cut_windows(batch.luma[::4], some, self.lens)).view(*some.shape[:2], -1)
        boxes[::4] = _sized(decode(looks, some[..., :2], sizes(some)))
        return boxes


@torch.no_grad()
def _false_alarms(batch: Batch, cells: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    """The box and score of each tile's best proposal that is neither a plate nor its focus."""
    scores = cells[:, :1].sigmoid()
    best, places = (scores * (scores == functional.max_pool2d(scores, 3, 1, 1))).flatten(1).topk(_PEAKS)
    outputs = cells.flatten(2).mT.take_along_dim(places[..., None], 1)
    boxes = _sized(decode(outputs, centres[places], centres.new_full((), ANCHOR)))
    is_elsewhere = (boxes[..., :2] - batch.focus[:, None, :2]).norm(dim=-1) > 0.3 * sizes(boxes)
    strengths, numbers = (best * window_targets(batch, boxes).is_background * is_elsewhere).max(1)
    return boxes.take_along_dim(numbers[:, None, None], 1)[:, 0], strengths


def _sized(boxes: Tensor) -> Tensor:
    growth = (_MIN_SIZE / sizes(boxes)).clamp(min=1)
    return torch.cat([boxes[..., :2], boxes[..., 2:] * growth[..., None]], -1)


def _mean_shape_loss(outputs: Tensor, targets: Targets) -> Tensor:
    return (shape_loss(outputs[..., 1:], targets.shapes) * targets.is_plate).sum() / targets.is_plate.sum().clamp(min=1)


def window_loss(looks: Tensor, targets: Targets) -> Tensor:
    counted = (targets.is_plate | targets.is_background).float()
    entropy = functional.binary_cross_entropy_with_logits(looks[:, 0], targets.is_plate.float(), counted)
    return entropy + 0.2 * _mean_shape_loss(looks, targets)


def _cell_loss(outputs: Tensor, targets: Targets) -> Tensor:
    logits, labels = outputs[..., 0], targets.is_plate.float()
    entropy = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    focal = (entropy * (labels - logits.sigmoid()) ** 2 * (targets.is_plate | targets.is_background)).sum()
    return focal / labels.sum().clamp(min=1) + 0.4 * _mean_shape_loss(outputs, targets)
