"""The report's page: one HTML file with its data, style and script inside, so that it works from a file:// address."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from string import Template

import msgspec

from ...base.limits import SKIM_CAVEAT
from ...core.places import Place
from ...core.routes import Position
from ...reading.search import RULES
from .entries import Entry

_SCRIPTS = ("words", "search", "timeline", "route", "cards", "vehicles", "moment", "page")
_STYLES = ("base", "vehicles", "moment")
# Browsers load no module from a file:// address, so the modules are run together as one script.
_MODULE_WORDS = re.compile(r"^(import [^;]*;|export )", re.MULTILINE)
_ROUTE_STEP_M = 15
_SKIM_NOTICE = f'<p id="skim" role="note">This is {SKIM_CAVEAT}. One vehicle may be listed several times.</p>'
_DATA = re.compile(rb'<script id="data" type="application/json">([^<]*)')


class _Listed(msgspec.Struct):
    sightings: list[Entry]


def _part(name: str) -> str:
    return (resources.files(__package__) / name).read_text("utf-8")


def thinned(line: Sequence[Place]) -> list[tuple[float, float]]:
    kept: list[Position] = []
    for place in line:
        if place.position and (not kept or place is line[-1] or kept[-1].metres_to(place.position) > _ROUTE_STEP_M):
            kept.append(place.position)
    return [(round(position.latitude, 5), round(position.longitude, 5)) for position in kept]


def vehicles_markup(*, is_skim: bool = False) -> str:
    """What `vehicles.js` draws in."""
    return Template(_part("vehicles.html")).substitute(skim=_SKIM_NOTICE if is_skim else "")


def render_page(entries: Sequence[Entry], lines: Sequence[Sequence[Place]] = (), *, is_skim: bool = False) -> str:
    data = msgspec.json.encode({"rules": RULES, "sightings": entries, "route": list(map(thinned, lines))}).decode()
    script = _MODULE_WORDS.sub("", '"use strict";' + "".join(_part(f"{name}.js") for name in _SCRIPTS))
    return Template(_part("page.html")).substitute(
        style="".join(_part(f"{name}.css") for name in _STYLES),
        script=script,
        vehicles=vehicles_markup(is_skim=is_skim),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data.replace("<", "\\u003c"),  # so no text can close the element
    )


def read_entries(page: Path) -> list[Entry]:
    """Those of an earlier page, if there is one."""
    try:
        found = _DATA.search(page.read_bytes())
        return msgspec.json.decode(found[1], type=_Listed).sightings if found else []
    except (FileNotFoundError, msgspec.DecodeError):
        return []
