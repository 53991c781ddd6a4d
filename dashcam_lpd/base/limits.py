"""Limits on the size of a picture, set above what real cameras make; and others that the command line names."""

from .errors import UserError

MAX_SIDE = 12_000
MAX_PIXELS = 70_000_000
MIN_SIDE = 16
STILL_S = 10.0
"""A vehicle that stands still for this long is taken to be parked."""
SKIM_CAVEAT = "a skim, which can miss a plate that is under 28 px wide or in view for less than a second"


def check_size(source: object, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise UserError(
            f"{source}: {width}×{height} is past the limit: {MAX_SIDE:,} px a side or {MAX_PIXELS // 10**6} megapixels"
        )
    if min(width, height) < MIN_SIDE:
        raise UserError(f"{source}: {width}×{height} is under the limit of {MIN_SIDE} px a side")
