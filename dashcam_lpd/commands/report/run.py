"""Gathering a report's vehicles, from recordings or from a finished run."""

from collections.abc import Sequence
from pathlib import Path

from ...base.errors import UserError
from ...batch.outcome import Outcome
from ...batch.workers import Workers
from ...card.outputs import Outputs
from ...card.run import CardRun
from ...files.folders import OutputFolder
from ...files.writing import whole_file
from ...footage.clips import find_clips
from ...loop.recipe import Recipe
from ...results.vehicles import Vehicle
from .finished import read_run
from .page import PICTURES, render_page
from .sightings import Sighting


def gather(
    inputs: Sequence[Path], recipe: Recipe, output: Path | None, workers: Workers
) -> tuple[list[Sighting], Outcome]:
    """Every vehicle, in the order of its id. With an `output` folder, the page is written there."""
    is_table = [path.suffix.lower() in (".csv", ".tsv") for path in inputs]
    if any(is_table) and len(inputs) > 1:
        raise UserError("name either recordings or the CSV of one finished run")
    finished = read_run(inputs[0]) if any(is_table) else None
    if finished and finished.has_text and not output:
        return [Sighting.of(vehicle) for vehicle in finished.vehicles()], Outcome()
    clips = finished.clips if finished else find_clips(inputs)
    folder = OutputFolder(output) if output else None
    page = folder.claim("index.html") if folder else None
    sightings = []

    def collect(vehicle: Vehicle) -> None:
        if finished:  # the user may have corrected the text
            vehicle.reading = finished.readings.get(vehicle.track_id, vehicle.reading)
        sightings.append(Sighting.of(vehicle))
        if folder and page and vehicle.portrait:
            page.unlink(missing_ok=True)  # an older page would show these pictures under its own texts
            for kind, jpeg in vehicle.portrait.pictures.items():
                folder.claim(f"pictures/{vehicle.track_id}_{kind}.jpg").write_bytes(jpeg)

    outputs = Outputs([clip.source for clip in clips], on_vehicle=collect, resume_folder=output and output / ".resume")
    outcome = CardRun(
        clips,
        recipe,
        outputs,
        workers,
        known=finished.plates if finished else None,
        portraits=PICTURES if output else (),
    )()
    sightings.sort(key=lambda seen: seen.track_id)
    if folder and page:
        with whole_file(page) as draft:
            draft.write_text(render_page(sightings), encoding="utf-8")
        folder.remove_stale("pictures/*.jpg")
    return sightings, outcome
