"""The optimiser loop that every network is trained by: seeded, resumable, with progress."""

import io
import math
import shutil
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..base.errors import Interrupted, UserError
from ..base.progress import progress_bar
from ..base.release import VERSION
from ..files.writing import whole_file
from .muon import Muon

_CHECKPOINT_EVERY_S = 60
_MUON_FROM = 5000  # weights in a layer; every first and last layer has fewer


@dataclass(frozen=True)
class Schedule:
    name: str
    steps: int
    seed: int
    checkpoint: Path
    data: str
    """A digest of the training data, so that a checkpoint is never resumed on other data."""
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    muon: bool = False
    """Whether the large inner layers are trained by Muon."""


@contextmanager
def checkpoint_folder(output: Path) -> Iterator[Path]:
    """A folder beside the model for its checkpoints. It stays if training is cut short."""
    folder = output.with_name(f"{output.name}.checkpoint")
    folder.mkdir(exist_ok=True)
    foreign = {path for path in folder.iterdir() if not path.name.startswith(("cascade", "judge", "reader"))}
    try:
        yield folder
    except KeyboardInterrupt:
        raise Interrupted(f"the same command resumes from the checkpoint in {folder}") from None
    if not foreign:
        shutil.rmtree(folder)


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def low_precision(device: torch.device) -> torch.autocast:
    """bfloat16, where it is fast. Weights cached by a look that needs no gradients would get none from the next."""
    is_fast = torch.cpu.get_capabilities().get("avx512_bf16") if device.type == "cpu" else device.type == "cuda"
    return torch.autocast(device.type, torch.bfloat16, enabled=bool(is_fast), cache_enabled=False)


def conv_unit(inputs: int, outputs: int, kernel: int = 3, stride: int | tuple[int, int] = 1) -> nn.Sequential:
    padding = 0 if kernel == stride else (kernel - 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = conv_unit(channels, channels)[:2]

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.branch(features))


def standardise(pixels: Tensor) -> Tensor:
    """Each picture by its own mean and spread. The floor keeps a flat picture's noise from being amplified."""
    centred = pixels.float() - pixels.float().mean((2, 3), keepdim=True)
    return centred * torch.rsqrt((centred * centred).mean((2, 3), keepdim=True) + 9)


def _this_releases(checkpoint: Path) -> dict[str, Any] | None:
    if not checkpoint.exists():
        return None
    try:
        saved = dict(torch.load(checkpoint, map_location="cpu", weights_only=True))
    except Exception as error:  # torch.load has no one error for a bad file
        raise UserError(f"{checkpoint}: not a usable checkpoint; delete it to start afresh") from error
    return saved if saved.get("release") == VERSION else None


def fit(
    network: nn.Module,
    loss_at: Callable[[Random, int], Tensor],
    schedule: Schedule,
    sampler_state: Mapping[str, Tensor] | None = None,
) -> None:
    """Train with AdamW, or Muon too, on a cosine schedule.

    `loss_at` draws the batch of a step; `sampler_state` is saved with the weights.
    """
    network.to(best_device(), memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    rest = [p for p in network.parameters() if p.numel() < _MUON_FROM or not schedule.muon]
    groups = [
        {"params": [p for p in rest if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimisers: dict[str, torch.optim.Optimizer] = {"optimiser": torch.optim.AdamW(groups, fused=True)}
    if schedule.muon:
        optimisers["muon"] = Muon((p for p in network.parameters() if p.numel() >= _MUON_FROM), schedule.weight_decay)
    identity = [schedule.name, schedule.steps, schedule.seed, schedule.data]
    sampler_state, done = dict(sampler_state or {}), 0
    if saved := _this_releases(schedule.checkpoint):
        if saved["identity"] != identity or any(saved["sampler"][n].shape != t.shape for n, t in sampler_state.items()):
            raise UserError(f"{schedule.checkpoint} is from other data or settings; delete it to start afresh")
        network.load_state_dict(saved["network"])
        for name, optimiser in optimisers.items():
            optimiser.load_state_dict(saved[name])
        for name, tensor in sampler_state.items():
            tensor.copy_(saved["sampler"][name])
        done = saved["step"]
    saved_at, losses = time.monotonic(), []
    with progress_bar("steps/s") as bar:
        task = bar.add_task(schedule.name, total=schedule.steps, completed=done)
        for step in range(done + 1, schedule.steps + 1):
            share = step / schedule.steps
            rate = schedule.learning_rate * min(1, share / 0.02) * (0.505 + 0.495 * math.cos(math.pi * share))
            loss = loss_at(Random(f"{schedule.seed}/{schedule.name}/{step}"), step)
            network.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
            for optimiser in optimisers.values():
                for group in optimiser.param_groups:
                    group["lr"] = rate
                optimiser.step()
            losses.append(loss.item())
            bar.advance(task)
            if step == schedule.steps or time.monotonic() - saved_at > _CHECKPOINT_EVERY_S:
                state = {name: optimiser.state_dict() for name, optimiser in optimisers.items()}
                state |= {"network": network.state_dict(), "sampler": sampler_state}
                with whole_file(schedule.checkpoint) as draft:
                    torch.save({"release": VERSION, "identity": identity, "step": step, **state}, draft)
                bar.console.print(f"{schedule.name}: step {step} of {schedule.steps}, loss {np.mean(losses):.4f}")
                saved_at, losses = time.monotonic(), []


def to_onnx(network: nn.Module, shape: tuple[int, ...], free_axes: tuple[int, ...]) -> NDArray[np.uint8]:
    """The network as the bytes of an ONNX graph that takes 8-bit pixels."""
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the newer exporter needs a further package
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(shape, dtype=torch.uint8),),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["pixels"],
            dynamic_axes={"pixels": {axis: f"axis{axis}" for axis in free_axes}},
        )
    return np.frombuffer(graph.getvalue(), np.uint8)
