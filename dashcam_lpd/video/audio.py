"""Carrying a file's sound over to a copy."""

import math
from collections.abc import Iterator
from fractions import Fraction

import av
from av.container import InputContainer, OutputContainer

from ..core.spans import WHOLE, Span

_INTERLEAVED_S = 2.0  # no packet is longer, and no stream of sound lags another by more
_PLAYS_IN_BROWSERS = ("aac", "mp3", "mp3float")
_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000)


def carried_streams(source: InputContainer) -> list[av.AudioStream]:
    """Sound that can be decoded. Some cameras announce a stream and never fill it."""
    return [
        s for s in source.streams.audio if s.codec_context and s.codec_context.sample_rate and s.codec_context.channels
    ]


def _length_s(packet: av.Packet) -> float:
    return float((packet.duration or 0) * (packet.time_base or 0))


class AudioCopy:
    """Copies packets where a browser can play them, and re-encodes to AAC where not."""

    def __init__(self, source: InputContainer, output: OutputContainer, start_s: float, span: Span = WHOLE) -> None:
        """`start_s` is the first picture's timestamp. No sound from outside `span` is copied."""
        self._output, self._start_s, self._from_s = output, start_s, span.start_s
        self._first_s, self._end_s = 0.0 if span.start_s else -math.inf, span.end_s - span.start_s
        self._streams: dict[int, av.AudioStream] = {}
        self._last_s: dict[int, float] = {}
        self._shift_s: dict[int, float] = {}
        for stream in carried_streams(source):
            if stream.codec_context.name in _PLAYS_IN_BROWSERS:
                self._streams[stream.index] = output.add_stream_from_template(stream)
            else:
                rate = stream.codec_context.rate if stream.codec_context.rate in _AAC_RATES else 48000
                layout = "mono" if stream.codec_context.channels == 1 else "stereo"
                self._streams[stream.index] = output.add_stream("aac", rate, layout=layout)
        self._packets = self._timed_packets(source)
        self._reached_s = -float("inf")

    def copy_until(self, time_s: float) -> None:
        while self._reached_s < time_s and (timed := next(self._packets, None)):
            packet, self._reached_s = timed
            assert packet.stream is not None
            stream = self._streams[packet.stream.index]
            if packet.stream.codec_context.name not in _PLAYS_IN_BROWSERS:
                self._encode(packet, stream)
            elif self._first_s <= self._reached_s <= self._end_s - _length_s(packet):
                packet.pts = packet.dts = round(self._reached_s / (packet.time_base or 1))
                packet.stream = stream
                self._output.mux(packet)

    def finish(self) -> None:
        self.copy_until(self._end_s + _INTERLEAVED_S)
        for stream in self._streams.values():
            if stream.codec_context.is_encoder and stream.codec_context.is_open:
                self._output.mux(stream.encode())

    def _encode(self, packet: av.Packet, stream: av.AudioStream) -> None:
        try:
            sounds = packet.decode()
        except av.FFmpegError:
            return  # a damaged packet becomes a moment of silence
        time_s = self._reached_s
        for sound in sounds:
            if isinstance(sound, av.AudioFrame):
                if part := self._within(sound, time_s):
                    self._output.mux(stream.encode(part))
                time_s += sound.samples / sound.rate

    def _within(self, sound: av.AudioFrame, time_s: float) -> av.AudioFrame | None:
        """It is cut to the sample, as a packet of uncompressed sound can be a second long."""
        first, end = (
            round(min(max((s - time_s) * sound.rate, 0), sound.samples)) for s in (self._first_s, self._end_s)
        )
        if first >= end:
            return None
        sound.pts = None
        part: av.AudioFrame | None = sound
        if end - first < sound.samples:
            samples = av.AudioFifo()
            samples.write(sound)
            if first:
                samples.read(first)
            part = samples.read(end - first)
        assert part is not None
        part.time_base, part.pts = Fraction(1, sound.rate), round(time_s * sound.rate) + first
        return part

    def _timed_packets(self, source: InputContainer) -> Iterator[tuple[av.Packet, float]]:
        """Packets with their time from the first picture, which a muxer needs to be rising."""
        if not self._streams:
            return
        try:
            for packet in source.demux([source.streams[index] for index in self._streams]):
                if packet.pts is None or not packet.size or not packet.time_base:
                    continue
                index, last_s = packet.stream_index, self._last_s.get(packet.stream_index, -float("inf"))
                time_s = float(packet.pts * packet.time_base) - self._start_s + self._shift_s.get(index, 0)
                if time_s < last_s - 0.5:  # the clock restarted, as in joined files
                    shift_s = last_s + float((packet.duration or 1) * packet.time_base) - time_s
                    self._shift_s[index] = self._shift_s.get(index, 0) + shift_s
                    time_s += shift_s
                if time_s > last_s:
                    self._last_s[index] = time_s
                    if time_s - self._from_s > self._first_s - _INTERLEAVED_S:
                        yield packet, time_s - self._from_s
        except (av.FFmpegError, IndexError):
            return  # the picture's decoder reports the same damage
