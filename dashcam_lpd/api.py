"""The Python API."""

import math
import warnings
from collections.abc import Iterator
from contextlib import closing
from numbers import Real
from pathlib import Path

from .base.errors import UserError
from .core import Detection, Detector, FrameResult, Image
from .core.settings import Settings, check_number
from .detection import load_detector
from .detection.targets import plate_target
from .loop.follower import Follower
from .loop.frame_loop import FrameLoop
from .loop.stills import find_plates
from .reading.reader import PlateReader
from .tracking.policy import Policy
from .video.frames import frame_from_array
from .video.reader import VideoFile


def track_video(
    path: str | Path,
    settings: Settings | None = None,
    *,
    detector: Detector | None = None,
    reader: PlateReader | None = None,
) -> Iterator[FrameResult]:
    """One result for each frame of a video file, in order. Damage that cost frames is reported by a warning."""
    target, policy = plate_target(detector or load_detector()), Policy.for_recordings(settings or Settings())
    with VideoFile(Path(path)) as video:
        with closing(FrameLoop(Follower.of(target, policy, video.fps, reader)).run(video.frames())) as updates:
            for [update] in updates:
                yield from update.results
        for note in video.notes:
            warnings.warn(f"{path}: {note}", stacklevel=2)


def detect_plates(picture: Image, min_confidence: float = 0.5, *, detector: Detector | None = None) -> list[Detection]:
    """The plates in one BGR or grey picture, best first."""
    return find_plates(picture, detector or load_detector(), check_number("min_confidence", min_confidence, 0, 1))


class PlateTracker:
    """Tracks plates in frames that you supply. Each frame's result comes at once, and so without hindsight."""

    def __init__(
        self,
        fps: float = 30.0,
        settings: Settings | None = None,
        *,
        detector: Detector | None = None,
        reader: PlateReader | None = None,
    ) -> None:
        self._fps = check_number("fps", fps, 0.001, 100_000)
        target, policy = plate_target(detector or load_detector()), Policy.for_live(settings or Settings())
        self._loop = FrameLoop(Follower.of(target, policy, self._fps, reader))
        self._index, self._time_s = 0, -math.inf

    def update(self, picture: Image, time_s: float | None = None) -> FrameResult:
        """Take the next BGR or grey frame. Give `time_s` if frames come unevenly."""
        if time_s is None:
            time_s = self._time_s + 1 / self._fps if self._index else 0.0
        if not (isinstance(time_s, Real) and math.isfinite(time_s)):
            raise UserError(f"time_s must be a number of seconds, not {time_s!r}")
        if not time_s > self._time_s:
            raise UserError(f"time_s must keep rising, but {time_s} follows {self._time_s}")
        [update] = self._loop.step(frame_from_array(picture, self._index, time_s))
        self._index, self._time_s = self._index + 1, time_s
        return update.results[0]
