"""A car that is hidden and seen again, with the same sure text, keeps its id."""

from collections.abc import Collection, Mapping, Sequence

from ..core.places import Place
from ..reading.fusion import Reading
from ..reading.text import folded
from ..results.schema import TrackRow

HIDDEN_S = 30  # a car that is gone for longer is met anew, which is worth a time of its own


class Reunions:
    """Takes a run's clips in order. Texts are final only when a clip ends, so ids are settled then."""

    def __init__(self) -> None:
        self._recorder = ""
        self._by_text: dict[str, int] = {}
        self._last_seen: dict[int, Place] = {}
        self._ids: dict[int, int] = {}
        """For each track that a later clip may continue, its vehicle's id."""
        self.count = 0

    def settle(self, recorder: str, rows: Sequence[TrackRow], readings: Mapping[int, Reading]) -> dict[int, int]:
        """For each track of a clip, its vehicle's id."""
        if recorder != self._recorder:
            self._recorder, self._by_text = recorder, {}
        firsts = {row.plate.track_id: row.place for row in reversed(rows)}
        lasts = {row.plate.track_id: row.place for row in rows}
        for track_id in sorted(firsts):
            text = folded(readings.get(track_id, Reading()).text)
            before = self._by_text.get(text)
            if (
                track_id not in self._ids
                and before
                and 0 < self._last_seen[before].seconds_to(firsts[track_id]) <= HIDDEN_S
            ):
                self._ids[track_id], self.count = before, self.count + 1
            vehicle = self._ids.setdefault(track_id, track_id)
            self._last_seen[vehicle] = lasts[track_id]
            if text:
                self._by_text[text] = vehicle
        return self._ids

    def awaited(self, open_ids: Collection[int], end: Place | None) -> set[int]:
        """The vehicles that a clip from `end` on may show again. The rest are forgotten."""
        self._ids = {track_id: self._ids.get(track_id, track_id) for track_id in open_ids}
        self._by_text = {
            text: vehicle
            for text, vehicle in self._by_text.items()
            if end and end.captured_at and self._last_seen[vehicle].seconds_to(end) <= HIDDEN_S
        }
        self._last_seen = {vehicle: self._last_seen[vehicle] for vehicle in self._by_text.values()}
        return {*self._ids.values(), *self._last_seen}
