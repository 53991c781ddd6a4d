"""The rows of the picture in which plates have lately been. Distant ones keep close to the road's horizon."""

import math
from collections import deque
from collections.abc import Iterable

from ..core import Box, Frame
from ..tracking.policy import Policy

_WHOLE_AFTER_S = 0.85  # so that of three scans a second, every third is whole
_MEMORY_S = 10
_MARGIN = 0.09  # of the frame's height


class PlateBand:
    """Learnt from the footage, so it suits any camera. A plate outside it is found by the next whole scan, which comes
    soon enough for hindsight to trace it back."""

    def __init__(self, policy: Policy) -> None:
        is_used = policy.eagerness.scans_bands and not policy.settings.every
        self._whole_after_s = min(_WHOLE_AFTER_S, policy.hindsight.hold_s) if is_used else 0.0
        self._whole_s = -math.inf
        self._seen: deque[tuple[float, Box]] = deque()

    def rows(self, frame: Frame) -> range | None:
        """For the scan that this frame is about to get. None is all of them."""
        while self._seen and (frame.after_cut or frame.time_s - self._seen[0][0] > _MEMORY_S):
            self._seen.popleft()
        if not self._seen or frame.stands_alone or not 0 <= frame.time_s - self._whole_s < self._whole_after_s:
            self._whole_s = frame.time_s
            return None
        middles, margin = [box.cy for _, box in self._seen], _MARGIN * len(frame.luma)
        return range(max(0, int(min(middles) - margin)), math.ceil(max(middles) + margin))

    def learn(self, frame: Frame, boxes: Iterable[Box]) -> None:
        self._seen.extend((frame.time_s, box) for box in boxes)
