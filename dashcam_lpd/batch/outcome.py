"""What to tell the user at the end of a run of many files."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Outcome:
    files: int = 0
    frames: int = 0
    plates: int = 0
    repeated: int = 0
    resumed: int = 0
    resumed_frames: int = 0
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.perf_counter)

    def add(self, path: Path, frames: int, notes: Sequence[str], resumed: bool = False) -> None:
        self.files += 1
        self.frames += frames
        self.resumed += resumed
        self.resumed_frames += frames * resumed
        self.notes += [f"{path}: {note}" for note in notes]

    @property
    def fps(self) -> float:
        return (self.frames - self.resumed_frames) / (time.perf_counter() - self.started)
