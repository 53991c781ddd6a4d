"""Leads that came to nothing. The same lamp or grille gives one at glance after glance."""

from collections.abc import Iterable

from ..core import Box, Detection

_MEMORY_S = 0.3
_SAME_PLACE = 0.6  # IoU
_BETTER = 0.1  # confidence


class Dismissals:
    def __init__(self) -> None:
        self._recent: list[tuple[float, Detection]] = []

    def fresh(self, time_s: float, leads: Iterable[Detection]) -> list[Detection]:
        """The leads that say more than one which was just dismissed."""
        self._recent = [(then_s, old) for then_s, old in self._recent if 0 <= time_s - then_s < _MEMORY_S]
        return [lead for lead in leads if not any(_repeats(lead, old) for _, old in self._recent)]

    def add(self, time_s: float, leads: Iterable[Detection], plates: list[Box]) -> None:
        """Dismiss the leads that lie on none of the plates."""
        self._recent += [(time_s, lead) for lead in leads if not any(map(lead.box.overlap, plates))]


def _repeats(lead: Detection, old: Detection) -> bool:
    return lead.box.iou(old.box) > _SAME_PLACE and lead.confidence < old.confidence + _BETTER
