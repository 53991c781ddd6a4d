"""What the user chose for the frame loop, in a form that can be sent to another process."""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from ..base.assets import MODELS
from ..core.settings import Settings
from ..detection import load_detector, model_path
from ..detection.targets import Target
from ..reading.reader import PlateReader, shipped_reader
from ..tracking.policy import Policy
from .follower import Follower
from .plates import plate_target
from .skimming import SkimScanner

_cached_reader = lru_cache(maxsize=2)(PlateReader)


@dataclass(frozen=True)
class Recipe:
    """Everything but the footage itself that decides its results."""

    settings: Settings = field(default_factory=Settings)
    detector: str = "conv"
    stream: int = 0
    read: bool = False
    pattern: str | None = None
    reader_model: Path | None = None

    def target(self) -> Target:
        return plate_target(load_detector(self.detector))

    def reader(self) -> PlateReader | None:
        if not self.read:
            return None
        is_shipped = self.pattern is None and self.reader_model is None
        return shipped_reader() if is_shipped else _cached_reader(self.pattern, self.reader_model)

    def follower(self, fps: float) -> Follower:
        """For a recording."""
        return Follower.of(self.target(), Policy.for_recordings(self.settings), fps, self.reader())

    def skimmer(self) -> Follower:
        """For a recording's key frames."""
        target, policy = self.target(), Policy.for_recordings(self.settings)
        return Follower.scanned_by(SkimScanner(target, policy), target, policy, self.reader())

    @property
    def models(self) -> list[Path]:
        return [model_path(self.detector), *([self.reader_model or MODELS / "reader.npz"] if self.read else [])]

    @property
    def fingerprint(self) -> str:
        """Changes with any setting, and with the content of any model."""
        return hashlib.sha256(ascii(self).encode() + b"".join(path.read_bytes() for path in self.models)).hexdigest()
