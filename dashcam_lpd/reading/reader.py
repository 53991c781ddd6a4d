"""Reading plates in stills and along tracks."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2

from ..base.assets import MODELS
from ..base.errors import UserError
from ..core import Box, FrameResult, Image
from ..video.frames import check_picture
from ..vision.modelfile import load_model
from ..vision.networks import Network
from ..vision.preprocess import resample, to_luma
from .fusion import MIN_CONFIDENCE, Look, Reading, decode, fuse
from .straighten import CROP, straighten
from .text import ALPHABET, Pattern

MIN_WIDTH = 36
"""Under this, a character is about four pixels wide."""

_FULL_DETAIL_WIDTH = 100
# Crops that differ make different mistakes, which fusion cancels.
_CROPS = ((1.04, 0.88), (0.95, 1.0), (1.1, 1.0), (0.98, 0.78), (1.03, 1.1))
_STILL_CONFIDENCE = 0.35
_SURE = 0.95
_LOOKS_KEPT = 16
_LEAST_WAIT_S, _MOST_WAIT_S = 0.06, 1.0  # between looks at one plate
_LOOKS_PER_S = 30  # at all plates together, so that a crowd cannot slow the loop down


def legibility(luma: Image, box: Box) -> float:
    """Higher for a larger, sharper plate, and 0 for one that the picture's edge cuts. Only good for comparing."""
    if box.x < 1 or box.y < 1 or box.x + box.w > luma.shape[1] - 1 or box.y + box.h > luma.shape[0] - 1:
        return 0.0
    middle = resample(luma, box.grown(0.8, 0.6), (64, 12))
    strokes = cv2.norm(middle[:, 1:], middle[:, :-1], cv2.NORM_L1) / middle.size
    return box.w * strokes / (float(cv2.meanStdDev(middle)[1][0, 0]) + 10)


def _checked_box(given: Box) -> Box:
    with suppress(TypeError, ValueError):
        box = Box(*(value + 0.0 for value in given))
        if all(map(math.isfinite, box)) and min(box.w, box.h) >= 0:
            return Box(*map(float, box))
    raise UserError(f"a box must be four numbers, x, y, w and h, with no negative size, not {given!r:.80}")


class PlateReader:
    def __init__(self, pattern: str | None = None, model: str | Path | None = None) -> None:
        self.pattern = Pattern.parse(pattern) if pattern is not None else None
        stored = load_model(Path(model or MODELS / "reader.npz"))
        if stored.kind != "reader":
            raise UserError(f"{model}: a {stored.kind} model, not a reader")
        self._network = Network.stored(stored, "recogniser", (1, 1, *CROP[::-1]), (1, None, len(ALPHABET) + 1))

    def look(self, luma: Image, box: Box, turn: int = 0) -> Look:
        """Each `turn` crops the plate a little differently."""
        crop = straighten(luma, box.grown(*_CROPS[turn % len(_CROPS)]))
        return decode(self._network(crop[None, None])[0], min(box.w / _FULL_DETAIL_WIDTH, 1) ** 2)

    def read(self, luma: Image, box: Box) -> Reading:
        """The text of a plate in a grey or BGR still. A doubtful first look is backed by others, cropped anew."""
        check_picture(luma)
        luma, box = to_luma(luma), _checked_box(box)
        if box.w < MIN_WIDTH or box.h < 1 or not legibility(luma, box):
            return Reading()
        looks = [self.look(luma, box)]
        if looks[0].confidence < _SURE:
            looks += [self.look(luma, box, turn) for turn in range(1, len(_CROPS))]
        return fuse(looks, self.pattern, _STILL_CONFIDENCE)


@dataclass
class _Track:
    looks: list[Look] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)
    turns: int = 0
    due_s: float = 0.0
    wait_s: float = _LEAST_WAIT_S
    seen_s: float = 0.0
    sharpest: tuple[float, Image, Box] | None = None
    """The best crop since the last look."""


class TrackReader:
    """Adds text to a stream of results. A track's text is the fusion of its best looks so far."""

    def __init__(self, reader: PlateReader, forget_after_s: float, min_confidence: float = MIN_CONFIDENCE) -> None:
        self._reader, self._forget_after_s, self._min_confidence = reader, forget_after_s, min_confidence
        self._tracks: dict[int, _Track] = {}
        self._finished: dict[int, Reading] = {}
        self._spent_s = 0.0

    def annotate(self, result: FrameResult) -> FrameResult:
        frame = result.frame
        for plate in result.plates:
            track = self._tracks.setdefault(plate.track_id, _Track())
            track.seen_s = frame.time_s
            if plate.box.w >= MIN_WIDTH:
                quality = legibility(frame.luma, plate.box)
                if quality > (track.sharpest[0] if track.sharpest else 0):
                    track.sharpest = quality, frame.luma, plate.box
        for track in sorted(self._tracks.values(), key=lambda track: track.due_s):
            if track.sharpest and max(track.due_s, self._spent_s) <= frame.time_s:
                self._spent_s = max(self._spent_s, frame.time_s - 0.2) + 1 / _LOOKS_PER_S
                self._look(track)
        plates = tuple(self._tracks[plate.track_id].reading.written_on(plate) for plate in result.plates)
        for track_id in [i for i, track in self._tracks.items() if frame.time_s - track.seen_s > self._forget_after_s]:
            self._close(track_id)
        return replace(result, plates=plates)

    def end(self, track_id: int) -> Reading:
        """One track's final text, which is then forgotten."""
        if track_id in self._tracks:
            self._close(track_id)
        return self._finished.pop(track_id, Reading())

    def finish(self) -> dict[int, Reading]:
        """The final text of each track that has one."""
        for track_id in list(self._tracks):
            self._close(track_id)
        return self._finished

    def _close(self, track_id: int) -> None:
        track = self._tracks.pop(track_id)
        self._look(track)
        if track.reading.text:
            self._finished[track_id] = track.reading

    def _look(self, track: _Track) -> None:
        if track.sharpest:
            _, luma, box = track.sharpest
            look = self._reader.look(luma, box, track.turns)
            track.turns += 1
            track.looks = sorted([*track.looks, look], key=lambda kept: -kept.weight)[:_LOOKS_KEPT]
            track.reading, track.sharpest = fuse(track.looks, self._reader.pattern, self._min_confidence), None
            settled = track.turns >= _LOOKS_KEPT and track.reading.confidence > _SURE
            # Looks come quickly for as long as they are among the best so far, as they are while a car nears.
            helped = not settled and any(kept is look for kept in track.looks)
            track.wait_s = _LEAST_WAIT_S if helped else min(1.5 * track.wait_s, _MOST_WAIT_S)
            track.due_s = track.seen_s + track.wait_s
