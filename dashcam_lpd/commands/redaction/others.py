"""Covering every face in a clip, and every plate but one vehicle's."""

from collections.abc import Sequence
from pathlib import Path

from ...core import Box, Frame
from ...loop.recipe import Recipe
from ...video.canvas import Canvas
from .choices import RedactionChoices
from .cover import cover
from .search import SearchJob


class OtherPlates:
    def __init__(self, path: Path, detector: str, is_time_lapse: bool) -> None:
        """Burnt-in text is left readable: evidence needs its date."""
        recipe = Recipe(detector=detector)  # with no region ignored, and no bar raised
        self._plan = SearchJob(path, RedactionChoices(recipe, recipe), is_time_lapse=is_time_lapse)()
        self._covers = self._plan.covers()

    def __call__(self, frame: Frame, canvas: Canvas, spared: Sequence[Box]) -> None:
        """It is settled frame by frame, so a track that strays from one plate to another uncovers nothing."""
        with canvas.sparing(spared):
            for track_id, shape in self._covers.get(frame.index, ()):
                if not any(self._plan.tracks[track_id][frame.index].box.iou(box) > 0.5 for box in spared):
                    cover(canvas, shape, "blur")
