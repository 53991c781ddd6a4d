"""The two levels' networks. Both give a logit and a box, and the fine one a tilt; `detection.conv` decodes them.

Widths are multiples of 16, which ONNX Runtime pads them to on some CPUs.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...detection.conv import FINE_OUTPUTS
from ..fitting import Residual, conv_unit, standardise


def _stage(inputs: int, outputs: int, depth: int) -> nn.Sequential:
    return nn.Sequential(conv_unit(inputs, outputs, 3, 2), *(Residual(outputs) for _ in range(depth)))


def _in_full_precision(head: nn.Sequential, features: Tensor) -> Tensor:
    """16 bits are enough for all but the last layer, whose boxes they would round."""
    features = head[:-1](features)
    with torch.autocast(features.device.type, enabled=False):
        return head[-1](features.float())


class Coarse(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.at8 = nn.Sequential(conv_unit(1, 16, 4, 4), _stage(16, 32, 1))
        self.at16 = _stage(32, 48, 1)
        self.at32 = nn.Sequential(_stage(48, 80, 2), conv_unit(80, 48, 1))
        self.down16 = conv_unit(48, 32, 1)
        last = nn.Conv2d(32, 5, 1)
        self.head = nn.Sequential(conv_unit(32, 32, 1), last)
        with torch.no_grad():
            last.weight *= 0.1
            assert last.bias is not None
            last.bias.copy_(torch.tensor([-5.0, 0, 0, 0, 0]))

    def forward(self, pixels: Tensor) -> Tensor:
        at8 = self.at8(pixels.float())  # the batch norm that follows takes care of scale
        at16 = self.at16(at8)
        at16 = at16 + functional.interpolate(self.at32(at16), scale_factor=2.0)
        return _in_full_precision(self.head, at8 + functional.interpolate(self.down16(at16), scale_factor=2.0))


def _look_head(channels: int, window: tuple[int, int]) -> nn.Sequential:
    last = nn.Linear(192, FINE_OUTPUTS)
    with torch.no_grad():
        last.weight *= 0.1
    cells = window[0] * window[1] // 16**2
    return nn.Sequential(conv_unit(channels, 32, 1), nn.Flatten(), nn.Linear(32 * cells, 192), nn.ReLU(), last)


class Fine(nn.Module):
    def __init__(self, window: tuple[int, int]) -> None:
        super().__init__()
        self.features = nn.Sequential(conv_unit(1, 16, 4, 2), _stage(16, 32, 1), _stage(32, 64, 2), _stage(64, 96, 2))
        self.head = _look_head(96, window)

    def forward(self, pixels: Tensor) -> Tensor:
        return _in_full_precision(self.head, self.features(standardise(pixels)))


class ColourLook(nn.Module):
    """Takes YCrCb planes."""

    def __init__(self, window: tuple[int, int]) -> None:
        super().__init__()
        self.features = nn.Sequential(conv_unit(3, 32, 6, 4), Residual(32), _stage(32, 64, 2), _stage(64, 112, 2))
        self.head = _look_head(112, window)

    def forward(self, pixels: Tensor) -> Tensor:
        luma, chroma = pixels[:, :1].float(), pixels[:, 1:].float() - 128
        chroma = chroma * (8 / (luma.mean((2, 3), keepdim=True) + 24))  # the same in any light
        planes = torch.cat([standardise(luma), chroma], 1).contiguous(memory_format=torch.channels_last)
        return _in_full_precision(self.head, self.features(planes))
