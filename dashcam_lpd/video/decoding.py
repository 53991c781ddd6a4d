"""Decoding a video stream, as much of it as can be decoded, with times that start at 0 and keep rising."""

import math
import time
from collections.abc import Iterable, Iterator

import av
from av.container import InputContainer
from av.filter import Graph

from ..base.limits import MAX_PIXELS, MAX_SIDE

DECODER_LIMITS = {"max_pixels": str(MAX_PIXELS + 64 * MAX_SIDE)}  # with room for the decoder's own padding
_MAX_BAD_IN_A_ROW = 10_000


def frame_rate(stream: av.VideoStream) -> float:
    # A bare stream has no timestamps, and its "average" is only FFmpeg's default of 25.
    coded = stream.codec_context.framerate if stream.start_time is None else None
    rates = (float(rate) for rate in (coded, stream.average_rate, stream.guessed_rate) if rate)
    return next((rate for rate in rates if 0 < rate <= 1000), 30.0)


class Decoder:
    """Iterates over (picture, seconds). Afterwards its counters say what was lost."""

    def __init__(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        options: dict[str, str] | None = None,
        patience_s: float = math.inf,
    ) -> None:
        """A source with no end is given up once data has come for `patience_s` and made no picture."""
        self._patience_s, self._pictured_at = patience_s, time.monotonic()
        self.gave_up = self.is_interlaced = False
        self._container, self._stream, self._period_s = container, stream, 1 / frame_rate(stream)
        stream.codec_context.options = {**DECODER_LIMITS, **(options or {})}
        self.reached: tuple[int, float] | None = (0, 0.0)
        """How many pictures there were, and when the last ended. None if the rest was not wanted."""
        self.pictures = 0
        self.bad_packets = 0
        self.patched_frames = 0
        self.read_error: OSError | av.FFmpegError | None = None
        self.start_s = 0.0
        """The first picture's own timestamp, which the audio's are relative to."""

    def __iter__(self) -> Iterator[tuple[av.VideoFrame, float]]:
        period, time_base = self._period_s, float(self._stream.time_base or 0)
        origin, previous = 0.0, None
        for picture, pts in _deinterlaced(self._pictures()):
            stamp = None if pts is None else pts * time_base
            if previous is None:
                origin = self.start_s = stamp or 0.0
                time_s = 0.0
            elif stamp is not None and stamp - origin > previous:
                time_s = stamp - origin
            else:
                time_s = previous + (period if stamp is None else period / 100)
                if stamp is not None and stamp - origin < previous - 0.5:  # the clock restarted, as in joined files
                    time_s = previous + period
                    origin = stamp - time_s
            previous = time_s
            yield picture, time_s
            self._pictured_at = time.monotonic()

    def numbered(self) -> Iterator[tuple[int, av.VideoFrame, float]]:
        for index, (picture, time_s) in enumerate(self):
            self.reached = index + 1, time_s + self._shown_s(picture.duration)
            yield index, picture, time_s

    def _shown_s(self, duration: int | None) -> float:
        return max(self._period_s, float((duration or 0) * (self._stream.time_base or 0)))

    def _packets(self) -> Iterator[av.Packet | None]:
        # Asked for the video alone, PyAV would not return while only sound arrives.
        streams = (self._stream,) if self._patience_s == math.inf else tuple(self._container.streams)
        try:
            for packet in self._container.demux(streams):
                if packet.size and packet.stream_index == self._stream.index:
                    yield packet
                if time.monotonic() - self._pictured_at > self._patience_s:
                    self.gave_up = True
                    break
        except (av.FFmpegError, OSError) as error:
            self.read_error = error
        except IndexError:  # PyAV's flush, when a damaged transport stream has announced streams late
            pass
        yield None  # drains the decoder

    def _pictures(self) -> Iterator[tuple[av.VideoFrame, int | None]]:
        in_a_row = 0
        # AVI has no presentation times, and FFmpeg's guesses at them are out of order where there are B-frames.
        by_decode_time = self._container.format.name == "avi" and self._stream.codec_context.has_b_frames
        for packet in self._packets():
            try:
                pictures = self._stream.codec_context.decode(packet)
            except av.FFmpegError:
                self.bad_packets += 1
                in_a_row += 1
                if in_a_row > _MAX_BAD_IN_A_ROW:
                    return
                continue
            finally:
                if packet is None:  # it has been drained, and may now go on from any key frame
                    self._stream.codec_context.flush_buffers()
            in_a_row = 0
            for picture in pictures:
                self.is_interlaced |= bool(picture.interlaced_frame)
                self.pictures += 1
                self.patched_frames += picture.is_corrupt
                yield picture, picture.dts if by_decode_time else picture.pts


def _deinterlaced(pictures: Iterable[tuple[av.VideoFrame, int | None]]) -> Iterator[tuple[av.VideoFrame, int | None]]:
    """One picture out for each one in. The filter needs the next picture, so it runs one behind."""
    graph: Graph | None = None
    shape, waiting = None, None
    for picture, pts in pictures:
        if graph and shape != (picture.width, picture.height, picture.format.name):
            graph.vpush(None)
            yield graph.vpull(), waiting
            graph = None
        if graph:
            graph.vpush(picture)
            yield graph.vpull(), waiting
        elif picture.interlaced_frame:
            shape, graph = (picture.width, picture.height, picture.format.name), Graph()
            source = graph.add("buffer", f"video_size={shape[0]}x{shape[1]}:pix_fmt={shape[2]}:time_base=1/90000")
            graph.link_nodes(source, graph.add("yadif", "deint=interlaced"), graph.add("buffersink")).configure()
            graph.vpush(picture)
        else:
            yield picture, pts
        waiting = pts
    if graph:
        graph.vpush(None)
        yield graph.vpull(), waiting
