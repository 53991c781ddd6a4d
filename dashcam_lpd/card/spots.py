"""Checking that a table's boxes are this video's: cameras reuse names."""

from collections.abc import Iterable
from pathlib import Path

from ..base.errors import UserError
from ..core import Box, Frame, Mark
from ..detection.targets import Target

_SPOT_CHECKS = 30


class SpotCheck:
    """The video must show plates where the table says that they were detected."""

    def __init__(
        self, path: Path, marks: Iterable[tuple[int, Mark]], target: Target, *, may_be_other_stream: bool = False
    ) -> None:
        """`marks` come with their frames."""
        self._path, self._target, self._spots = path, target, _spots(sorted(marks))
        # A file's other camera can have plates in the same places, so more is asked where there is one.
        self._least_share, self._whose = (0.7, "video's or --stream's") if may_be_other_stream else (0.25, "video's")
        self._passed: list[bool] = []

    def see(self, frame: Frame) -> None:
        if spots := [box.scaled(frame.pixel_aspect, 1) for box in self._spots.get(frame.index, ())]:
            looks = zip(self._target.inspect(frame, spots), spots, strict=True)
            self._passed += [look.confidence > 0.2 and look.box.iou(spot) > 0.3 for look, spot in looks]

    def finish(self) -> None:
        if sum(self._passed) < self._least_share * len(self._passed):
            raise UserError(f"{self._path}: it has no plates where the tracks say, so they are another {self._whose}")


def _spots(marks: list[tuple[int, Mark]]) -> dict[int, list[Box]]:
    """By frame, some boxes in which the detector saw a plate, from all through the clip."""
    seen = [(index, mark) for index, mark in marks if (mark.state, mark.kind) == ("detected", "plate")]
    seen = [(index, mark) for index, mark in seen if mark.confidence >= 0.5] or seen
    spots: dict[int, list[Box]] = {}
    for index, mark in seen[:: len(seen) // _SPOT_CHECKS + 1]:
        spots.setdefault(index, []).append(mark.box)
    return spots
