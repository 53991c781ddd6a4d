"""Copying parts of clips into one file, packet for packet."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import av
from av.container import OutputContainer

from ..base.errors import UserError
from .audio import carried_streams
from .reader import VideoFile
from .writer import container_format, open_output

_MP4_CODECS = {"h264", "hevc", "aac", "mp3", "mp3float"}


@dataclass(frozen=True)
class Cut:
    """A part of a clip, in seconds from its first frame."""

    path: Path
    start_s: float
    end_s: float
    shift_s: float = 0.0
    """What is added to a time in the clip to give that in the excerpt."""

    def holds(self, time_s: float) -> bool:
        """Tables round their times."""
        return self.start_s <= time_s + 1e-3 < self.end_s


def _streams(video: VideoFile) -> list[av.VideoStream | av.AudioStream]:
    return [video.stream, *carried_streams(video.container)[:1]]


def encoding(path: Path, stream: int) -> dict[str, object]:
    """By codec, its settings. Only clips for which these are equal can share a file."""
    with VideoFile(path, stream) as video:
        codecs = [own.codec_context for own in _streams(video)]
        settings = "width", "height", "extradata", "sample_rate", "channels"
        return {codec.name: [getattr(codec, name, None) for name in settings] for codec in codecs}


def excerpt_suffix(path: Path, stream: int) -> str:
    return ".mp4" if _MP4_CODECS.issuperset(encoding(path, stream)) else ".mkv"


def write_excerpt(path: Path, cuts: Sequence[Cut], stream: int) -> list[Cut]:
    """Gives the cuts as they were made: each has to begin at a key frame."""
    made: list[Cut] = []
    try:
        with open_output(path, container_format(path), {}) as output:
            copier = _Copier(output)
            for cut in cuts:
                made.append(copier.copy(cut, stream, made[-1].end_s + made[-1].shift_s if made else 0))
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise UserError(f"{cuts[0].path}: it cannot be cut without encoding it anew ({error.strerror})") from None
    return made


def _timed(video: VideoFile, origin_s: float) -> Iterator[tuple[av.Packet, float]]:
    with suppress(av.FFmpegError, IndexError):  # a crash can cut a recording short, and what there is matters most
        for packet in video.container.demux(tuple(_streams(video))):
            if packet.size and packet.pts is not None and packet.time_base:
                yield packet, float(packet.pts * packet.time_base) - origin_s


def _start(cut: Cut, stream: int) -> tuple[float, float]:
    """The first frame's own timestamp, and the time from it of the key frame at which the cut must begin."""
    with VideoFile(cut.path, stream) as video:
        next(iter(video.decoder), None)
        origin_s, key_s = video.decoder.start_s, None
    with VideoFile(cut.path, stream) as video:
        for packet, time_s in _timed(video, origin_s):
            if packet.stream_index == video.stream.index and packet.is_keyframe:
                if time_s > cut.start_s + 1e-4 and key_s is not None:
                    break
                key_s = time_s
    if key_s is None:
        raise UserError(f"{cut.path}: its frames have no times, so it cannot be cut; convert it to MP4 first")
    return origin_s, key_s


class _Copier:
    def __init__(self, output: OutputContainer) -> None:
        self._output = output
        self._copies: dict[str, av.stream.Stream] = {}
        self._reached_s = dict.fromkeys(("video", "audio"), -float("inf"))

    def copy(self, cut: Cut, stream: int, at_s: float) -> Cut:
        origin_s, key_s = _start(cut, stream)
        end_s, has_begun = key_s, False
        with VideoFile(cut.path, stream) as video:
            self._copies = self._copies or {
                own.type: self._output.add_stream_from_template(own, opaque=True) for own in _streams(video)
            }
            for packet, time_s in _timed(video, origin_s):
                if packet.stream_index == video.stream.index:
                    # A picture that is shown later may be stored first, as those before it lean on it.
                    if time_s - _delay_s(packet) >= cut.end_s:
                        break
                    has_begun |= time_s == key_s
                    if has_begun and time_s >= key_s:
                        end_s = max(end_s, time_s + 1 / video.fps)
                        self._mux(packet, "video", time_s - key_s + at_s)
                elif key_s <= time_s < cut.end_s and time_s - key_s + at_s > self._reached_s["audio"]:
                    self._mux(packet, "audio", time_s - key_s + at_s)
        return replace(cut, start_s=key_s, end_s=end_s, shift_s=at_s - key_s)

    def _mux(self, packet: av.Packet, kind: str, time_s: float) -> None:
        tick_s = float(packet.time_base or 1)
        self._reached_s[kind] = max(time_s - _delay_s(packet), self._reached_s[kind] + max(tick_s, 1e-3))
        packet.dts = round(self._reached_s[kind] / tick_s)
        packet.pts, packet.stream = max(round(time_s / tick_s), packet.dts), self._copies[kind]
        self._output.mux(packet)


def _delay_s(packet: av.Packet) -> float:
    """From when it is decoded to when it is shown. Matroska does not say for its first few, so plenty is allowed."""
    if packet.pts is None or packet.dts is None:
        return 0.5
    return float((packet.pts - packet.dts) * (packet.time_base or 0))
