"""The two levels' networks. Both give a logit and a box, which `detection.conv` decodes."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core import Box
from ...detection.conv import WINDOW
from ..fitting import Residual, conv_unit, standardise


class Coarse(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.at8 = nn.Sequential(conv_unit(1, 16, 4, 4), conv_unit(16, 24, 3, 2), Residual(24))
        self.at16 = nn.Sequential(conv_unit(24, 48, 3, 2), Residual(48))
        self.at32 = nn.Sequential(conv_unit(48, 64, 3, 2), Residual(64), conv_unit(64, 48, 1))
        self.down16 = conv_unit(48, 24, 1)
        last = nn.Conv2d(32, 5, 1)
        self.head = nn.Sequential(conv_unit(24, 32, 1), last)
        with torch.no_grad():
            last.weight *= 0.1
            assert last.bias is not None
            last.bias.copy_(torch.tensor([-5.0, 0, 0, 0, 0]))

    def forward(self, pixels: Tensor) -> Tensor:
        at8 = self.at8(pixels.float())  # the batch norm that follows takes care of scale
        at16 = self.at16(at8)
        at16 = at16 + functional.interpolate(self.at32(at16), scale_factor=2.0)
        return self.head(at8 + functional.interpolate(self.down16(at16), scale_factor=2.0))


class Fine(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            conv_unit(1, 16, 4, 2),
            conv_unit(16, 32, 3, 2),
            Residual(32),
            conv_unit(32, 56, 3, 2),
            Residual(56),
            conv_unit(56, 80, 3, 2),
            Residual(80),
            conv_unit(80, 32, 1),
        )
        cells = WINDOW[0] * WINDOW[1] // 16**2
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(32 * cells, 128), nn.ReLU(), nn.Linear(128, 5))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.features(standardise(pixels)))


def encode_box(plate: Box, cx: float, cy: float, width: float) -> tuple[float, float, float, float]:
    return (plate.cx - cx) / width, (plate.cy - cy) / width, math.log(plate.w / width), math.log(2 * plate.h / width)


def box_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """For each row of encoded boxes, the error in units of the true plate's own width and height."""
    sides = target[:, 2:].exp() * target.new_tensor([1.0, 0.5])
    errors = torch.cat([(predicted[:, :2] - target[:, :2]) / sides * 2, predicted[:, 2:] - target[:, 2:]], 1)
    return functional.smooth_l1_loss(errors, torch.zeros_like(errors), beta=0.05, reduction="none").sum(1)
