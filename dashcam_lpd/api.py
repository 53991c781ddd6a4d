"""The Python API."""

import math
import warnings
from collections.abc import Iterator
from contextlib import closing
from numbers import Real
from pathlib import Path

from .core import Detection, Detector, FrameResult, Image
from .detection import as_inspector, load_detector
from .errors import UserError
from .pipeline import scan, track_frames
from .reading.reader import PlateReader, TrackReader
from .settings import Settings, check_number
from .stills import find_plates
from .tracking.tracker import CarTracker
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
    settings = settings or Settings()
    texts = TrackReader(reader, settings.gone_after_s) if reader else None
    with VideoFile(Path(path)) as video:
        with closing(track_frames(video.frames(), video.fps, detector or load_detector(), settings)) as results:
            yield from map(texts.annotate, results) if texts else results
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
        fps, settings = check_number("fps", fps, 0.001, 100_000), (settings or Settings()).for_live()
        self._fps, self._every, self._least = fps, settings.scan_interval(fps), settings.least_new
        self._detector = detector or load_detector()
        self._tracker = CarTracker(as_inspector(self._detector), settings)
        self._texts = TrackReader(reader, settings.gone_after_s) if reader else None
        self._index, self._time_s = 0, -math.inf

    def update(self, picture: Image, time_s: float | None = None) -> FrameResult:
        """Take the next BGR or grey frame. Give `time_s` if frames come unevenly."""
        if time_s is None:
            time_s = self._time_s + 1 / self._fps if self._index else 0.0
        if not (isinstance(time_s, Real) and math.isfinite(time_s)):
            raise UserError(f"time_s must be a number of seconds, not {time_s!r}")
        if not time_s > self._time_s:
            raise UserError(f"time_s must keep rising, but {time_s} follows {self._time_s}")
        frame = frame_from_array(picture, self._index, time_s)
        [result] = self._tracker.update(
            frame, scan(frame, self._detector, self._least) if frame.index % self._every == 0 else []
        )
        self._index, self._time_s = self._index + 1, time_s
        return self._texts.annotate(result) if self._texts else result
