"""The `report` command."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..base.errors import UserError
from ..base.limits import SKIM_CAVEAT
from ..files.guard import Guard
from . import options as shared
from .groups import option_group
from .output import conclude, counted, printable, say, wrote

if TYPE_CHECKING:
    from ..batch.executor import Executor
    from ..footage.selection import Selection
    from ..loop.recipe import Recipe


@option_group("guard", shared.make_guard)
@option_group("executor", shared.make_executor)
@option_group("selection", shared.make_selection)
@option_group("recipe", partial(shared.make_recipe, read=True), without=("read",), lazy=True)
def report(
    inputs: Annotated[list[Path], typer.Argument(help="Recordings or folders, or the CSV of a finished run.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The folder for the page.")] = None,
    find: Annotated[
        str | None, typer.Option(help="List the vehicles that fit this text, best first. It takes ? and *.")
    ] = None,
    colour: Annotated[
        str | None, typer.Option(help="List only vehicles of this colour, such as red. Some get none.")
    ] = None,
    skim: shared.Skim = False,
    *,
    selection: "Selection",
    recipe: Callable[[], "Recipe"],
    executor: "Executor",
    guard: Guard,
) -> None:
    """Read every plate, and write a searchable page of vehicles or search in the terminal."""
    if output is None and find is None and colour is None:
        raise UserError("name a folder for the page with --output, or a plate to look for with --find")
    from ..commands.report.run import gather
    from ..reading.search import parse_query, search

    if colour is not None:
        shared.require_opencv()
        from ..results.colours import parse_colour

        colour = parse_colour(colour)
    wanted = parse_query(find) if find is not None else None
    sightings, others, outcome, is_skim = gather(
        inputs, recipe, output, executor, guard, selection, say, wanted, needs_colours=bool(colour), skim=skim
    )
    readings = [seen.reading for seen in sightings]
    read = sum(bool(reading.text) for reading in readings) + others.read
    summary = f"{counted(len(readings) + others.vehicles, 'vehicle')}, {read:,} read"
    if colour:
        unnamed = sum(not seen.colour for seen in sightings)
        sightings = [seen for seen in sightings if seen.colour == colour]
        readings = [seen.reading for seen in sightings]
        summary += f", {len(sightings):,} {colour} ({unnamed:,} more have no known colour, and may be {colour} too)"
    if colour and not wanted:
        typer.echo("".join(printable(seen.describe(None)) + "\n" for seen in sightings), nl=False)
    if wanted:
        matches = search(wanted, readings)
        typer.echo("".join(printable(sightings[match.number].describe(match)) + "\n" for match in matches), nl=False)
        summary += f", {len(matches):,} matching {find!r}"
        if not any(match.certain for match in matches):
            unread = sum(not reading.candidates for reading in readings) + others.unread
            summary += f"; {counted(unread, 'plate')} could not be read at all"
    summary += f"; this was {SKIM_CAVEAT}" if is_skim else ""
    conclude(outcome, summary + wrote([output and output / "index.html"]))
