"""The `report` command."""

from pathlib import Path
from typing import Annotated

import typer

from ..base.errors import UserError
from . import options as shared
from .output import conclude, counted, printable, wrote


def report(
    inputs: Annotated[list[Path], typer.Argument(help="Recordings or folders, or the CSV of a finished run.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The folder for the page.")] = None,
    find: Annotated[
        str | None, typer.Option(help="List the vehicles that fit this text, best first. It takes ? and *.")
    ] = None,
    pattern: shared.PatternText = None,
    reader: shared.ReaderModel = None,
    detector: shared.DetectorName = "conv",
    every: shared.Every = None,
    min_confidence: shared.MinConfidence = None,
    ignore: shared.Ignore = None,
    stream: shared.Stream = 0,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    config: shared.Config = None,
) -> None:
    """Read every plate, and write a searchable page of vehicles or search in the terminal."""
    if output is None and find is None:
        raise UserError("name a folder for the page with --output, or a plate to look for with --find")
    recipe = shared.make_recipe(
        detector,
        every=every,
        min_confidence=min_confidence,
        ignore=ignore,
        stream=stream,
        read=True,
        pattern=pattern,
        reader=reader,
    )
    from ..batch.workers import Workers
    from ..commands.report.run import gather
    from ..reading.search import parse_query, search

    wanted = parse_query(find) if find is not None else None
    sightings, outcome = gather(inputs, recipe, output, Workers(jobs, scheduler))
    readings = [seen.reading for seen in sightings]
    summary = f"{counted(len(readings), 'vehicle')}, {sum(bool(reading.text) for reading in readings):,} read"
    if wanted:
        matches = search(wanted, readings)
        typer.echo("".join(printable(sightings[match.number].describe(match)) + "\n" for match in matches), nl=False)
        summary += f", {len(matches):,} matching {find!r}"
        if not any(match.certain for match in matches):
            unread = sum(not reading.candidates for reading in readings)
            summary += f"; {counted(unread, 'plate')} could not be read at all"
    conclude(outcome, summary + wrote([output and output / "index.html"]))
