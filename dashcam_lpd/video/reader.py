"""Reading a video file."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

import av

from ..base.errors import UserError
from ..base.limits import check_size
from ..base.threads import run_ahead
from ..core import Frame
from ..core.spans import WHOLE, Span
from ..files.paths import has_gone
from .containers import is_tagged_time_lapse, open_container, video_streams
from .decoding import Decoder, frame_rate
from .frames import make_frame
from .skipping import SpanDecoder

_LIGHT_BITS_A_PIXEL = 0.2
_SPARSE_KEYS_S = 2.5
_DECODED_AHEAD = 8  # frames; enough that decoding goes on through one scan


class VideoFile:
    """One video stream of a file. Once `frames` has ended, `notes` says what the user should know."""

    def __init__(
        self, path: Path, stream: int = 0, *, threads: int = 0, exact: bool = False, span: Span = WHOLE
    ) -> None:
        """Unless `exact`, a little fidelity may be given up for speed."""
        self.path, self.span = path, span
        self.notes: list[str] = []
        with ExitStack() as stack:
            self.container = stack.enter_context(open_container(path))
            streams = video_streams(self.container)
            if stream >= len(streams):
                only = f"it has no video stream {stream}, only {len(streams)} counted from 0"
                raise UserError(f"{path}: {only if streams else 'it holds no video'}")
            self.stream = streams[stream]
            if self.stream.codec_context is None:
                raise UserError(f"{path}: its video is in a codec that FFmpeg cannot decode")
            if self.stream.codec_context.width:
                check_size(path, self.stream.codec_context.width, self.stream.codec_context.height)
            self._resources = stack.pop_all()
        self.cameras, self.is_tagged_time_lapse = len(streams), is_tagged_time_lapse(self.container)
        if len(streams) > 1:
            self.notes.append(f"{len(streams)} video streams; stream {stream} was used, and --stream chooses another")
        self.fps = frame_rate(self.stream)
        self.stream.codec_context.thread_type = "SLICE" if span.is_skim else "AUTO"
        self.stream.codec_context.thread_count = threads  # for 0, FFmpeg takes one more than there are cores
        shortcut = {"skip_loop_filter": "all"} if not exact and self._is_lightly_compressed() else None
        source = self.container, self.stream, shortcut
        self.decoder = Decoder(*source) if span == WHOLE else SpanDecoder(*source, span)

    def _is_lightly_compressed(self) -> bool:
        """At a dashcam's own bit rate, H.264's deblocking is a seventh of the decoding and changes next to nothing."""
        bit_rate = self.stream.codec_context.bit_rate or (
            self.container.bit_rate if len(self.container.streams.video) == 1 else 0
        )
        pixel_rate = self.stream.codec_context.width * self.stream.codec_context.height * self.fps
        return self.stream.codec_context.name == "h264" and (bit_rate or 0) >= _LIGHT_BITS_A_PIXEL * pixel_rate > 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def expected_frames(self) -> int | None:
        """In the span."""
        whole = self.stream.frames or round((self.container.duration or 0) / av.time_base * self.fps)
        frames = min(whole, self.span.end_s * self.fps) - self.span.start_s * self.fps
        return max(0, round(frames / self.fps if self.span.is_skim else frames)) or None

    def frames(self) -> Iterator[Frame]:
        """Decodes on a thread, which is stopped before the file is closed."""
        return self._resources.enter_context(closing(run_ahead(self._frames(), _DECODED_AHEAD)))

    def _frames(self) -> Generator[Frame]:
        count = 0
        for index, picture, time_s in self.decoder.numbered():
            check_size(self.path, picture.width, picture.height)
            count += 1
            yield make_frame(picture, index, time_s, pixel_aspect=self.stream.sample_aspect_ratio)
        if self.decoder.read_error and has_gone(self.path):
            raise UserError(f"{self.path}: it went away while it was being read")
        if not self.decoder.pictures:
            raise UserError(f"{self.path}: no frame could be decoded; it is damaged, or past the limit on frame size")
        self._note_damage()
        if self.span.is_skim and (step_s := (self.expected_frames or 0) / max(count, 1)) > _SPARSE_KEYS_S:
            self.notes.append(f"its key frames are about {step_s:.0f} s apart, so a skim misses much of it")

    def _note_damage(self) -> None:
        decoder = self.decoder
        if decoder.bad_packets or decoder.patched_frames:
            self.notes.append(
                f"damaged: {decoder.bad_packets} packets were lost and {decoder.patched_frames} frames patched up"
            )
        if not decoder.reached:
            return
        promised_s = float((self.stream.duration or 0) * (self.stream.time_base or 0))
        if not promised_s and len(self.container.streams) == 1:
            promised_s = (self.container.duration or 0) / av.time_base - max(decoder.start_s, 0)
        elif tagged := self.stream.metadata.get("DURATION"):  # Matroska keeps a stream's length in a tag
            with suppress(ValueError):
                hours, minutes, seconds = map(float, tagged.split(":"))
                promised_s = hours * 3600 + minutes * 60 + seconds - max(decoder.start_s, 0)
        if self.container.format.name == "avi":  # FFmpeg shortens its duration to fit a cut file, but not its count
            promised_s = self.stream.frames * float(self.stream.time_base or 0)
        frames, ended_s = decoder.reached
        if decoder.read_error or (frames != self.stream.frames and promised_s - ended_s > 3.5 / self.fps):
            promise = f" of {promised_s:.2f} s" if promised_s > ended_s else ""
            self.notes.append(f"cut short: it ends after {frames} frames, at {ended_s:.2f} s{promise}")
