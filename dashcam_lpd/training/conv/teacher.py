"""A large network that judges the fine level's windows. It began on ImageNet, so it knows a sign from a car."""

import math
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from ...base.errors import UserError
from ...detection.conv import WINDOW
from ..fitting import conv_unit, standardise
from .networks import in_full_precision, window_head

ZOOM = 1.5
"""It sees each window at this many times the fine level's resolution."""


class _Block(nn.Module):
    """Its parts have the names that published ResNet weights use."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1, _ = conv_unit(inputs, outputs, 3, stride)
        self.conv2, self.bn2, _ = conv_unit(outputs, outputs)
        self.downsample = conv_unit(inputs, outputs, 1, stride)[:2] if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(self.downsample(features) + self.bn2(self.conv2(self.bn1(self.conv1(features)).relu())))


def _resnet(weights: dict[str, Tensor]) -> nn.Sequential:
    network = nn.Sequential()
    for name, layer in zip(("conv1", "bn1", "relu"), conv_unit(1, 64, 7, 2), strict=True):
        network.add_module(name, layer)
    network.add_module("pool", nn.MaxPool2d(3, 2, 1))
    for number, (inputs, outputs) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], 1):
        depth = len({key.split(".")[1] for key in weights if key.startswith(f"layer{number}.")})
        blocks = [_Block(inputs, outputs), *(_Block(outputs, outputs) for _ in range(depth - 1))]
        network.add_module(f"layer{number}", nn.Sequential(*blocks))
    grey = {"conv1.weight": weights["conv1.weight"].sum(1, keepdim=True)}
    network.load_state_dict({key: value for key, value in weights.items() if not key.startswith("fc.")} | grey)
    return network


class ResNetTeacher(nn.Module):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        try:
            self.features = _resnet(load_file(weights))
        except (SafetensorError, KeyError, RuntimeError):
            raise UserError(f"{weights}: not the weights of a ResNet-18 or ResNet-34, as safetensors") from None
        self.head = window_head(512, math.prod(math.ceil(side * ZOOM / 32) for side in WINDOW))

    def forward(self, pixels: Tensor) -> Tensor:
        return in_full_precision(self.head, self.features(standardise(pixels)))
