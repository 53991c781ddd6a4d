"""Making a user's plan of a clip fit to render: with what it lacks, and for the chosen span alone."""

import math
from dataclasses import replace
from functools import cached_property

from ...base.errors import UserError
from ...core.spans import WHOLE, Span
from ...video.shuttle import Shuttle
from .following import follow_added
from .plan import Plan
from .rendering import check_length, without_kept
from .search import SearchJob

_ROUNDING_S = 1e-4  # of a time in a table
_SAME_FRAME_S = 0.006  # a spreadsheet may round it further
_MISTYPED_TIMES = 2


class Completion:
    def __init__(self, search: SearchJob) -> None:
        """`search` is what would have been done with no plan."""
        self._search, self._path, self._choices, self._span = search, search.path, search.choices, search.span

    @cached_property
    def _shuttle(self) -> Shuttle:
        return Shuttle(self._path, self._choices.recipe.stream, self._span)

    def completed(self, plan: Plan) -> Plan:
        self._check_span(plan.span)
        follow_added(plan, lambda index, step: self._shuttle.frames_from(index, step), self._choices)
        lacks_faces = self._choices.faces and not plan.has_faces
        if lacks_faces or (plan.tracked and plan.tracked != (0, len(self._shuttle.times) - 1)):
            found = self._search()
            plan.overlay = found.overlay
            if plan.tracked:
                plan.add_beyond(found, *plan.tracked)
            if lacks_faces:
                plan.add_faces(found)
        if not (plan.overlay or self._choices.keep_overlay):
            plan.overlay = self._search.overlay()
        return self.in_span(without_kept(plan, self._choices.keep, self._path))

    def in_span(self, plan: Plan) -> Plan:
        if self._span == WHOLE:
            return plan
        check_length(plan, len(self._shuttle.times), self._path)
        times = {index: time_s for index, time_s in enumerate(self._shuttle.times) if self._span.holds(time_s)}
        # A frame that cannot be decoded has no number in a whole run, and has one where it is only counted.
        errors_s = (abs(plan.times.get(index, time_s) - time_s) for index, time_s in times.items())
        if sum(error_s > _SAME_FRAME_S for error_s in errors_s) > _MISTYPED_TIMES:
            raise UserError(
                f"{self._path}: its frames are not at the times that the table gives, as happens after damage; "
                "search this part anew, without --tracks"
            )
        return replace(plan.renumbered({index: index for index in times}), frames=None)

    def _check_span(self, searched: Span) -> None:
        if self._span.start_s < searched.start_s - _ROUNDING_S or self._span.end_s > searched.end_s + _ROUNDING_S:
            end = f" --to +{searched.end_s:.10g}" if searched.end_s < math.inf else ""
            raise UserError(f"{self._path}: its boxes are of only a part; give --from +{searched.start_s:.10g}{end}")
