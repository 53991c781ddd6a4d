"""Writing H.264 video with the source's timing, orientation, colour and sound, and none of its other data."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.container import InputContainer, OutputContainer

from ..base.errors import FileFailed, UserError
from ..core import Frame
from ..core.spans import Span
from ..files.writing import whole_file
from .audio import AudioCopy
from .canvas import Canvas
from .containers import open_container
from .frames import plane_pixels, quarter_turns, turned
from .reader import VideoFile

FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
QUALITIES = {
    "low": {"preset": "veryfast", "crf": "27"},
    "normal": {"preset": "superfast", "crf": "20"},
    "high": {"preset": "veryfast", "crf": "14"},
}
ENCODER_OPTIONS = QUALITIES["normal"]

_TICK = Fraction(1, 90000)
_LIVE_ENCODER = {"preset": "ultrafast", "tune": "zerolatency", "crf": "23"}
_COPY_CONTAINER = {"mp4": {"movflags": "faststart"}, "mov": {"movflags": "faststart"}, "matroska": {}}
# Short self-contained fragments, so that all but the last half second survives a power cut.
_FRAGMENTS = {"movflags": "empty_moov+default_base_moof", "frag_duration": "500000"}
_LIVE_CONTAINER = {"mp4": _FRAGMENTS, "mov": _FRAGMENTS, "matroska": {"cluster_time_limit": "500"}}


def container_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"cannot write {path}: a video's name must end in {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]


class VideoWriter:
    """The first frame sets the size; later frames of another size are scaled to it."""

    def __init__(self, container: OutputContainer, fps: float, options: dict[str, str]) -> None:
        self._container = container
        self._video = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), dict(options))
        self._video.codec_context.thread_type = "AUTO"
        self._period = round(1 / fps / _TICK)
        self._turns = 0
        self._last_pts = -1
        self.frames = 0

    def write(self, frame: Frame, canvas: Canvas) -> None:
        """Encode `canvas`, a painted copy of `frame`."""
        if not self.frames:
            self._configure(frame, canvas)
        picture = self._fitted(canvas)
        picture.pts = self._last_pts = max(round(frame.time_s / _TICK), self._last_pts + 1)
        picture.time_base = _TICK
        self.frames += 1
        self._mux(self._video.encode(picture))

    def finish(self) -> None:
        if self.frames:
            self._mux(self._video.encode())

    def _fitted(self, canvas: Canvas) -> av.VideoFrame:
        size = self._video.codec_context.width, self._video.codec_context.height
        if canvas.encodable and canvas.size == size and not self._turns:
            return canvas.encodable
        picture = av.VideoFrame(*size, "yuv420p")
        for plane, pixels in zip(picture.planes, canvas.planes, strict=True):
            target, pixels = plane_pixels(plane), turned(pixels, -self._turns)
            down, across = target.shape[0] - pixels.shape[0], target.shape[1] - pixels.shape[1]
            if down not in (0, 1) or across not in (0, 1):
                pixels = cv2.resize(pixels, target.shape[::-1])
            elif down or across:
                pixels = cv2.copyMakeBorder(pixels, 0, down, 0, across, cv2.BORDER_REPLICATE)
            target[:] = pixels
        return picture

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._period  # only the last one's is used, and without it that frame is never shown
            self._container.mux(packet)

    def _configure(self, frame: Frame, canvas: Canvas) -> None:
        assert canvas.source is not None
        source, codec = canvas.source, self._video.codec_context
        # H.264 in 4:2:0 cannot hold an odd size.
        codec.width, codec.height = source.width + source.width % 2, source.height + source.height % 2
        codec.pix_fmt, codec.time_base, codec.gop_size = "yuv420p", _TICK, 60
        codec.color_range, codec.colorspace = source.color_range, source.colorspace or 2  # 0 is RGB; 2, unspecified
        codec.color_primaries, codec.color_trc = source.color_primaries, source.color_trc
        self._turns = quarter_turns(frame.decoded) if frame.decoded else 0
        if self._turns:
            self._video.set_display_rotation(90 * self._turns)
        if frame.pixel_aspect != 1:
            aspect = Fraction(frame.pixel_aspect).limit_denominator(1000)
            codec.sample_aspect_ratio = 1 / aspect if self._turns % 2 else aspect


class _CopyWriter(VideoWriter):
    """Keeps the source's sound in step with the pictures."""

    def __init__(
        self, container: OutputContainer, source: VideoFile, sound: InputContainer | None, quality: str
    ) -> None:
        super().__init__(container, source.fps, QUALITIES[quality])
        self._source, self._sound = source, sound
        self._audio: AudioCopy | None = None
        self._from_s = 0.0

    def write(self, frame: Frame, canvas: Canvas) -> None:
        if not self.frames:
            self._from_s = frame.time_s
            if self._sound:
                span = Span(frame.time_s, self._source.span.end_s)
                self._audio = AudioCopy(self._sound, self._container, self._source.decoder.start_s, span)
        super().write(replace(frame, time_s=frame.time_s - self._from_s), canvas)
        if self._audio:
            self._audio.copy_until(frame.time_s - self._from_s)

    def finish(self) -> None:
        if not self.frames:
            raise FileFailed(f"{self._source.path}: it has no frame in the chosen period, so there is nothing to copy")
        super().finish()
        if self._audio:
            self._audio.finish()


@contextmanager
def open_output(path: Path, kind: str, options: dict[str, str]) -> Iterator[OutputContainer]:
    container = av.open(f"file:{os.fspath(path.absolute())}", "w", format=kind, container_options=options)
    try:
        yield container
    except BaseException:
        with suppress(av.FFmpegError):  # the first error is the one to report
            container.close()
        raise
    container.close()


@contextmanager
def write_copy(path: Path, source: VideoFile, quality: str = "normal", *, mute: bool = False) -> Iterator[VideoWriter]:
    """A writer for a painted copy of `source`. The file gets its name only when it is whole."""
    with ExitStack() as resources:
        draft = resources.enter_context(whole_file(path))
        kind = container_format(path)
        container = resources.enter_context(open_output(draft, kind, dict(_COPY_CONTAINER[kind])))
        sound = None if mute else resources.enter_context(open_container(source.path))
        writer = _CopyWriter(container, source, sound, quality)
        yield writer
        writer.finish()


@contextmanager
def write_recording(path: Path, fps: float) -> Iterator[VideoWriter]:
    """A writer for live frames. The file is playable at every moment."""
    kind = container_format(path)
    with open_output(path, kind, _LIVE_CONTAINER[kind] | {"flush_packets": "1"}) as container:
        writer = VideoWriter(container, fps, _LIVE_ENCODER)
        yield writer
        writer.finish()
