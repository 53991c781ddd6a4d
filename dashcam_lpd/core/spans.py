"""The part of a clip that is looked at."""

import math
from dataclasses import dataclass

_SLACK_S = 1e-6  # a frame's time is a rounded product


@dataclass(frozen=True)
class Span:
    """In seconds from the clip's first frame. A frame at `end_s` is not in it."""

    start_s: float = 0.0
    end_s: float = math.inf
    is_skim: bool = False
    """Whether only key frames are wanted."""
    least_step_s: float = 0.7
    """From one of those to the next. Of key frames every half second, every other one is taken."""

    def begins_after(self, time_s: float) -> bool:
        return time_s < self.start_s - _SLACK_S

    def is_over_at(self, time_s: float) -> bool:
        return time_s >= self.end_s - _SLACK_S

    def holds(self, time_s: float) -> bool:
        return not (self.begins_after(time_s) or self.is_over_at(time_s))


WHOLE = Span()
