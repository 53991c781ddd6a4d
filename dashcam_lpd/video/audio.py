"""Carrying a file's sound over to a copy."""

from collections.abc import Iterator
from fractions import Fraction

import av
from av.container import InputContainer, OutputContainer

_PLAYS_IN_BROWSERS = ("aac", "mp3", "mp3float")
_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000)


def carried_streams(source: InputContainer) -> list[av.AudioStream]:
    """Sound that can be decoded. Some cameras announce a stream and never fill it."""
    return [
        s for s in source.streams.audio if s.codec_context and s.codec_context.sample_rate and s.codec_context.channels
    ]


class AudioCopy:
    """Copies packets where a browser can play them, and re-encodes to AAC where not."""

    def __init__(self, source: InputContainer, output: OutputContainer, start_s: float, from_s: float = 0.0) -> None:
        """`start_s` is the first picture's timestamp. The copy begins `from_s` after it."""
        self._output, self._start_s, self._from_s = output, start_s, from_s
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
            if packet.stream.codec_context.name in _PLAYS_IN_BROWSERS:
                packet.pts = packet.dts = round(self._reached_s / (packet.time_base or 1))
                packet.stream = stream
                self._output.mux(packet)
            else:
                self._encode(packet, stream)

    def finish(self, end_s: float) -> None:
        self.copy_until(end_s)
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
                sound.time_base, sound.pts = Fraction(1, sound.rate), round(time_s * sound.rate)
                time_s += sound.samples / sound.rate
                self._output.mux(stream.encode(sound))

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
                    if time_s >= self._from_s or not self._from_s:
                        yield packet, time_s - self._from_s
        except (av.FFmpegError, IndexError):
            return  # the picture's decoder reports the same damage
