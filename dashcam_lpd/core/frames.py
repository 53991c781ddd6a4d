"""Pictures, and their place in a video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

Image = NDArray[Any]
"""8-bit pixels: height × width for luma, height × width × 3 for BGR."""


@dataclass(frozen=True)
class Frame:
    """One upright picture of a video."""

    index: int
    time_s: float
    luma: Image
    bgr: Callable[[], Image]
    """Converts to colour. Each call returns a new array."""
    pixel_aspect: float = 1.0
    """A pixel's width over its height, as it is meant to be shown."""
    captured_at: datetime | None = None
    decoded: Any = None
    """The decoder's own `av.VideoFrame`, which lets writers skip the round trip through BGR."""
    after_cut: bool = False
    """Whether it starts a new scene. The frame loop sets this and the next two, before it scans or tracks the frame."""
    after_jump: bool = False
    """Whether much has moved far since the last frame, as in a time-lapse."""
    is_last: bool = False
    make_chroma: Callable[[], Sequence[Image]] | None = None
    """For a source that has the planes of `chroma` at hand."""

    @property
    def size(self) -> tuple[int, int]:
        return self.luma.shape[1], self.luma.shape[0]

    @property
    def stands_alone(self) -> bool:
        """Whether it may show a plate that no other frame would lead to."""
        return self.index == 0 or self.after_cut or self.after_jump or self.is_last

    @cached_property
    def square_luma(self) -> Image:
        """The luma at display shape, which is what detectors and trackers see."""
        if self.pixel_aspect == 1:
            return self.luma
        import cv2  # only now, as the shared types are used without it in searching a table

        return cv2.resize(self.luma, (round(self.size[0] * self.pixel_aspect), self.size[1]))

    @cached_property
    def chroma(self) -> Sequence[Image]:
        """Cr and Cb, each of any size."""
        import cv2

        return self.make_chroma() if self.make_chroma else cv2.split(cv2.cvtColor(self.bgr(), cv2.COLOR_BGR2YCrCb))[1:]
