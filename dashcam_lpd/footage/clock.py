"""When a clip began, if its name does not say.

A header's time may be the clip's start or its end, local or UTC, or the time of an edit. Loop recordings abut, so the
reading under which a clip meets its neighbours is the right one.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from ..video.containers import Header

_SLACK = timedelta(seconds=2)  # headers count whole seconds, and some cameras repeat one over a seam
_MARGIN = timedelta(seconds=1.5)  # by which one reading must fit better than the other
_ZONE_STEP, _WIDEST_ZONE = timedelta(minutes=15), timedelta(hours=14)


class Start(NamedTuple):
    at: datetime | None = None
    origin: str = ""
    """The value of the `captured_at_from` column."""


def starts_in_series(headers: Sequence[Header], counters: Sequence[int | None]) -> list[Start]:
    """For one camera's clips, in the order of their names."""
    origin = _stamped_end(headers)
    starts = [Start(h.stamp - h.length if origin == "header_end" else h.stamp, origin) for h in headers]
    follows = [a is not None and b == a + 1 for a, b in pairwise(counters)]
    if len(follows) > 1 and all(follows) and all(_too_close(a, b) for a, b in pairwise(headers)):
        return [Start()] * len(headers)  # converted in a batch, faster than they play
    for at in range(1, len(headers) - 1):
        before, own, after = (start.at for start in starts[at - 1 : at + 2])
        if not (follows[at - 1] and follows[at] and before and own and after and before < after < own - _SLACK):
            continue
        # Stamped after the clip that was recorded next: it has been edited.
        seam = before + headers[at - 1].length
        fills_the_gap = abs(after - seam - headers[at].length) <= _SLACK
        starts[at] = Start(seam, "neighbours") if fills_the_gap else Start()
    return starts


def _stamped_end(headers: Sequence[Header]) -> str:
    """The step between two stamps is the first clip's length if they are starts, and the second's if they are ends.

    So only neighbours of different lengths have a say, such as the last two of a drive.
    """
    for_ends = timedelta()
    for a, b in pairwise(sorted(headers, key=lambda header: header.stamp)):
        as_starts, as_ends = (abs(b.stamp - a.stamp - header.length) for header in (a, b))
        if min(as_starts, as_ends) <= _SLACK and abs(as_starts - as_ends) >= _MARGIN:
            for_ends += as_starts - as_ends
    return "header" if not for_ends else "header_end" if for_ends > timedelta() else "header_start"


def _too_close(a: Header, b: Header) -> bool:
    return timedelta() < b.stamp - a.stamp < min(a.length, b.length) / 2 - _SLACK


def start_among_named(header: Header, named: Mapping[datetime, Header], starts: Sequence[datetime]) -> Start | None:
    """For a renamed clip, whose neighbours' names show how their camera's headers differ from its clock.

    `named` holds a few of the neighbours' headers, by their names' times, and `starts` all those times, in order.
    """
    alike = {at: other for at, other in named.items() if other.format == header.format}
    found = []
    for is_end in (False, True):
        shifts = [at - other.stamp + other.length * is_end for at, other in alike.items()]
        zone = round(shifts[0] / _ZONE_STEP) * _ZONE_STEP if shifts else timedelta.max
        if abs(zone) <= _WIDEST_ZONE and all(abs(shift - zone) <= _SLACK for shift in shifts):
            found.append((sum((abs(shift - zone) for shift in shifts), timedelta()), zone - header.length * is_end))
    if not found:
        return None
    at = header.stamp + min(found)[1]
    # Far from every neighbour, it may be another camera's or an edit, to which their habits do not apply.
    reach = max(other.length for other in (header, *alike.values())) + _SLACK
    is_near = bisect_left(starts, at - reach) < bisect_left(starts, at + reach)
    return Start(at, "neighbours") if is_near else None
