"""Telling apart cameras whose names have no mark that is understood: one camera does not record two clips at once."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime, timedelta

_TOGETHER = timedelta(seconds=1)
Marks = tuple[str, ...]


def lanes(starts: Sequence[datetime], marks: Sequence[Marks]) -> list[object]:
    """A value for each of the clips that seem to be one camera's. Those with different values are not."""
    bursts: list[list[int]] = []
    for clip in sorted(range(len(starts)), key=starts.__getitem__):
        if bursts and starts[clip] - starts[bursts[-1][0]] <= _TOGETHER:
            bursts[-1].append(clip)
        else:
            bursts.append([clip])
    shared = [(burst, kinds) for burst in bursts if len(kinds := sorted({marks[clip] for clip in burst})) > 1]
    # A single pair that begin a second apart may be an overlap.
    if len(shared) < 2 and all(starts[burst[0]] != starts[burst[-1]] for burst, _ in shared):
        return [None] * len(starts)
    short = {mark: tuple(part for part in mark if len(part) <= 2) for mark in marks}
    at_once = max(len(kinds) for _, kinds in shared)
    if len(set(short.values())) == at_once and all(len({short[k] for k in kinds}) == len(kinds) for _, kinds in shared):
        return [short[mark] for mark in marks]  # such as _1 and _2
    if 3 * len(shared) < len(bursts):  # now and then an event clip begins with a normal one
        return [None] * len(starts)
    # The cameras draw on one counter, in turn. A clip that began alone may be any camera's.
    ranks = {clip: bisect_left(kinds, marks[clip]) for burst, kinds in shared for clip in burst}
    return [ranks.get(clip) for clip in range(len(starts))]
