"""The options about events, which `live` and `track` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..base.errors import UserError
from ..base.interrupts import uninterrupted
from ..base.limits import STILL_S
from .options import finite
from .output import say

if TYPE_CHECKING:
    from ..events.publisher import EventPlan


def make_event_plan(
    context: typer.Context,
    events: Annotated[
        Path | None, typer.Option(help="A line of JSON for each vehicle; - is standard output.", readable=False)
    ] = None,
    watch: Annotated[Path | None, typer.Option(help="A list of plates, each of which gives a match event.")] = None,
    webhook: Annotated[str | None, typer.Option(help="Post each event to this HTTP or HTTPS address.")] = None,
    mqtt: Annotated[str | None, typer.Option(help="Publish each event to mqtt://host:1883/topic.")] = None,
    queue: Annotated[Path, typer.Option(help="Where events wait for delivery.")] = Path("dashcam-lpd.queue"),
    embed_crops: Annotated[bool, typer.Option(help="Put the plate's and vehicle's pictures in each event.")] = False,
    still_seconds: Annotated[
        float, typer.Option(min=0.1, callback=finite, help="A vehicle that stands this long is taken to be parked.")
    ] = STILL_S,
) -> "EventPlan | None":
    """None if nothing has a use for events. In `live`, crops are cut for them."""
    has_crops = context.info_name == "live" and context.params["crops"]
    has_outputs = events or webhook is not None or mqtt is not None
    if embed_crops and not has_outputs:
        raise UserError("--embed-crops puts pictures in events, so it needs --events, --webhook or --mqtt")
    if not (has_outputs or watch or has_crops):
        return None
    with uninterrupted():
        from ..events.publisher import EventPlan
        from ..events.receivers import open_receivers
        from ..events.watch_list import WatchList

        receivers = open_receivers(webhook, mqtt)
    return EventPlan(events, WatchList(watch, say) if watch else None, receivers, queue, embed_crops, still_seconds)
