"""Checking, as a copy is rendered, that its plan is for these very frames."""

from pathlib import Path

from ...base.errors import UserError
from ...core import Box, Frame
from ...detection.targets import Target
from .plan import Plan

_SPOT_CHECKS = 30


class SpotCheck:
    """A plan that is not known to be this video's must show plates where it says that they were detected."""

    def __init__(self, path: Path, plan: Plan, target: Target, *, may_be_other_stream: bool = False) -> None:
        self._path, self._target = path, target
        self._spots = _spots(plan) if may_be_other_stream or not plan.is_vouched else {}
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


def _spots(plan: Plan) -> dict[int, list[Box]]:
    """By frame, some boxes in which the detector saw a plate, from all through the clip."""
    marks = sorted((index, mark) for track in plan.tracks.values() for index, mark in track.items())
    seen = [(index, mark) for index, mark in marks if mark.state == "detected"]
    seen = [(index, mark) for index, mark in seen if mark.confidence >= 0.5] or seen
    spots: dict[int, list[Box]] = {}
    for index, mark in seen[:: len(seen) // _SPOT_CHECKS + 1]:
        spots.setdefault(index, []).append(mark.box)
    return spots
