"""Gathering a report's vehicles, from recordings or from a finished run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...base.errors import UserError
from ...batch.executor import Executor
from ...batch.outcome import Outcome
from ...card.destination import Destination
from ...card.run import CardRun
from ...files.folders import OutputFolder
from ...files.guard import Guard
from ...files.writing import whole_file
from ...footage.selection import Selection
from ...loop.recipe import Recipe
from ...results.vehicles import Vehicle
from .finished import FinishedRun
from .page import PICTURES, render_page
from .replay import replay
from .sightings import Sighting


class _Listing(Destination):
    portraits: tuple[str, ...] = ()

    def __init__(self) -> None:
        self._sightings: list[Sighting] = []

    @property
    def sightings(self) -> list[Sighting]:
        return sorted(self._sightings, key=lambda seen: seen.track_id)

    def add_vehicle(self, vehicle: Vehicle) -> None:
        self._sightings.append(Sighting.of(vehicle))


class _ReportFolder(_Listing):
    portraits = PICTURES

    def __init__(self, folder: OutputFolder) -> None:
        super().__init__()
        self._folder, self._page = folder, folder.claim("index.html")
        self.resume_folder = folder.path / ".resume"

    @contextmanager
    def opened(self) -> Iterator[None]:
        yield
        with whole_file(self._page) as draft:
            draft.write_text(render_page(self.sightings), encoding="utf-8")
        self._folder.remove_stale("pictures/*.jpg")

    def add_vehicle(self, vehicle: Vehicle) -> None:
        super().add_vehicle(vehicle)
        self._page.unlink(missing_ok=True)  # an older page would show these pictures under its own texts
        for kind, jpeg in vehicle.portrait.pictures.items() if vehicle.portrait else ():
            self._folder.claim(f"pictures/{vehicle.track_id}_{kind}.jpg").write_bytes(jpeg)


def gather(
    inputs: Sequence[Path],
    recipe: Recipe,
    output: Path | None,
    executor: Executor,
    guard: Guard,
    selection: Selection,
    say: Callable[[str], None],
) -> tuple[list[Sighting], Outcome]:
    """Every vehicle, in the order of its id. With an `output` folder, the page is written there."""
    has_table = any(path.suffix.lower() in (".csv", ".tsv") for path in inputs)
    if has_table and len(inputs) > 1:
        raise UserError("name either recordings or the CSV of one finished run")
    if has_table and selection:
        raise UserError("--from, --to and --clock-offset are for recordings; give them to the run that writes the CSV")
    finished = FinishedRun(inputs[0]) if has_table else None
    if finished and finished.has_text and not output:
        return [Sighting.of(vehicle) for vehicle in finished.vehicles().close()], Outcome()
    listing = _ReportFolder(guard.claim_folder(output)) if output else _Listing()
    if finished:
        outcome = replay(finished, recipe, listing, executor)
    else:
        outcome = CardRun(selection.clips(inputs, say), recipe, listing).run(executor)
    return listing.sightings, outcome
