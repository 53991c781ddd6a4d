"""A cascade's training windows. Negatives are mined with the scanner that runs in production."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count, islice
from random import Random

import numpy as np

from ...base.threads import map_on_threads
from ...core import Image
from ...detection.cascades.cascade import Floats, Ints
from ...detection.cascades.channels import MARGIN
from ...detection.cascades.methods import Channel
from ...detection.cascades.scanner import SCALE_STEP, STRIDE, Scanner
from ...detection.merging import overlaps
from ...vision.preprocess import preprocess
from ..augment import View, log_uniform, wobble
from ..pictures import LabelledImage

_MAX_UPSCALE = 1.35
_PER_PICTURE = 80  # negatives; more would be near-copies of one another


@dataclass(frozen=True)
class Windows:
    """Windows with a margin. Stacked, they form one tall picture that the scanner can sift like any other."""

    pixels: Image

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Windows":
        return Windows(self.pixels[chosen])

    def __add__(self, other: "Windows") -> "Windows":
        return Windows(np.concatenate([self.pixels, other.pixels]))

    def stacked(self) -> tuple[Image, Ints, Ints]:
        """The tall picture, and the windows' corners in it."""
        ys = np.arange(len(self), dtype=np.int32) * self.pixels.shape[1] + MARGIN
        return self.pixels.reshape(-1, self.pixels.shape[2]), np.full_like(ys, MARGIN), ys

    def sifted(self, scanner: Scanner) -> tuple["Windows", Floats]:
        passed, scores = scanner.sift(*self.stacked())
        return self[passed], scores

    def through(self, channel: Channel, map_weights: Floats) -> Image:
        """Each window as a cascade on that channel sees it, without the margin."""
        made, margin = channel.make(self.stacked()[0], map_weights), MARGIN // channel.shrink
        return made.reshape(len(self), -1, made.shape[1])[:, margin:-margin, margin:-margin]


def _size(scanner: Scanner) -> tuple[int, int]:
    return scanner.window[0] + 2 * MARGIN, scanner.window[1] + 2 * MARGIN


def _windows(patches: Sequence[Image], scanner: Scanner) -> Windows:
    return Windows(np.array(patches, np.uint8).reshape(-1, *_size(scanner)[::-1]))


def positives(images: Sequence[LabelledImage], scanner: Scanner, wanted: int, seed: int) -> Windows:
    """Each plate several times, off by as much as the scanner's steps in place and scale can leave it."""
    copies = min(-(-wanted // sum(len(image.plates) for image in images)), 20)

    def cut(numbered: tuple[int, LabelledImage]) -> list[Image]:
        rng, image, patches = Random(f"{seed}/{numbered[0]}"), numbered[1], []
        picture = scanner.method.prepare(preprocess(image.luma))
        for plate in [plate for plate in image.plates if plate.w * _MAX_UPSCALE >= scanner.plate.w] * copies:
            scale = scanner.plate.w / plate.w * SCALE_STEP ** rng.uniform(-0.5, 0.5)
            dx, dy = (rng.uniform(-0.5, 0.5) * STRIDE / scale for _ in "xy")
            view = View((plate.cx + dx, plate.cy + dy), scale, _size(scanner), wobble(rng, skew=0.4))
            patches.append(view.render(picture))
        return patches

    with_plates = [(number, image) for number, image in enumerate(images) if image.plates]
    return _windows([patch for patches in map_on_threads(cut, with_plates) for patch in patches], scanner)


class Miner:
    """Goes round the pictures in a seeded order. Each visit has another scale, so finds other mistakes."""

    def __init__(self, images: Sequence[LabelledImage], seed: int) -> None:
        self._images, self._seed = Random(seed).sample(images, len(images)), seed
        self._visits = 0

    def mine(self, scanner: Scanner, wanted: int, max_pictures: int) -> tuple[Windows, float]:
        """False alarms, and how many windows a picture gave."""
        patches: list[Image] = []
        first, alarms = self._visits, 0
        visits: Iterator[int] = islice(count(first), min(max_pictures, 3 * len(self._images)))
        with closing(map_on_threads(lambda visit: self._visit(scanner, visit), visits)) as results:
            for found, total in results:
                patches += found
                alarms, self._visits = alarms + total, self._visits + 1
                if len(patches) >= wanted:
                    break
        return _windows(patches, scanner), alarms / (self._visits - first)

    def _visit(self, scanner: Scanner, visit: int) -> tuple[list[Image], int]:
        image, rng = self._images[visit % len(self._images)], Random(f"{self._seed}/{visit}")
        (width, height), places = _size(scanner), []
        # Most windows are at the finest scales. Skipping some of those saves time, and evens the mix of sizes.
        for hits in scanner.scan(scanner.method.prepare(preprocess(image.luma)), log_uniform(rng, 1, 2.2)):
            xs, ys = hits.xs - MARGIN, hits.ys - MARGIN
            usable = (xs >= 0) & (ys >= 0) & (xs + width <= hits.level.shape[1]) & (ys + height <= hits.level.shape[0])
            boxes = scanner.boxes(hits)
            for plate in image.plates + image.doubtful:
                shared = overlaps(boxes, np.array(plate))
                usable &= shared < 0.12 * (boxes[:, 2] * boxes[:, 3] + plate.area - shared)
            places.append((hits.level, xs[usable], ys[usable]))
        ends = np.cumsum([0, *(len(xs) for _, xs, _ in places)])
        patches = []
        for chosen in rng.sample(range(ends[-1]), min(ends[-1], _PER_PICTURE)):
            number = int(np.searchsorted(ends, chosen, "right")) - 1
            level, xs, ys = places[number]
            x, y = xs[chosen - ends[number]], ys[chosen - ends[number]]
            patches.append(level[y : y + height, x : x + width].copy())
        return patches, int(ends[-1])
