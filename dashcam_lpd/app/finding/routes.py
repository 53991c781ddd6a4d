"""What the page asks of the server in finding a vehicle."""

from starlette.responses import Response

from ...base.errors import UserError
from ...commands.report.entries import Entry
from ..calls import route
from ..desk import CardWork, Desk
from .evidence import Handover
from .pins import Pin


def picture(desk: Desk, key: str, kind: str) -> Response:
    if not desk.work:
        raise UserError("no card is open")
    return Response(desk.work.catalogue.picture(key, kind), media_type="image/jpeg")


def attend(work: CardWork, chosen: list[int], watched: list[int], paused: bool) -> None:
    work.scouts.attend(chosen, watched, paused)


def tracks(work: CardWork, clip: int) -> object:
    return work.catalogue.tracks(clip)


def add_pin(work: CardWork, clip: int, pin: Pin) -> Entry:
    return work.catalogue.pin(clip, pin)


def remove_pins(work: CardWork, clip: int, pin: Pin) -> None:
    work.catalogue.unpin(clip, pin)


def export(desk: Desk, work: CardWork, clip: int, pin: Pin, cover_others: bool = False) -> int:
    handover = Handover(work.catalogue, work.scouts, desk.storage.output, clip, pin, cover_others)
    return work.start("evidence", clip, handover)


ROUTES = [
    route("GET", "/pictures/{key}_{kind}.jpg", picture),
    route("POST", "/cards/{card:int}/attend", attend),
    route("GET", "/cards/{card:int}/clips/{clip:int}/tracks", tracks),
    route("POST", "/cards/{card:int}/clips/{clip:int}/pin", add_pin),
    route("POST", "/cards/{card:int}/clips/{clip:int}/unpin", remove_pins),
    route("POST", "/cards/{card:int}/clips/{clip:int}/export", export),
]
