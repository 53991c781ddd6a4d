"""A vehicle's folder, made by `export` from a table of its rows."""

import csv
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from ...base.errors import UserError
from ...batch.threaded import ThreadExecutor
from ...commands.export.choice import Wanted
from ...commands.export.run import EvidenceRun
from ...commands.redaction.others import OtherPlates
from ...commands.report.entries import Entry
from ...files.guard import Guard
from ...files.paths import unused_path
from ...files.tables import as_cell
from ...files.writing import open_text
from ...footage.selection import Selection
from ...loop.recipe import Recipe
from ...reading.text import folded
from ...results.schema import TRACKS, TrackRow
from ..errands import Errand
from ..troubles import UNPLUGGED
from .catalogue import Catalogue, Depth
from .pins import Pin
from .scouts import Scouts

_MARGIN_S = 5


@dataclass(frozen=True)
class _EvidenceJob:
    table: Path
    folder: Path
    ids: tuple[int, ...]
    recipe: Recipe
    cover_others: bool

    def __call__(self) -> list[str]:
        tempfile.tempdir = str(self.table.parent)  # which is removed even if this process is killed
        cover_of = OtherPlates if self.cover_others else None
        with Guard() as guard:
            run = EvidenceRun(self.folder, self.recipe, ThreadExecutor(), guard, _MARGIN_S, cover_of)
            return run.write([self.table], Selection(), Wanted(self.ids, ""), print)[1].notes


@dataclass(frozen=True)
class Handover:
    """Of the sighting that the pin is on, and all others so far with the same sure text."""

    catalogue: Catalogue
    scouts: Scouts
    output: Path
    number: int
    pin: Pin
    cover_others: bool

    def __call__(self, errand: Errand) -> Path:
        with self.catalogue.card.reading():
            sightings = self._tracked(errand)
            self.output.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=self.output) as scratch:
                table, draft = Path(scratch, "tracks.csv"), Path(scratch, "evidence")
                self._write_table(table, sightings)
                ids = tuple(entry.id for _, entry in sightings)
                job = _EvidenceJob(table, draft, ids, self.catalogue.recipe, self.cover_others)
                errand.notes += errand.do("Cutting the footage", job, whole=0)
                folder = draft.rename(unused_path(self.output / f"Evidence {sightings[0][1].text or 'unread plate'}"))
        if unseen := sum(listing.depth < Depth.SKIM for listing in self.catalogue.listings):
            errand.notes.append(f"It may also be in the clips that have not been searched yet: {unseen:,}")
        return folder / "index.html"

    def _tracked(self, errand: Errand) -> list[tuple[int, Entry]]:
        """Evidence needs the plate in every frame, so the clips that were only skimmed are waited for."""
        while True:
            text = folded((own := self.catalogue.pin(self.number, self.pin)).text)
            listings = self.catalogue.listings
            alike = [(one.clip, e) for one in listings for e in one.entries if text and folded(e.text) == text]
            if not (skimmed := {n for n, _ in alike or [(self.number, own)] if listings[n].depth < Depth.FULL}):
                return alike or [(self.number, own)]
            self.scouts.want(skimmed)
            try:
                while left := sum(self.catalogue.listings[number].depth < Depth.FULL for number in skimmed):
                    if self.scouts.trouble or self.catalogue.card.is_unplugged:
                        raise UserError(self.scouts.trouble or UNPLUGGED)
                    errand.check(f"Tracking it in every frame; clips to go: {left:,}")
                    time.sleep(0.1)
            finally:
                self.scouts.want(skimmed, -1)

    def _write_table(self, path: Path, sightings: list[tuple[int, Entry]]) -> None:
        table = TRACKS.given(read=True)
        with open_text(path) as file:
            (writer := csv.DictWriter(file, table.names)).writeheader()
            for number, entry in sightings:
                clip = self.catalogue.located(number)
                # A text with no confidence, or the reverse, is how a table shows a correction.
                typed = {"text": entry.text, "text_confidence": "" if entry.text else 1} if entry.is_corrected else {}
                for frame, time_s, plate in self.catalogue.rows(entry):
                    cells = table.cells(TrackRow(clip.place(frame, time_s), plate)) | typed | {"track_id": entry.id}
                    writer.writerow({name: as_cell(cell) for name, cell in cells.items()})
