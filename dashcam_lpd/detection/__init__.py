"""Plate detectors."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ..base.assets import MODELS
from ..base.errors import UserError
from ..core import Box, Detection, Detector, Image, Inspector
from ..vision.modelfile import load_model
from ..vision.preprocess import preprocess, resample

KINDS = ("conv", "haar", "two-level", "mct", "sobel", "snow")


def model_path(name: str | Path) -> Path:
    """The file of a shipped detector, or the user's own."""
    path = MODELS / f"{name.lower()}.npz" if isinstance(name, str) and name.lower() in KINDS else Path(name)
    if not path.is_file():
        raise UserError(f"unknown detector {str(name)!r}: choose from {', '.join(KINDS)}, or name a model file")
    return path


def absolute_name(name: str) -> str:
    """A name for the detector that means the same in any folder, and on any machine that shares the storage."""
    return name.lower() if name.lower() in KINDS else str(model_path(name).absolute())


def load_detector(name: str | Path = "conv") -> Detector:
    """A shipped detector by name, a trained model file, or an OpenCV cascade XML."""
    path = model_path(name).resolve()
    return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _load(path: Path, _modified: int) -> Detector:
    # Imports wait until here because each family has its own heavy library.
    if path.suffix.lower() == ".xml":
        from .opencv_xml import OpenCvCascade

        return OpenCvCascade(path)
    model = load_model(path)
    if model.kind not in KINDS:
        raise UserError(f"{path}: a {model.kind} model, not a detector")
    if model.kind == "conv":
        from .conv import stored_conv

        return stored_conv(model)
    from .cascades.detector import CascadeDetector

    return CascadeDetector.stored(model)


def as_inspector(detector: Detector) -> Inspector:
    return detector if isinstance(detector, Inspector) else _Rescanner(detector)


class _Rescanner:
    """Inspects a place with any detector, by scanning a small cut-out of it."""

    _WIDTH, _SIDE = 56, 128

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def inspect(self, luma: Image, boxes: Sequence[Box]) -> list[Detection]:
        return [self._rescan(luma, box) for box in boxes]

    def _rescan(self, luma: Image, box: Box) -> Detection:
        scale = box.w / self._WIDTH
        region = Box.around(box.cx, box.cy, self._SIDE * scale, self._SIDE * scale)
        for found, confidence in self._detector.detect(preprocess(resample(luma, region, (self._SIDE, self._SIDE)))):
            placed = found.scaled(scale, scale).moved(region.x, region.y)
            if placed.overlap(box) and 0.6 < found.w / self._WIDTH < 1.6:
                return Detection(placed, confidence)
        return Detection(box, 0.0)
