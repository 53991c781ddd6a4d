"""Reading plates along tracks, within a fixed budget of looks."""

from dataclasses import dataclass, field, replace

from ..core import FrameResult, Guess
from .fusion import SURE, Reading
from .outline import Outline
from .reader import CROPS, Glimpse, PlateReader, further_crops, is_large_enough, legibility, with_glimpse
from .stacking import Patch
from .text import folded

_LEAST_WAIT_S, _MOST_WAIT_S = 0.06, 1.0  # between looks at one plate
_PROMPT_WAIT_S = 0.25  # at most, for a plate with no text, where someone is waiting for one
_LOOKS_PER_S = 30  # at all plates together, so that a crowd cannot slow the loop down
_ILLEGIBLE, _SETTLED = 0.01, 0.98
_STILL_SHOWN = 0.5  # a text that has been shown stays until it is less probable than this
_PROMISING, _WORTH_STACKING = 0.7, 0.5  # a look's confidence; the first candidate's probability
_STACK_EVERY_S, _ANY_STACK_EVERY_S = 0.2, 0.09  # for one plate, and for all together
_SURE_EARLY = 0.93  # for a stack of a track that goes on, as each is another chance of a wrong text


@dataclass
class _Track:
    glimpses: list[Glimpse] = field(default_factory=list)
    frames: int = 0
    reading: Reading = field(default_factory=Reading)
    due_s: float = 0.0
    wait_s: float = _LEAST_WAIT_S
    stack_due_s: float = 0.0
    sharpest: tuple[float, Patch] | None = None
    """The most legible frame since the last look."""


class TrackReader:
    """Adds readings to a stream of results. A track's reading is the fusion of its best looks so far."""

    def __init__(self, reader: PlateReader, *, is_prompt: bool = False) -> None:
        self._reader, self._is_prompt = reader, is_prompt
        self._tracks: dict[int, _Track] = {}
        self._spent_s = self._stack_due_s = 0.0

    def annotate(self, result: FrameResult) -> FrameResult:
        frame = result.frame
        for plate in result.plates:
            track, outline = self._tracks.setdefault(plate.track_id, _Track()), Outline.round(plate)
            if is_large_enough(outline):
                quality = legibility(frame.luma, outline)
                if quality > (track.sharpest[0] if track.sharpest else 0):
                    track.sharpest = quality, Patch(frame.luma, outline)
        for track in sorted(self._tracks.values(), key=lambda track: track.due_s):
            if track.sharpest and max(track.due_s, self._spent_s) <= frame.time_s:
                self._spent_s = max(self._spent_s, frame.time_s - 0.2) + 1 / _LOOKS_PER_S
                self._advance(track, frame.time_s)
        return replace(
            result, plates=tuple(self._tracks[plate.track_id].reading.written_on(plate) for plate in result.plates)
        )

    def end(self, track_id: int) -> Reading:
        """The track's final reading. It is then forgotten."""
        track = self._tracks.pop(track_id)
        self._look(track)
        return self._reader.conclude(track.glimpses)

    def _advance(self, track: _Track, now_s: float) -> None:
        shown, helped = track.reading, self._look(track)
        if helped:
            reading = self._reader.fuse([look for look, _ in track.glimpses], len(track.glimpses))
            if reading.text and reading.text != shown.text and (crops := further_crops(track.glimpses)):
                reading = self._reader.conclude(track.glimpses)
                self._spent_s += len(crops) / _LOOKS_PER_S
            track.reading = _steadied(shown, reading)
        # Looks come quickly for as long as they are among the best so far, as they are while a car nears.
        settled = track.frames >= len(CROPS) and track.reading.confidence > _SETTLED
        track.wait_s = _LEAST_WAIT_S if helped and not settled else min(1.5 * track.wait_s, _MOST_WAIT_S)
        if self._is_prompt and not track.reading.text:
            track.wait_s = min(track.wait_s, _PROMPT_WAIT_S)
        track.due_s = now_s + track.wait_s
        if self._is_prompt and helped and track.reading.confidence < SURE:
            self._hasten(track, shown, now_s)

    def _hasten(self, track: _Track, shown: Reading, now_s: float) -> None:
        """For a plate that is nearly read, whose first, poor looks would be slow to give way."""
        if track.glimpses[0].look.confidence > _PROMISING:
            track.due_s = now_s
            self._spent_s -= 0.5 / _LOOKS_PER_S  # a clear look costs about half as much, as no other way round is tried
        text, probability = track.reading.best
        if probability < _WORTH_STACKING or further_crops(track.glimpses):
            return
        stacked = shown  # until the next stack
        if now_s >= max(track.stack_due_s, self._stack_due_s):
            track.stack_due_s, self._stack_due_s = now_s + _STACK_EVERY_S, now_s + _ANY_STACK_EVERY_S
            stacked = _steadied(shown, self._reader.conclude(track.glimpses))
        if stacked.text == text and stacked.confidence >= (SURE if shown.confidence >= SURE else _SURE_EARLY):
            track.reading = stacked

    def _look(self, track: _Track) -> bool:
        """Whether there was a new frame to look at, and it is legible and among the best."""
        if not track.sharpest:
            return False
        luma, outline = track.sharpest[1]
        look = self._reader.look_every_way(luma, outline, track.frames)
        look = look.as_cut() if outline.facing_as(look.outline).may_be_cut(luma) else look
        track.glimpses = with_glimpse(track.glimpses, look, luma)
        track.frames, track.sharpest = track.frames + 1, None
        return look.best.probability > _ILLEGIBLE and any(kept is look for kept, _ in track.glimpses)


def _steadied(shown: Reading, new: Reading) -> Reading:
    """The new reading, keeping the text that is shown, and its spelling, until there is good reason to doubt it."""
    text, probability = new.best
    if shown.text and folded(text) == folded(shown.text) and probability >= _STILL_SHOWN:
        return Reading(shown.text, probability, (Guess(shown.text, probability), *new.candidates[1:]))
    return new
