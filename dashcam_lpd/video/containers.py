"""Opening a video file, and what its header says. Nothing is decoded."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from ..base.errors import UserError
from .decoding import DECODER_LIMITS, frame_rate

_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"v=0", b"<?xml", b"<MPD")
_NO_DECODER = {"codec_whitelist": "none"}
_NO_PROBING = {"probesize": "32", "analyzeduration": "1"}
_NOT_VIDEO = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw these text files as pictures


@contextmanager
def open_container(path: Path, *, header_only: bool = False) -> Iterator[InputContainer]:
    """FFmpeg gets an open file and no protocols, so nothing inside it can lead to another file or an address."""
    if not path.is_file():
        raise UserError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
            head = file.read(64)
            file.seek(0)
        except OSError as error:
            raise UserError(f"{path}: cannot be read ({error.strerror})") from None
        if not head:
            raise UserError(f"{path}: the file is empty")
        if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(_PLAYLISTS):
            raise UserError(f"{path}: a playlist or other list of files, which is not followed; name the clips instead")
        try:
            container = av.open(
                file,
                "r",
                options=_NO_DECODER if header_only else DECODER_LIMITS,
                container_options={"protocol_whitelist": "none", **(_NO_PROBING if header_only else {})},
                buffer_size=1 << (15 if header_only else 18),
            )
        except (av.FFmpegError, OSError):
            if head[4:8] == b"ftyp":
                raise UserError(
                    f"{path}: an unfinished recording with no index (moov atom), as a power cut leaves; "
                    "a repair tool such as untrunc may recover it"
                ) from None
            raise UserError(f"{path}: not a video, or damaged beyond reading") from None
        yield stack.enter_context(container)


def video_streams(container: InputContainer) -> list[av.VideoStream]:
    if container.format.name in _NOT_VIDEO:
        return []
    return [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]


def is_tagged_time_lapse(container: InputContainer) -> bool:
    """Apple names the mode. Android gives the rate at which frames were taken, which is then below the file's."""
    for stream in video_streams(container)[:1]:
        tags = container.metadata | stream.metadata
        if tags.get("com.apple.photos.captureMode") == "Time-lapse":
            return True
        with suppress(ValueError):
            return 0 < float(tags.get("com.android.capture.fps", "")) < frame_rate(stream) / 2
    return False


class Header(NamedTuple):
    stamp: datetime
    """Most cameras write their own clock here but mark it UTC, so the zone is dropped."""
    length: timedelta
    format: tuple[object, ...] = ()
    """Equal for the clips of one camera."""
    time_lapse: bool = False


def read_header(path: Path) -> Header | None:
    """With nothing decoded, so that thousands are quick. None if it has no time, or is bad: tracking reports that."""
    with suppress(UserError, ValueError, OverflowError), open_container(path, header_only=True) as container:
        written = container.metadata.get("creation_time", "").partition(";")[0]  # FFmpeg joins a tag's repeats
        stamp = datetime.fromisoformat(written).replace(tzinfo=None)
        length = timedelta(seconds=(container.duration or 0) / av.time_base)
        codecs = [stream.codec_context for stream in video_streams(container) if stream.codec_context]
        if 2000 < stamp.year < 2200 and timedelta() <= length < timedelta(days=365):
            shapes = tuple((codec.name, codec.width, codec.height) for codec in codecs)
            return Header(stamp, length, shapes, is_tagged_time_lapse(container))
    return None


def read_length_s(path: Path) -> float | None:
    """None if it does not say, or is bad."""
    for header_only in (True, False):  # a transport stream's length takes some probing
        with suppress(UserError), open_container(path, header_only=header_only) as container:
            if 0 < (length_s := (container.duration or 0) / av.time_base) < 365 * 86400:
                return length_s
    return None
