"""Decoding only a span of a stream, or only its key frames. Pictures keep the numbers and times of the whole."""

import math
from collections import deque
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import chain, pairwise

import av
from av.container import InputContainer

from ..core.spans import Span
from .decoding import Decoder

_MOST_HELD = 1000  # packets; a longer group of pictures is decoded, wanted or not
_TIMED_FORMATS = {"mov", "matroska", "mpegts", "flv"}


class SpanDecoder(Decoder):
    """Packets that are not needed are counted, and not decoded. A picture's number is that of those shown before it.

    That takes one packet for each picture, with its time. Any other stream is decoded from its start.
    """

    def __init__(
        self, container: InputContainer, stream: av.VideoStream, options: dict[str, str] | None, span: Span
    ) -> None:
        super().__init__(container, stream, options)
        self._span, self._due_s = span, 0.0
        self._is_skipping = False
        """Settled by the first picture, which is always decoded, as times count from it."""
        self._stamps: list[int] = []
        """A heap, of the packets that no picture has yet come after."""
        self._last: av.Packet | None = None
        """The one that is shown last, so far."""
        self._source = self._counted()

    def numbered(self) -> Iterator[tuple[int, av.VideoFrame, float]]:
        span, passed, first_pts = self._span, 0, 0
        for decoded, picture, time_s in super().numbered():
            if not decoded:
                self._is_skipping, first_pts = self._has_a_packet_each(picture), picture.pts or 0
            while self._stamps and self._stamps[0] < (picture.pts or 0):
                passed += heappop(self._stamps) >= first_pts
            if span.is_over_at(time_s):
                self.reached = None
                return
            if self._is_due(time_s) and (picture.key_frame or not span.is_skim):
                self._due_s = time_s + span.least_step_s * span.is_skim
                yield passed if self._is_skipping else decoded, picture, time_s
        if self._is_skipping and self._last:
            self.reached = passed + len(self._stamps), self._time_of(self._last) + self._shown_s(self._last.duration)

    def all_times(self) -> list[float]:
        """Of every picture, whatever the span. It is instead of `numbered`, and decodes them only if it has to."""
        times: list[float] = []
        for picture, time_s in self:
            if not times and self._has_a_packet_each(picture):
                self._is_skipping, tick_s = True, float(self._stream.time_base or 0)
                deque(self._source, maxlen=0)
                return [stamp * tick_s - self.start_s for stamp in sorted(self._stamps) if stamp >= (picture.pts or 0)]
            times.append(time_s)
        return times

    def _has_a_packet_each(self, first: av.VideoFrame) -> bool:
        name, codec = self._container.format.name.partition(",")[0], self._stream.codec_context
        is_timed = name in _TIMED_FORMATS or (name == "avi" and not codec.has_b_frames)
        return is_timed and first.pts is not None and not self.is_interlaced

    def _packets(self) -> Iterator[av.Packet | None]:
        """None drains the decoder, which is needed before a jump."""
        packets = self._source
        for packet in packets:
            yield packet
            if self._is_skipping:
                yield from self._key_frames(packets) if self._span.is_skim else self._from_start(packets)
        yield None

    def _from_start(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet | None]:
        """From the last key frame before the span, without the pictures that lean on what came before that."""
        held: list[av.Packet | None] = []
        key_s = -math.inf
        for packet in packets:
            time_s = self._time_of(packet)
            if packet.is_keyframe and time_s <= self._span.start_s:
                held, key_s = [None, packet], time_s
            elif time_s >= key_s:
                held.append(packet)
                if not self._span.begins_after(time_s) or len(held) > _MOST_HELD:
                    break
        yield from held
        yield from (packet for packet in packets if packet.pts is None or self._time_of(packet) >= key_s)

    def _key_frames(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet | None]:
        """Each waits for the next, as pictures that are shown before it may be stored after it."""
        yield None
        keys = (packet for packet in packets if packet.is_keyframe)
        for key, _ in pairwise(chain(keys, [None])):
            if key and self._is_due(self._time_of(key)):
                yield from (key, None)

    def _is_due(self, time_s: float) -> bool:
        return time_s >= self._due_s and not self._span.begins_after(time_s)

    def _time_of(self, packet: av.Packet) -> float:
        return float((packet.pts or 0) * (self._stream.time_base or 0)) - self.start_s

    def _counted(self) -> Iterator[av.Packet]:
        """Where the clock restarts, as in joined files, the stamps are made to go on."""
        tick_s = float(self._stream.time_base or 1)
        period, shift, latest = round(self._period_s / tick_s), 0, None
        for packet in super()._packets():
            if packet is None:
                return
            if packet.pts is not None:
                if self._is_skipping and latest and packet.is_keyframe and (latest - packet.pts - shift) * tick_s > 0.5:
                    shift = latest + period - packet.pts
                packet.pts += shift
                latest = packet.pts if latest is None else max(latest, packet.pts)
                if not packet.is_discard:
                    self._last = packet if packet.pts == latest else self._last
                    heappush(self._stamps, packet.pts)
            yield packet
