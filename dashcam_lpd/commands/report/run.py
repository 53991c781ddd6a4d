"""Gathering a report's vehicles, from recordings or from a finished run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...base.errors import UserError
from ...batch.executor import Executor
from ...batch.outcome import Outcome
from ...card.finished import FinishedRun, named_table
from ...files.guard import Guard
from ...footage.selection import Selection
from ...results.sightings import Sighting
from .sieve import LeftOut, sieved

if TYPE_CHECKING:
    from ...loop.recipe import Recipe


class Gathered(NamedTuple):
    sightings: list[Sighting]
    """By id."""
    others: LeftOut
    outcome: Outcome
    is_skim: bool


def gather(
    inputs: Sequence[Path],
    make_recipe: Callable[[], "Recipe"],
    output: Path | None,
    executor: Executor,
    guard: Guard,
    selection: Selection,
    say: Callable[[str], None],
    query: str | None = None,
    *,
    needs_colours: bool = False,
    skim: bool = False,
) -> Gathered:
    """The page goes into `output`."""
    if (table := named_table(inputs, selection)) and skim:
        raise UserError("--skim is for recordings; give it to the run that writes the CSV")
    is_text_enough = not (output or needs_colours)
    finished, others = (
        sieved(table, query) if table and query and is_text_enough else (table and FinishedRun(table), LeftOut())
    )
    if finished and finished.has_text and is_text_enough:
        sightings = list(map(Sighting.of, finished.vehicles().close()))
        return Gathered(sightings, others, Outcome(notes=finished.notes), finished.is_skim)
    recipe = make_recipe()  # the models, and the libraries under these imports, would double a search's time
    from ...card.replay import replay
    from ...card.run import CardRun
    from .folder import Listing, ReportFolder
    from .lookout import Lookout

    clips = finished.clips if finished else selection.clips(inputs, say)
    clips, is_skim = [clip.skimmed() if skim else clip for clip in clips], finished.is_skim if finished else skim
    listing = ReportFolder(guard.claim_folder(output), clips, is_skim) if output else Listing()
    if finished:
        outcome = replay(finished, recipe, listing, executor)
        outcome.notes += finished.notes
    else:
        promising = Lookout(query, say).skim(clips, recipe, executor) if query and not skim else None
        outcome = CardRun(clips, recipe, listing).run(executor, promising)
    outcome.notes += listing.notes
    return Gathered(listing.sightings, others, outcome, is_skim)
