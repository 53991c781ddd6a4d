"""The report's page: one HTML file with its data, style and script inside, so that it works from a file:// address."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from string import Template

import msgspec

from ...reading.search import RULES
from .entries import Entry

_SCRIPTS = ("search", "words", "timeline", "cards", "moment", "page")
_DATA = re.compile(rb'<script id="data" type="application/json">([^<]*)')


class _Listed(msgspec.Struct):
    sightings: list[Entry]


def _part(name: str) -> str:
    return (resources.files(__package__) / name).read_text("utf-8")


def render_page(entries: Sequence[Entry]) -> str:
    data = msgspec.json.encode({"rules": RULES, "sightings": entries}).decode()
    script = "".join(_part(f"{name}.js") for name in _SCRIPTS)
    return Template(_part("page.html")).substitute(
        style=_part("page.css"),
        script=script,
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
