"""One plate's or face's cover through a clip. It never changes, so what is worked out from it is kept."""

import io
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...commands.redaction.plan import Track
from ...commands.redaction.shapes import Shape, shapes_of
from ...core import Box
from ...core.spans import Span
from ...results.exports import CsvExport
from ...results.schema import BOXES, BoxRow, Covered

_EASED_S = 1.0


@dataclass(frozen=True)
class Covering:
    track: Track
    _lines: dict[Span, str] = field(default_factory=dict)

    @classmethod
    def of(cls, track: Track) -> "Covering":
        """`redact` would follow an added or a lone row again, and so cover what the preview does not show."""
        return cls(
            {i: m._replace(state="fixed") if m.state == "added" or len(track) == 1 else m for i, m in track.items()}
        )

    @property
    def kind(self) -> str:
        """`plate`, `face`, or `drawn` for a box of the user's."""
        is_drawn = any(mark.state == "followed" for mark in self.track.values())
        return "drawn" if is_drawn else next(iter(self.track.values())).kind

    @cached_property
    def shapes(self) -> dict[int, Shape]:
        return shapes_of(self.track)

    def adjusted(self, index: int, bounds: Box, times: dict[int, float], everywhere: bool) -> "Covering":
        """With these bounds in that frame. The change eases off either side, where the cover may have been right."""
        old, at = self.shapes[index].bounds(), self.track[index].box
        across, down = (bounds.cx - old.cx) / at.w, (bounds.cy - old.cy) / at.h
        track = dict(self.track)
        for other, mark in self.track.items():
            if (share := 1 if everywhere else 1 - abs(times[other] - times[index]) / _EASED_S) > 0:
                box = mark.box.moved(across * mark.box.w, down * mark.box.h).grown(bounds.w / old.w, bounds.h / old.h)
                track[other] = mark._replace(box=mark.box.towards(box, share))
        return Covering(track)

    def lines(self, blank: BoxRow, track_id: int, times: dict[int, float]) -> str:
        """Its rows in the table of boxes. `blank` has all else that they say."""
        if blank.span not in self._lines:
            covered = (Covered(index, times[index], track_id, mark) for index, mark in sorted(self.track.items()))
            self._lines[blank.span] = table_text([replace(blank, covered=one) for one in covered]).partition("\n")[2]
        return self._lines[blank.span]


def table_text(rows: list[BoxRow]) -> str:
    CsvExport(text := io.StringIO(), BOXES).write(rows)
    return text.getvalue()
