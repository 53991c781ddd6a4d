"""Settling which sightings are the vehicle's. It never guesses, as the folder is made to accuse someone."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...base.errors import UserError
from ...reading.search import parse_query, search
from ...reading.text import folded
from ...results.sightings import Sighting

_LISTED = 10


@dataclass(frozen=True)
class Wanted:
    ids: tuple[int, ...]
    query: str

    @classmethod
    def of(cls, ids: Sequence[int] | None, find: str | None) -> "Wanted":
        return cls(tuple(ids or ()), "" if find is None else parse_query(find))

    def among(self, sightings: Sequence[Sighting]) -> set[int]:
        """The ids that were named or found, and all others with the same sure text."""
        chosen = self._found(sightings) if self.query else self._named(sightings)
        texts = {folded(seen.reading.text) for seen in chosen} - {""}
        if len(texts) > 1:
            plates = " and ".join(sorted({seen.reading.text for seen in chosen} - {""}))
            raise UserError(f"those ids are of different plates, {plates}; export each, or correct the text in the CSV")
        return {seen.track_id for seen in (*chosen, *(s for s in sightings if folded(s.reading.text) in texts))}

    def _named(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        if unknown := set(self.ids) - {seen.track_id for seen in sightings}:
            raise UserError(f"no vehicle has the id {min(unknown)}; report --find shows the ids")
        return [seen for seen in sightings if seen.track_id in self.ids]

    def _found(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        matches = search(self.query, [seen.reading for seen in sightings])
        sure = [sightings[match.number] for match in matches if match.certain]
        if len({folded(seen.reading.text) for seen in sure}) == 1:
            return sure
        if not matches:
            raise UserError(f"no plate fits {self.query}; report lists every vehicle, the unread ones too")
        problem = "more than one plate fits" if sure else "no plate is sure to be"
        lines = [sightings[match.number].describe(match) for match in matches[:_LISTED]]
        raise UserError("\n".join([f"{problem} {self.query}; choose with --id, from such as these:", *lines]))
