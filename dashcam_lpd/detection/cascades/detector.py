"""A trained classical detector: scan, merge, check, and turn the evidence into a confidence."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core import Box, Detection, Scene
from ...vision.modelfile import ModelFile, save_model
from ..merging import cluster
from .cascade import Cascade, Floats
from .channels import MAP_PARAMETERS
from .methods import METHODS
from .scanner import Scanner

_LARGE = 1_500_000  # pixels; one core alone could not scan this three times a second
WINDOW_SIDES = range(12, 129, 2)
EVIDENCE = ("constant", "score", "log of hits", "log of width", "check")


@dataclass(frozen=True)
class CascadeDetector:
    kind: str
    scanner: Scanner
    calibration: Floats
    """Logistic weights for `EVIDENCE`."""
    min_check: float = -math.inf
    min_width: float = 0.0
    """Skips the costliest levels. Plates narrower than the window's are never found."""

    @classmethod
    def stored(cls, model: ModelFile) -> "CascadeDetector":
        method, (width, height) = METHODS[model.kind], model.array("window", np.int32, 2).tolist()
        plate = Box(*model.array("plate", np.float32, 4).tolist())
        if width not in WINDOW_SIDES or height not in WINDOW_SIDES or min(plate.w, plate.h) < 1:
            raise model.damaged("its window is out of range")
        cascades = tuple(
            Cascade.stored(model, f"{number}_", (width // channel.shrink, height // channel.shrink), channel.on_codes)
            for number, channel in enumerate(method.channels)
        )
        scanner = Scanner(method, (width, height), plate, cascades, model.array("map", np.float32, MAP_PARAMETERS))
        calibration = model.array("calibration", np.float32, len(EVIDENCE))
        return cls(model.kind, scanner, calibration, float(model.array("min_check", np.float32)))

    def save(self, path: Path) -> None:
        scanner = self.scanner
        arrays = {"window": np.array(scanner.window, np.int32), "plate": np.array(scanner.plate, np.float32)}
        arrays |= {"map": scanner.map_weights, "calibration": self.calibration}
        for number, cascade in enumerate(scanner.cascades):
            arrays |= cascade.arrays(f"{number}_")
        save_model(path, self.kind, {**arrays, "min_check": np.float32(max(self.min_check, -1e9))})

    def candidates(self, scene: Scene) -> list[tuple[Box, tuple[float, ...]]]:
        """Merged hits, each with its `EVIDENCE`."""
        scanner, method = self.scanner, self.scanner.method
        first_scale = max(1.0, self.min_width / scanner.plate.w)
        levels = list(scanner.scan(method.prepare(scene), first_scale, scene.luma.size > _LARGE))
        if not levels:
            return []
        boxes, scores = np.vstack([scanner.boxes(hits) for hits in levels]), np.hstack([hits.scores for hits in levels])
        return [
            (
                box,
                (
                    1.0,
                    score,
                    math.log(hits),
                    math.log(min(box.w, 4 * scanner.plate.w)),
                    method.check(scene.luma, box) if method.check else 0.0,
                ),
            )
            for box, score, hits in cluster(boxes, scores, method.averages_clusters)
        ]

    def detect(self, scene: Scene) -> list[Detection]:
        found = [
            Detection(box, 0.5 + 0.5 * math.tanh(float(self.calibration @ evidence) / 2))
            for box, evidence in self.candidates(scene)
            if evidence[-1] >= self.min_check
        ]
        return sorted(found, key=lambda hit: -hit.confidence)
