"""Places as the page gives them: in seconds, and in shares of the picture, whatever size it is shown at."""

from typing import Annotated

from msgspec import Meta

from ..core import Box

Seconds = Annotated[float, Meta(ge=0, le=1e8)]
_Edge = Annotated[float, Meta(ge=-1, le=1)]
_Side = Annotated[float, Meta(ge=1e-4, le=3)]
Shares = tuple[_Edge, _Edge, _Side, _Side]


def in_pixels(shares: Shares, size: tuple[int, int]) -> Box:
    return Box(*shares).scaled(*size)


def in_shares(box: Box, size: tuple[int, int]) -> Shares:
    x, y, w, h = (round(float(share), 5) for share in box.scaled(1 / size[0], 1 / size[1]))
    return x, y, w, h
