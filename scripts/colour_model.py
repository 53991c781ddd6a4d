"""Trains models/colour.npz, or scores it on the held-out vehicles. The model card says what PICTURES holds.

python scripts/colour_model.py train PICTURES OUTPUT
python scripts/colour_model.py score PICTURES
"""

import csv
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from dashcam_lpd.core import Box, Image
from dashcam_lpd.results.colours import COLOURS, VIEWS, body_colour, body_view, scene_view
from dashcam_lpd.training.fitting import Schedule, best_device, conv_unit, fit, to_onnx
from dashcam_lpd.vision.modelfile import save_model

LABELS = Path(__file__).with_name("colour_labels.csv")
STEPS, BATCH, CUTS = 2500, 64, 12
HUES = {"red": (-12, 6), "orange": (17, 30), "yellow": (40, 56), "green": (90, 160), "blue": (200, 228)}

Vehicle = tuple[Image, Box, str]


def labelled(pictures: Path, part: str) -> Iterator[Vehicle]:
    with LABELS.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["part"] == part:
                picture = cv2.imdecode(np.fromfile(pictures / row["source"], np.uint8), cv2.IMREAD_COLOR)
                assert picture is not None, row["source"]
                yield picture, Box(*(float(row[name]) for name in "xywh")), row["colour"]


class Namer(nn.Module):
    """It learns which places are paint, and judges those against the whole body and the scene's light."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(conv_unit(5, 24, 2, 2), conv_unit(24, 32, 3, 2), conv_unit(32, 32))
        self.is_paint = nn.Conv2d(32, 1, 1)
        self.place = nn.Parameter(torch.zeros(36))
        self.light = nn.Sequential(nn.BatchNorm1d(10), nn.Linear(10, 8))
        self.name = nn.Sequential(nn.Dropout(0.2), nn.Linear(72, 48), nn.ReLU(), nn.Linear(48, len(COLOURS)))

    def forward(self, pixels: Tensor) -> Tensor:
        body, scene = (_opponents(view) for view in (pixels.float() / 255).split(3, 1))
        features = self.body(body)
        weights = (self.is_paint(features).flatten(2) + self.place).softmax(2)
        paint = (features.flatten(2) * weights).sum(2)
        light = self.light(torch.cat([half.mean((2, 3)) for half in scene.chunk(2, 2)], 1))
        return self.name(torch.cat([paint, features.mean((2, 3)), light], 1))


def _opponents(bgr: Tensor) -> Tensor:
    """Lightness, and two colour differences both plain and as ratios, which shade leaves alone."""
    blue, green, red = bgr.split(1, 1)
    lightness, tints = (blue + green + red) / 3, torch.cat([red - green, green - blue], 1)
    return torch.cat([lightness * 2 - 1, tints * 3, tints / (lightness + 0.1)], 1)


def _repainted(body: Image, old: str, new: str, random: Random) -> Image:
    hsv = cv2.cvtColor(body.astype(np.float32) / 255, cv2.COLOR_BGR2HSV)
    is_paint = (abs((hsv[..., 0] - np.mean(HUES[old]) + 180) % 360 - 180) < 30) & (hsv[..., 1] > 0.3)
    hsv[is_paint, 0] = random.uniform(*HUES[new]) % 360
    return cv2.convertScaleAbs(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR), alpha=255)


def _cuts(picture: Image, plate: Box, name: str, random: Random) -> Iterator[tuple[Image, str]]:
    """Some are repainted, as coloured cars are few and most yellow ones are taxis. Red would take the lamps with it."""
    scene = scene_view(picture)
    for _ in range(CUTS):
        across, down = (random.gauss(0, 0.3) * plate.area**0.5 for _ in "xy")
        size = random.uniform(0.75, 1.25)
        if (body := body_view(picture, plate.grown(size, size).moved(across, down))) is not None:
            views = [(body, name)]
            if name in ("yellow", "orange"):
                views += [(_repainted(body, name, new, random), new) for new in ("orange", random.choice([*HUES]))]
            for view, paint in views:
                yield np.dstack([view, scene])[:, :: random.choice((1, -1))].transpose(2, 0, 1), paint


def _relit(views: Tensor) -> Tensor:
    """As by another camera: its exposure, white balance, contrast, saturation and haze."""
    count = len(views)
    greys = views.float().unflatten(1, (2, 3)).mean(2).repeat_interleave(3, 1)
    views = greys.lerp(views.float(), 0.65 + 0.5 * torch.rand(count, 1, 1, 1)).clamp(0, 255)
    gain = (0.13 * torch.randn(count, 1, 1, 1) + 0.035 * torch.randn(count, 3, 1, 1).repeat(1, 2, 1, 1)).exp()
    gamma, haze = (0.1 * torch.randn(count, 1, 1, 1)).exp(), 0.12 * torch.rand(count, 1, 1, 1) ** 3
    return 255 * ((views / 255) ** gamma * gain * (1 - haze) + haze).clamp(0, 1)


def train(vehicles: Iterable[Vehicle], output: Path, steps: int = STEPS) -> None:
    torch.manual_seed(0)
    random, network, device = Random(0), Namer(), best_device()
    cuts = [cut for vehicle in vehicles for cut in _cuts(*vehicle, random)]
    views = torch.from_numpy(np.array([view for view, _ in cuts]))
    # A paint that has no name here, such as brown, is taught as doubt.
    truths = torch.tensor([[(name == own) + 0.02 for own in COLOURS] for _, name in cuts])
    truths /= truths.sum(1, keepdim=True)

    def loss_at(random: Random, _: int) -> Tensor:
        batch = random.choices(range(len(views)), k=BATCH)
        return nn.functional.cross_entropy(network(_relit(views[batch]).to(device)), truths[batch].to(device))

    with tempfile.TemporaryDirectory() as scratch:
        fit(network, loss_at, Schedule("colour", steps, 0, Path(scratch, "checkpoint"), "", 6e-3, 0.2))
    save_model(output, "colour", {"namer": to_onnx(nn.Sequential(network, nn.Softmax(1)), VIEWS, ())})


def score(vehicles: Iterable[Vehicle]) -> None:
    pairs = Counter((name, body_colour(picture, plate)) for picture, plate, name in vehicles)
    named = sum(count for (_, given), count in pairs.items() if given)
    print(f"{pairs.total()} vehicles, {named} named, {sum(pairs[name, name] for name in COLOURS)} rightly")
    for (name, given), count in sorted(pairs.items()):
        print(f"{name} as {given or 'none'}: {count}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", pictures, output]:
            train(labelled(Path(pictures), "train"), Path(output))
        case ["score", pictures]:
            score(labelled(Path(pictures), "test"))
        case _:
            sys.exit(__doc__)
