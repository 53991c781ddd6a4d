"""Covering every face in a clip, and every plate but one vehicle's."""

from collections.abc import Sequence
from pathlib import Path

from ...base.errors import UserError
from ...core import Box, Frame
from ...detection.faces import face_target
from ...loop.recipe import Recipe
from ...video.canvas import Canvas
from ...video.reader import VideoFile
from .cover import cover
from .survey import CrowdedError, survey


class OtherPlates:
    def __init__(self, path: Path, detector: str, is_time_lapse: bool) -> None:
        recipe = Recipe(detector=detector)  # with no region ignored, and no bar raised
        try:
            with VideoFile(path) as video:
                frames = video.frames()
                self._plan = survey(
                    frames, video.fps, None, recipe, recipe, faces=face_target(), is_time_lapse=is_time_lapse
                )
        except CrowdedError as error:
            raise UserError(f"{path.name}: {error}, so not all could be covered") from None
        self._covers = self._plan.covers()

    def __call__(self, frame: Frame, canvas: Canvas, spared: Sequence[Box]) -> None:
        """It is settled frame by frame, so a track that strays from one plate to another uncovers nothing."""
        with canvas.sparing(spared):
            for track_id, shape in self._covers.get(frame.index, ()):
                if not any(self._plan.tracks[track_id][frame.index].box.iou(box) > 0.5 for box in spared):
                    cover(canvas, shape, "blur")
