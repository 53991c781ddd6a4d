"""What the page asks of the server, whichever job it is on."""

from importlib import resources
from string import Template
from typing import Annotated

import msgspec
import typer
from msgspec import Meta
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, HTMLResponse, Response

from ..base.limits import MAX_SIDE
from ..commands.report.page import vehicles_markup
from ..reading.search import RULES
from ..video.containers import read_length_s
from .calls import route
from .choosing import FolderView, folder_view, inserted_cards, typed_path
from .desk import CardWork, Desk
from .player import as_jpeg, poster
from .shares import Seconds
from .sound import samples
from .troubles import UNPLUGGED, shown

_PACKAGE = resources.files("dashcam_lpd")
_TYPES = {"js": "text/javascript", "css": "text/css"}
_ASSETS = {
    f"{folder}/{file.name}": file
    for folder in ("app/page", "commands/report")
    for file in (_PACKAGE / folder).iterdir()
    if file.name.rpartition(".")[2] in _TYPES
}
_PRODUCT_POLICY = "default-src 'none'; img-src 'self' data:; media-src 'self'; style-src 'unsafe-inline'"


def page() -> Response:
    template = Template((_PACKAGE / "app/page/index.html").read_text("utf-8"))
    return HTMLResponse(template.substitute(vehicles=vehicles_markup()))


def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404)
    return Response(_ASSETS[name].read_bytes(), media_type=_TYPES[name.rpartition(".")[2]])


def rules() -> object:
    return RULES


def state(desk: Desk, serial: int = 0, since: int = 0, is_watching: bool = False) -> object:
    """The page asks all the time. It says which card it shows, and the last revision of that which it has."""
    unsaved = {"unsaved": desk.storage.trouble}
    if not (work := desk.work):
        return unsaved
    is_unplugged = work.card.is_unplugged
    if is_watching and not is_unplugged:
        desk.player.stay()
    revision, listings = work.catalogue.changes(since if serial == work.serial else 0)
    card = {"path": shown(work.card.path), "name": shown(work.card.path.name), "recordings": work.card.recordings}
    return unsaved | {
        "serial": work.serial,
        "card": None if serial == work.serial else card,
        "revision": revision,
        "listings": listings,
        "headway": work.scouts.headway(),
        "unplugged": UNPLUGGED if is_unplugged else "",
        "errands": [errand.state(number) for number, errand in enumerate(work.errands)],
    }


def folders(path: str = "") -> FolderView:
    return folder_view(path)


def open_card(desk: Desk, path: str) -> None:
    desk.open(typed_path(path))


def clip_facts(work: CardWork, clip: int) -> object:
    work.card.clip(clip).path.stat()  # with the card out, it would seem to have no length and no positions
    located = work.catalogue.located(clip)
    fixes = located.route.fixes if located.route else []
    return {"length": read_length_s(located.path), "isTimeLapse": located.time_lapse, "fixes": fixes}


def clip_poster(work: CardWork, clip: int) -> Response:
    return Response(poster(work.card.clip(clip).path), media_type="image/jpeg")


def frame(
    desk: Desk,
    work: CardWork,
    clip: int,
    time: Seconds,
    width: Annotated[int, Meta(ge=16)] = MAX_SIDE,
    covered: bool = False,
) -> Response:
    """What is known of the frame comes in a header, so that it can never be shown with another."""
    shot, next_s = desk.player.frame(work.card.clip(clip).path, time)
    picture = shot.bgr()
    covers = work.review(clip).paint(shot, picture) if covered else []
    facts = msgspec.json.encode({"time": shot.time_s, "next": next_s, "size": shot.size, "covers": covers}).decode()
    return Response(as_jpeg(shot, picture, width), media_type="image/jpeg", headers={"X-Frame": facts})


def sound(work: CardWork, clip: int, start: Seconds, seconds: Annotated[float, Meta(gt=0, le=60)]) -> Response:
    return Response(samples(work.card.clip(clip).path, start, seconds), media_type="application/octet-stream")


def cancel(work: CardWork, errand: int) -> None:
    work.errand(errand).cancel()


def reveal(work: CardWork, errand: int) -> None:
    if made := work.errand(errand).product:
        typer.launch(str(made), locate=True)


def product(work: CardWork, errand: int, name: str) -> Response:
    """Only a copy that this run made, or a file of its folder of evidence."""
    made = work.errand(errand).product
    files = [] if not made else made.parent.iterdir() if made.suffix == ".html" else [made]
    if not (path := next((file for file in files if shown(file.name) == name and not file.is_symlink()), None)):
        raise HTTPException(404)
    return FileResponse(path, headers={"Content-Security-Policy": _PRODUCT_POLICY})


ROUTES = [
    route("GET", "/", page),
    route("GET", "/code/{name:path}", asset),
    route("GET", "/rules", rules),
    route("GET", "/state", state),
    route("GET", "/inserted", inserted_cards),
    route("POST", "/folders", folders),
    route("POST", "/open", open_card),
    route("GET", "/cards/{card:int}/clips/{clip:int}", clip_facts),
    route("GET", "/cards/{card:int}/clips/{clip:int}/poster", clip_poster),
    route("GET", "/cards/{card:int}/clips/{clip:int}/frame", frame),
    route("GET", "/cards/{card:int}/clips/{clip:int}/sound", sound),
    route("POST", "/cards/{card:int}/errands/{errand:int}/cancel", cancel),
    route("POST", "/cards/{card:int}/errands/{errand:int}/reveal", reveal),
    route("GET", "/cards/{card:int}/errands/{errand:int}/files/{name}", product),
]
