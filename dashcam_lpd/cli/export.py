"""The `export` command."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..base.errors import UserError
from ..files.guard import Guard
from . import options as shared
from .groups import option_group
from .output import conclude, counted, say, wrote

if TYPE_CHECKING:
    from ..batch.executor import Executor
    from ..footage.selection import Selection
    from ..loop.recipe import Recipe


@option_group("guard", shared.make_guard)
@option_group("executor", shared.make_executor)
@option_group("selection", shared.make_selection)
@option_group("recipe", partial(shared.make_recipe, read=True), without=("read",))
def export(
    inputs: Annotated[list[Path], typer.Argument(help="The CSV of a finished run, or recordings or folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")],
    ids: Annotated[
        list[int] | None, typer.Option("--id", min=0, help="The vehicle's id. Repeat it if it has several.")
    ] = None,
    find: Annotated[str | None, typer.Option(help="The vehicle's plate, or enough of it. It takes ? and *.")] = None,
    margin: Annotated[
        float, typer.Option(min=0, max=600, callback=shared.finite, help="Seconds to keep either side of a sighting.")
    ] = 5,
    cover_others: Annotated[bool, typer.Option(help="Blur every face, and every other plate.")] = False,
    *,
    selection: "Selection",
    recipe: "Recipe",
    executor: "Executor",
    guard: Guard,
) -> None:
    """Write one vehicle's footage, stills and a printable page, to hand to an insurer or the police."""
    if bool(ids) == (find is not None):
        raise UserError("name the vehicle with either --id or --find")
    from ..commands.export.choice import Wanted
    from ..commands.export.run import EvidenceRun
    from ..commands.redaction.others import OtherPlates

    run = EvidenceRun(output, recipe, executor, guard, margin, OtherPlates if cover_others else None)
    dossier, outcome = run.write(inputs, selection, Wanted.of(ids, find), say)
    sightings, excerpts = counted(len(dossier.sightings), "sighting"), counted(len(dossier.excerpts), "excerpt")
    others = "faces and other plates are covered" if cover_others else "faces and other plates are not covered"
    conclude(outcome, f"{sightings} of {dossier.name} in {excerpts}; {others}{wrote([output / 'index.html'])}")
