"""A stretch of a clip's sound as plain samples, which any browser can play."""

from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from ..video.audio import carried_streams
from ..video.containers import open_container, video_streams

_RATE = 24_000


def samples(path: Path, start_s: float, seconds: float) -> bytes:
    """Mono and 16-bit, at 24 kHz. It is empty if there is no sound, and silent where some is missing or damaged."""
    with open_container(path) as container:
        if not ((sounds := carried_streams(container)) and (videos := video_streams(container))):
            return b""
        from_s = float((videos[0].start_time or 0) * (videos[0].time_base or 0)) + start_s
        resampler, stretch = av.AudioResampler("s16", "mono", _RATE), np.zeros(round(seconds * _RATE), "<i2")
        with suppress(av.FFmpegError, ValueError):  # the latter, if its format changes
            if start_s > 1:
                container.seek(int((from_s - 1) * av.time_base))
            at = None
            for frame in container.decode(sounds[0]):
                at = round(((frame.time or 0) - from_s) * _RATE) if at is None else at
                for part in resampler.resample(frame):
                    wanted = part.to_ndarray()[0, max(-at, 0) : max(len(stretch) - at, 0)]
                    stretch[max(at, 0) :][: len(wanted)] = wanted
                    at += part.samples
                if at >= len(stretch):
                    break
    return stretch.tobytes()
