"""Turning a decoder's pictures into upright 8-bit frames."""

import threading
from datetime import datetime
from functools import partial

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from ..base.errors import UserError
from ..base.limits import check_size
from ..core import Frame, Image
from .hdr import HDR_TRANSFERS, blank_sdr, sdr_luma, sdr_planes

_PLAIN_LUMA = frozenset(
    {"gray", "nv12", "nv21", *(f"yuv{j}{c}p" for j in ("", "j") for c in (411, 420, 422, 440, 444))}
)
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_local = threading.local()


def _reformatter(purpose: str) -> VideoReformatter:
    """Setting one up costs more than a conversion, and threads cannot share one."""
    return vars(_local).setdefault(purpose, VideoReformatter())


def plane_pixels(plane: VideoPlane) -> Image:
    """A view, not a copy."""
    rows = np.frombuffer(plane, np.uint8)[: plane.height * plane.line_size]  # type: ignore[call-overload]
    return rows.reshape(plane.height, plane.line_size)[:, : plane.width]


def quarter_turns(decoded: av.VideoFrame) -> int:
    """Anticlockwise turns that make the picture upright."""
    return round(decoded.rotation / 90) % 4


def turned(pixels: Image, turns: int) -> Image:
    return cv2.rotate(pixels, _TURNS[turns % 4]) if turns % 4 else pixels


def _is_hdr(decoded: av.VideoFrame) -> bool:
    return decoded.color_trc in HDR_TRANSFERS and not decoded.format.is_rgb


def _converted(decoded: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
    """YUV keeps its colour range and matrix; RGB becomes limited-range BT.601."""
    if decoded.format.name == pixel_format:
        return decoded
    is_rgb = decoded.format.is_rgb or decoded.format.has_palette
    is_full = decoded.color_range == ColorRange.JPEG or decoded.format.name.startswith(("yuvj", "gray"))
    source_range = ColorRange.JPEG if is_full or is_rgb else ColorRange.MPEG
    return _reformatter("yuv").reformat(
        decoded,
        format=pixel_format,
        dst_colorspace=Colorspace.ITU601 if is_rgb else None,
        src_color_range=source_range,
        dst_color_range=ColorRange.MPEG if is_rgb else source_range,
        threads=1,
    )


def as_yuv420(decoded: av.VideoFrame) -> av.VideoFrame:
    """8-bit 4:2:0 planes, with tags that describe them. HDR is tone-mapped."""
    if not _is_hdr(decoded):
        return decoded if decoded.format.name == "yuvj420p" else _converted(decoded, "yuv420p")
    picture = blank_sdr(decoded.width, decoded.height)
    for plane, pixels in zip(picture.planes, sdr_planes(_converted(decoded, "yuv420p10le")), strict=True):
        plane_pixels(plane)[:] = pixels
    return picture


def _luma(decoded: av.VideoFrame) -> Image:
    if _is_hdr(decoded):
        return sdr_luma(_converted(decoded, "yuv420p10le"))
    return plane_pixels((decoded if decoded.format.name in _PLAIN_LUMA else as_yuv420(decoded)).planes[0])


def _chroma(decoded: av.VideoFrame) -> list[Image]:
    _, blue, red = as_yuv420(decoded).planes
    return [turned(plane_pixels(plane), quarter_turns(decoded)) for plane in (red, blue)]


def to_bgr(decoded: av.VideoFrame) -> Image:
    picture = _reformatter("bgr").reformat(
        as_yuv420(decoded) if _is_hdr(decoded) else decoded, format="bgr24", threads=1
    )
    pixels = picture.to_ndarray()
    return turned(pixels.copy() if picture is decoded else pixels, quarter_turns(decoded))


def make_frame(
    decoded: av.VideoFrame,
    index: int,
    time_s: float,
    captured_at: datetime | None = None,
    pixel_aspect: av.AVRational | None = None,
) -> Frame:
    turns = quarter_turns(decoded)
    aspect = float(pixel_aspect) if pixel_aspect and 1 / 4 <= pixel_aspect <= 4 else 1.0
    luma = turned(_luma(decoded), turns)
    bgr, chroma = partial(to_bgr, decoded), partial(_chroma, decoded)
    return Frame(
        index, time_s, luma, bgr, 1 / aspect if turns % 2 else aspect, captured_at, decoded, make_chroma=chroma
    )


def check_picture(picture: object) -> None:
    if not (isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and picture.ndim >= 2) or (
        picture.shape[2:] not in ((), (3,))
    ):
        raise UserError("a picture must be a uint8 array, height × width for grey or height × width × 3 for BGR")
    check_size("the picture", picture.shape[1], picture.shape[0])


def frame_from_array(picture: Image, index: int, time_s: float, captured_at: datetime | None = None) -> Frame:
    """A frame from a BGR or grey array, which the caller is free to reuse afterwards."""
    check_picture(picture)
    own = np.array(picture, order="C")
    if own.ndim == 2:
        return Frame(index, time_s, own, partial(cv2.cvtColor, own, cv2.COLOR_GRAY2BGR), captured_at=captured_at)
    return Frame(index, time_s, cv2.cvtColor(own, cv2.COLOR_BGR2GRAY), own.copy, captured_at=captured_at)
