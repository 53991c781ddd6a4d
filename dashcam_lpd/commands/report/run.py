"""Gathering a report's vehicles, from recordings or from a finished run."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...batch.executor import Executor
from ...batch.outcome import Outcome
from ...card.finished import FinishedRun, named_table
from ...card.replay import replay
from ...card.run import CardRun
from ...files.guard import Guard
from ...footage.selection import Selection
from ...loop.recipe import Recipe
from ...reading.fusion import Reading
from ...results.sightings import Sighting
from .folder import Listing, ReportFolder
from .lookout import Lookout
from .sieve import sieved


def gather(
    inputs: Sequence[Path],
    recipe: Recipe,
    output: Path | None,
    executor: Executor,
    guard: Guard,
    selection: Selection,
    say: Callable[[str], None],
    query: str | None = None,
    *,
    needs_colours: bool = False,
) -> tuple[list[Sighting], list[Reading], Outcome]:
    """The vehicles by id, and the readings of any left out for not fitting the query. The page goes into `output`."""
    table = named_table(inputs, selection)
    is_text_enough = not (output or needs_colours)
    finished, others = (
        sieved(table, query) if table and query and is_text_enough else (table and FinishedRun(table), [])
    )
    if finished and finished.has_text and is_text_enough:
        return list(map(Sighting.of, finished.vehicles().close())), others, Outcome(notes=finished.notes)
    clips = finished.clips if finished else selection.clips(inputs, say)
    listing = ReportFolder(guard.claim_folder(output), clips) if output else Listing()
    if finished:
        outcome = replay(finished, recipe, listing, executor)
        outcome.notes += finished.notes
    else:
        promising = Lookout(query, say).skim(clips, recipe, executor) if query else None
        outcome = CardRun(clips, recipe, listing).run(executor, promising)
    outcome.notes += listing.notes
    return listing.sightings, [], outcome
