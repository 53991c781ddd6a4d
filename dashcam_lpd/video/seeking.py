"""A clip's frames in any order, by time, for a player."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice, takewhile
from pathlib import Path

import av

from ..base.errors import UserError
from ..base.limits import check_size
from ..core import Frame
from ..core.spans import Span
from .containers import open_container, video_streams
from .frames import make_frame
from .reader import VideoFile

_SLACK_S = 1e-4  # times come back from a page, rounded
_NEAR_S = 0.5  # up to this far ahead, decoding on is quicker than a jump
_KEPT_PIXELS = 64 * 1920 * 1080  # so that stepping back seldom decodes
_INDEXED_FORMATS = {"mov", "matroska"}
_KEY_REACHES_S = 1, 4, 30  # how far back a transport stream is searched for a key frame
_SAMPLES, _SAMPLE_STEP = 24, 1.3  # from a five-hundredth of the way through


class Seeker:
    """Times are those that `VideoFile.frames` gives. A frame's number is not known, and is given as 0."""

    def __init__(self, path: Path, stream: int = 0) -> None:
        self._path, self._stream, self._open = path, stream, ExitStack()
        self._ahead: Iterator[Frame] = iter(())
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._reopen(0)
            if not (first := next(self._ahead, None)):
                raise UserError(f"{path}: no frame could be decoded; it is damaged")
            on_failure.pop_all()
        self._format: str = self._video.container.format.name.partition(",")[0]
        is_ordered = self._format == "mpegts" and _has_one_clock(path, stream)
        self._is_seekable: bool = is_ordered or self._format in _INDEXED_FORMATS
        self._origin_s: float = self._video.decoder.start_s
        self._recent: deque[Frame] = deque([first], max(_KEPT_PIXELS // first.luma.size, 2))

    def close(self) -> None:
        self._open.close()

    def at(self, time_s: float) -> tuple[Frame, float | None]:
        """The frame that is on the screen then, and the time of the next if there is one."""
        time_s, recent = max(time_s, 0) + _SLACK_S, self._recent
        if not (recent and recent[0].time_s <= time_s < recent[-1].time_s + _NEAR_S):
            self._jump(time_s)
        while recent[-1].time_s <= time_s and (frame := next(self._ahead, None)):
            recent.append(frame)
        after = max(bisect_right(recent, time_s, key=lambda frame: frame.time_s), 1)
        return recent[after - 1], recent[after].time_s if after < len(recent) else None

    def _jump(self, time_s: float) -> None:
        """An index can lead to a key frame that is shown too late, so it may take a start from further back."""
        self._recent.clear()
        for back_s in (0 if self._is_seekable else _NEAR_S, 2, 30, math.inf):
            start_s = max(time_s - back_s, 0)
            (self._seek if self._is_seekable and start_s else self._reopen)(start_s)
            if (first := next(self._ahead, None)) and (first.time_s <= time_s or not start_s):
                self._recent.append(first)
                return
        raise UserError(f"{self._path}: no frame could be decoded; it is damaged")

    def _seek(self, start_s: float) -> None:
        video = self._video
        self._ahead, stamp = iter(()), int((self._origin_s + start_s) / (video.stream.time_base or 1))
        with suppress(av.FFmpegError, LookupError):
            if self._format == "mpegts":
                video.container.seek(_key_frame_place(video, stamp), unsupported_byte_offset=True)
            else:
                video.container.seek(stamp, stream=video.stream)
            # The decoder counts from the first picture that it meets.
            self._ahead = (self._frame(p, video.decoder.start_s - self._origin_s + own_s) for p, own_s in video.decoder)

    def _reopen(self, start_s: float) -> None:
        self._open.close()
        self._video = self._open.enter_context(VideoFile(self._path, self._stream, exact=True, span=Span(start_s)))
        self._ahead = (self._frame(p, time_s) for _, p, time_s in self._video.decoder.numbered())

    def _frame(self, picture: av.VideoFrame, time_s: float) -> Frame:
        check_size(self._path, picture.width, picture.height)
        return make_frame(picture, 0, time_s, pixel_aspect=self._video.stream.sample_aspect_ratio)


def _key_frame_place(video: VideoFile, stamp: int) -> int:
    """In bytes, of the last before `stamp`. A transport stream has no index, and FFmpeg would go to any frame."""
    for reach_s in _KEY_REACHES_S:
        video.container.seek(stamp - int(reach_s / (video.stream.time_base or 1)), stream=video.stream)
        packets = takewhile(
            lambda packet: packet.size and (packet.dts or 0) <= stamp, video.container.demux(video.stream)
        )
        if places := [own.pos for own in packets if own.is_keyframe and own.pos and (own.pts or 0) <= stamp]:
            return places[-1]
    raise LookupError


def _has_one_clock(path: Path, stream: int) -> bool:
    """In files that were joined it starts again. Each place is a little beyond the last, so that would show."""
    with open_container(path, header_only=True) as container, suppress(av.FFmpegError, IndexError):
        video, stamps = video_streams(container)[stream], []
        for power in range(-_SAMPLES, 1):
            container.seek(int(0.98 * path.stat().st_size * _SAMPLE_STEP**power), unsupported_byte_offset=True)
            stamps += [own.dts for own in islice(container.demux(video), 1) if own.dts is not None]
        return len(stamps) > _SAMPLES / 2 and stamps == sorted(stamps)
    return False
