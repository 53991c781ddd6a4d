"""Limits on the size of a picture, set above what real cameras make."""

from .errors import UserError

MAX_SIDE = 12_000
MAX_PIXELS = 70_000_000
MIN_SIDE = 16


def check_size(source: object, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise UserError(
            f"{source}: {width}×{height} is past the limit: {MAX_SIDE:,} px a side or {MAX_PIXELS // 10**6} megapixels"
        )
    if min(width, height) < MIN_SIDE:
        raise UserError(f"{source}: {width}×{height} is under the limit of {MIN_SIDE} px a side")
