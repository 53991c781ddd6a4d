"""Where live frames come from: a camera, a network stream, or a file played at its own pace."""

import errno
import os
import sys
import time
import warnings
from collections.abc import Callable, Generator
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol

import av
import cv2

from ...base.addresses import without_secrets
from ...base.errors import UserError
from ...base.limits import check_size
from ...core import Frame
from ...video.decoding import DECODER_LIMITS, Decoder, frame_rate
from ...video.frames import frame_from_array, make_frame
from ...video.reader import VideoFile
from .access import Access

FrameMaker = Callable[[int, float, datetime], Frame]
"""Makes a frame, given its index, time and wall-clock time."""

OPEN_TIMEOUT_S, _READ_TIMEOUT_S = 6.0, 3.0
KEY_FRAME_WAIT_S = 20.0  # a camera that saves bandwidth may send one only every ten seconds or so
_PERMISSION_WAIT_S = 30
_NETWORK = {
    "protocol_whitelist": "rtsp,rtsps,rtp,udp,tcp,tls,http,https,httpproxy",
    "format_whitelist": "rtsp,mpjpeg,mjpeg,jpeg_pipe,mpegts,h264,flv",  # no playlists
    "analyzeduration": "500000",
    "fpsprobesize": "0",
}


class LiveSource(Protocol):
    name: str
    """Safe to show and to write down."""
    fps: float

    def frames(self) -> Generator[FrameMaker]:
        """One connection's frames, as they arrive. A failure to connect is a `UserError`."""


class Camera:
    def __init__(
        self, device: int | str, size: tuple[int, int] | None, fps: float | None, say: Callable[[str], None]
    ) -> None:
        self.name = f"camera {device}" if isinstance(device, int) else device
        self._device, self._size, self._wanted_fps = device, size, fps
        # Opened here because macOS asks for the user's permission only on the main thread.
        self._capture: cv2.VideoCapture | None = self._open(say)

    def _await_permission(self, capture: cv2.VideoCapture, say: Callable[[str], None]) -> None:
        """OpenCV puts up macOS's prompt and fails at once, without saying whether that was why."""
        say(f"{self.name}: if macOS asks whether to allow the camera, allow it; waiting up to {_PERMISSION_WAIT_S} s")
        deadline = time.monotonic() + _PERMISSION_WAIT_S
        while not capture.open(self._device):
            if time.monotonic() > deadline:
                raise UserError(
                    f"{self.name} is missing or not allowed; "
                    "allow your terminal in System Settings > Privacy & Security > Camera"
                )
            time.sleep(1)

    def _open(self, say: Callable[[str], None] | None = None) -> cv2.VideoCapture:
        """With `say`, the user is there to answer a prompt."""
        if sys.platform == "linux":
            node = Path(f"/dev/video{self._device}" if isinstance(self._device, int) else self._device)
            if not node.exists():
                raise UserError(f"no camera at {node}; plug one in, or name another camera, an address or a file")
            if not os.access(node, os.R_OK | os.W_OK):
                raise UserError(f"no permission to use {node}; add yourself to the 'video' group")
        capture = cv2.VideoCapture(self._device)
        if say and sys.platform == "darwin" and not capture.isOpened():
            self._await_permission(capture, say)
        if self._size:
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB carries large modes only as MJPEG
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._size[1])
        if self._wanted_fps:
            capture.set(cv2.CAP_PROP_FPS, self._wanted_fps)
        works, picture = capture.read()
        if not works:
            raise UserError(
                f"{self.name} gives no picture: it is busy, blocked or not a camera; "
                "close other programs that use it, or name another source"
            )
        if self._size and picture.shape[1::-1] != self._size:
            capture.release()
            nearest = f"{picture.shape[1]}x{picture.shape[0]}"
            raise UserError(f"{self.name} has no {self._size[0]}x{self._size[1]} mode; try --size {nearest}")
        self.fps = rate if (rate := capture.get(cv2.CAP_PROP_FPS)) >= 1 else 30.0
        return capture

    def frames(self) -> Generator[FrameMaker]:
        capture, self._capture = self._capture or self._open(), None
        try:
            while (read := capture.read())[0]:
                yield partial(frame_from_array, read[1])
        finally:
            capture.release()


class Stream:
    def __init__(self, address: str, access: Access) -> None:
        self.name, self.fps = without_secrets(address), 30.0
        scheme, _, rest = address.partition("://")
        if scheme.lower() not in ("rtsp", "rtsps", "http", "https"):
            raise UserError(f"{scheme}:// addresses are not supported; use rtsp:// or http://")
        self._address, self._access = access.with_password(f"{scheme.lower()}://{rest}"), access
        # A plain address may redirect to a secure one, so it gets the TLS options too, and mostly has no use for them.
        unused_tls = r".* options: \{'tls_verify': '.'(, 'ca_file': '[^']*')?\}$"
        warnings.filterwarnings("ignore", unused_tls, av.UnusedOptionWarning)

    def frames(self) -> Generator[FrameMaker]:
        options = _NETWORK | self._access.tls_options(self._address)
        if self._address.startswith("rtsp"):
            options["rtsp_transport"] = "tcp"
        try:
            container = av.open(
                self._address,
                "r",
                options=DECODER_LIMITS,
                container_options=options,
                timeout=(OPEN_TIMEOUT_S, _READ_TIMEOUT_S),
            )
        except av.FFmpegError as error:  # its own text holds the address, password and all
            raise UserError(f"{self.name}: {self._explain(error)}") from None
        with container:
            if not container.streams.video:
                raise UserError(f"{self.name}: the stream holds no video; check the address")
            stream = container.streams.video[0]
            if not (codec := stream.codec_context):
                raise UserError(f"{self.name}: its video is in an unknown format; set the camera to H.264 or MJPEG")
            self.fps = frame_rate(stream)
            # Each further thread delays every frame by one more.
            codec.thread_type, codec.thread_count = "AUTO", 1 if codec.height <= 1080 else 3
            patience_s = _READ_TIMEOUT_S if codec.codec.intra_only else KEY_FRAME_WAIT_S
            decoder = Decoder(container, stream, patience_s=patience_s)
            for picture, _ in decoder:
                check_size(self.name, picture.width, picture.height)
                yield partial(make_frame, picture, pixel_aspect=stream.sample_aspect_ratio)
            if decoder.gave_up:
                raise UserError(f"{self.name}: data comes, but no picture can be decoded from it; check the camera")

    def _explain(self, error: av.FFmpegError) -> str:
        if isinstance(error, ConnectionRefusedError):
            return "the connection was refused; check the address and port, and that the camera is on"
        if isinstance(error, av.error.ExitError | TimeoutError):
            return "no answer in time; check the address, and that the camera is on"
        if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
            return "the login was refused; check the user name and password"
        if isinstance(error, av.error.HTTPNotFoundError):
            return "the server has no such stream; check the path"
        if problem := self._access.certificate_problem(self._address):
            return problem
        redirect = ", and the certificate of any server that it redirects to" * (error.errno == errno.EIO)
        return f"no RTSP or MJPEG stream there ({error.strerror}); check the address{redirect}"


class PacedFile:
    """Its frames keep the file's own times, so that results can be compared with those of `track`."""

    def __init__(self, path: Path, stream: int) -> None:
        self.name = str(path)
        self.video = VideoFile(path, stream)
        self.fps = self.video.fps

    def frames(self) -> Generator[FrameMaker]:
        with self.video:
            origin = None
            for frame in self.video.frames():
                now = time.monotonic()
                if origin is None or now - origin - frame.time_s > 0.25:  # paused or starved: do not race to catch up
                    origin = now - frame.time_s
                time.sleep(max(0, origin + frame.time_s - now))
                yield partial(_stamped, frame)


def _stamped(frame: Frame, _index: int, _time_s: float, captured_at: datetime) -> Frame:
    return replace(frame, captured_at=captured_at)


def open_source(
    text: str, size: tuple[int, int] | None, fps: float | None, stream: int, access: Access, say: Callable[[str], None]
) -> LiveSource:
    if text.isdecimal() or text.startswith("/dev/") or Path(text).is_char_device():
        return Camera(int(text) if text.isdecimal() else text, size, fps, say)
    if size or fps:
        raise UserError("--size and --fps choose a camera's mode; a stream or file has its own")
    return Stream(text, access) if "://" in text else PacedFile(Path(text), stream)
