"""Finding which lines of a table repeat one another's cells, without parsing each. A track's rows nearly all do."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_LONGEST_CELL = 512  # bytes
_KEPT = np.tri(_LONGEST_CELL + 1, _LONGEST_CELL, -1, np.uint8) * np.uint8(255)  # for each length, a mask of its bytes


def alike_lines(block: str, delimiter: str, width: int, columns: Sequence[int]) -> list[tuple[str, list[int]]]:
    """For lines that are equal in these columns, the first of them and the places of all, in order.

    Equal lines may now and then be split over groups. There are none unless every line is `width` plain cells.
    """
    if '"' in block or not block.endswith("\n"):
        return []
    data = block.encode() + bytes(_LONGEST_CELL)
    octets = np.frombuffer(data, np.uint8)
    is_last = octets == ord("\n")
    ends = (is_last | (octets == ord(delimiter))).nonzero()[0]
    if len(ends) != width * np.count_nonzero(is_last) or not is_last[ends[width - 1 :: width]].all():
        return []
    ends = ends.reshape(-1, width)
    line_starts = np.append(0, ends[:, -1] + 1)
    spans = [(ends[:, column - 1] + 1 if column else line_starts[:-1], ends[:, column]) for column in columns]
    if any((end - start).max() >= _LONGEST_CELL for start, end in spans):
        return []
    keys = np.hstack([_words(data, start, end - start) for start, end in spans])
    order = (keys @ np.arange(1, 2 * keys.shape[1], 2, dtype=np.uint64)).argsort(
        kind="stable"
    )  # equal keys come together
    keys = keys.take(order, 0)
    cuts = [0, *((keys[1:] != keys[:-1]).any(1).nonzero()[0] + 1).tolist(), len(order)]
    places, starts = order.tolist(), line_starts.tolist()
    groups = sorted(places[first:last] for first, last in pairwise(cuts))
    return [(data[starts[group[0]] : starts[group[0] + 1]].decode(), group) for group in groups]


def _words(data: bytes, starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.uint64]:
    """Each cell's bytes, padded with zeros to one length."""
    size = 8 * (int(lengths.max()) // 8 + 1)
    from_each_byte = np.ndarray(len(data) - size, f"V{size}", data, strides=(1,))
    masks = _KEPT[:, :size].copy().view(np.uint64)
    return np.asarray(from_each_byte[starts].view(np.uint64).reshape(len(starts), -1) & masks.take(lengths, 0))
