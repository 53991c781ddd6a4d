"""Surveying a clip, or only a span of it."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ...base.threads import Threads, usable_cores
from ...batch.workers import decoder_threads
from ...core import Frame
from ...core.spans import WHOLE, Span
from ...footage.clips import is_time_lapse
from ...video.reader import VideoFile
from ...video.sampling import sample_frames
from .choices import RedactionChoices
from .overlay import SAMPLES, Overlay, find_overlay
from .plan import Plan
from .survey import survey

_LEAD_S = 1.0  # so that a plate which is faint at either end of the span is known from where it is plain


def open_clip(path: Path, choices: RedactionChoices, span: Span = WHOLE, *, exact: bool = False) -> VideoFile:
    # Decoding is under half the work of either pass, and its threads waste a fifth of their time on one another.
    threads = math.ceil((decoder_threads() or usable_cores()) / 2)
    return VideoFile(path, choices.recipe.stream, threads=threads, exact=exact, span=span)


@dataclass(frozen=True)
class SearchJob:
    """Its plan numbers frames as the whole clip does."""

    path: Path
    choices: RedactionChoices
    span: Span = WHOLE
    is_time_lapse: bool = False
    """For a copy whose name and tags no longer say so."""

    def __call__(self) -> Plan:
        span, numbers, size = self.span, list[int](), (0, 0)

        def from_zero(frames: Iterator[Frame]) -> Iterator[Frame]:
            nonlocal size
            for frame in frames:
                size = frame.size
                numbers.append(frame.index)
                yield replace(frame, index=len(numbers) - 1)

        wider = span if span == WHOLE else Span(span.start_s - _LEAD_S, span.end_s + _LEAD_S)
        with open_clip(self.path, self.choices, wider) as video, closing(Threads(1)) as beside:
            overlay = beside.start(self.overlay)
            frames, recipes = from_zero(video.frames()), (self.choices.recipe, self.choices.numbering)
            faces, is_lapse = self.choices.face_target(), self.is_time_lapse or is_time_lapse(video)
            pace = video.fps, video.expected_frames
            plan = survey(self.path, frames, *pace, *recipes, faces=faces, is_time_lapse=is_lapse)
            plan = plan.with_overlay(overlay(), size)
        if span == WHOLE:
            return plan
        wanted = {own: numbers[own] for own, time_s in plan.times.items() if span.holds(time_s)}
        return replace(plan.renumbered(wanted), span=span, frames=len(wanted))

    def overlay(self) -> Overlay:
        return find_overlay(
            frame.bgr() for frame in sample_frames(self.path, self.choices.recipe.stream, self.span, SAMPLES)
        )
