"""Tone mapping: PQ and HLG pictures, as BT.2100 defines them, become 8-bit BT.709.

The exact sum is done once, for a table. Each 2×2 block then takes its colour from that, and each pixel its detail from
the curve of the greys.
"""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc
from numpy.typing import NDArray

from ..core import Image

Light = NDArray[np.float32]
"""Its last axis is red, green and blue."""

HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_WHITE_NITS, _HLG_NITS = 203, 1000  # as BT.2408 has them
_KNEE = 0.5  # of white; darker things are left as they are
_LUMAS, _CHROMAS = 128, 65  # steps in the table
_WEIGHTS_2020, _WEIGHTS_709 = (0.2627, 0.6780, 0.0593), (0.2126, 0.7152, 0.0722)
_TO_709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32)


def _to_ycc(weights: tuple[float, float, float]) -> NDArray[np.float32]:
    luma, (red, _, blue) = np.array(weights), np.eye(3)
    return np.array([luma, (blue - luma) / (2 - 2 * weights[2]), (red - luma) / (2 - 2 * weights[0])], np.float32)


def _nits(signal: Light, transfer: int) -> Light:
    if transfer == ColorTrc.SMPTE2084:
        power = signal ** (32 / 2523)
        return np.asarray(
            10_000 * (np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)) ** (8192 / 1305)
        )
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return np.asarray(_HLG_NITS * (scene @ np.array(_WEIGHTS_2020, np.float32))[..., None] ** 0.2 * scene)


def _mapped(codes: NDArray[np.float32], transfer: int, is_wide: bool, is_full_range: bool) -> NDArray[np.float32]:
    """From 10-bit Y, Cb and Cr to 8-bit ones, less their black and their neutral."""
    zero, scale = ((0, 512, 512), (1023,) * 3) if is_full_range else ((64, 512, 512), (876, 896, 896))
    to_rgb = np.linalg.inv(_to_ycc(_WEIGHTS_2020 if is_wide else _WEIGHTS_709))
    light = (
        _nits(np.clip(((codes - np.array(zero, np.float32)) / np.array(scale, np.float32)) @ to_rgb.T, 0, 1), transfer)
        / _WHITE_NITS
    )
    light = np.maximum(light @ _TO_709.T, 0) if is_wide else light
    # Highlights near white and never reach it, so a lit plate keeps its characters. The three fall together, for hue.
    brightest = np.maximum(np.maximum(light[:, :1], light[:, 1:2]), np.maximum(light[:, 2:], _KNEE))
    light *= (1 - (1 - _KNEE) ** 2 / (brightest + 1 - 2 * _KNEE)) / brightest
    return np.asarray(light ** (1 / 2.4) @ _to_ycc(_WEIGHTS_709).T * np.array((219, 224, 224), np.float32), np.float32)


@cache
def _greys(transfer: int, is_wide: bool, is_full_range: bool) -> Image:
    codes = np.column_stack([np.arange(1024), np.full((1024, 2), 512)]).astype(np.float32)
    return np.rint(_mapped(codes, transfer, is_wide, is_full_range)[:, 0] + 16).astype(np.uint8)


@cache
def _colours(transfer: int, is_wide: bool, is_full_range: bool) -> Image:
    """A square of Cr by Cb for each luma. It holds what is added to the grey of that luma, about 128."""
    lumas, chromas = (np.arange(_LUMAS) + 0.5) * 1024 / _LUMAS, np.linspace(0, 1024, _CHROMAS)
    y, cr, cb = np.meshgrid(lumas, chromas, chromas, indexing="ij")
    codes = np.stack([y, cb, cr], -1, dtype=np.float32).reshape(-1, 3)
    table = _mapped(codes, transfer, is_wide, is_full_range).reshape(_LUMAS, _CHROMAS, _CHROMAS, 3)
    table -= table[:, _CHROMAS // 2, _CHROMAS // 2][:, None, None].copy()
    return np.clip(np.rint(table + 128), 0, 255).astype(np.uint8).reshape(-1, _CHROMAS, 3)


def _coding(picture: av.VideoFrame) -> tuple[int, bool, bool]:
    return picture.color_trc, picture.color_primaries != ColorPrimaries.BT709, picture.color_range == ColorRange.JPEG


def _planes(picture: av.VideoFrame) -> list[NDArray[np.uint16]]:
    rows = [np.frombuffer(plane, np.uint16).reshape(plane.height, -1) for plane in picture.planes]  # type: ignore[call-overload]
    return [pixels[:, : plane.width] for pixels, plane in zip(rows, picture.planes, strict=True)]


def sdr_luma(picture: av.VideoFrame) -> Image:
    """Of a `yuv420p10le` picture, as is the next."""
    return np.take(_greys(*_coding(picture)), _planes(picture)[0], mode="clip")


def sdr_planes(picture: av.VideoFrame) -> list[Image]:
    luma, cb, cr = _planes(picture)
    step, slices = np.float32((_CHROMAS - 1) / 1024), cv2.resize(luma, cb.shape[::-1]) // (1024 // _LUMAS)
    shift, *chroma = cv2.split(
        cv2.remap(_colours(*_coding(picture)), cb * step, cr * step + slices * _CHROMAS, cv2.INTER_LINEAR)
    )
    return [cv2.addWeighted(sdr_luma(picture), 1, cv2.resize(shift, luma.shape[::-1]), 1, -128), *chroma]


def blank_sdr(width: int, height: int) -> av.VideoFrame:
    picture = av.VideoFrame(width, height, "yuv420p")
    picture.color_range, picture.colorspace = ColorRange.MPEG, Colorspace.ITU709
    picture.color_primaries, picture.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    return picture
