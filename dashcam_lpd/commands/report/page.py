"""The report's page: one HTML file with its data, style and script inside, so that it works from a file:// address."""

import base64
import hashlib
import json
from collections.abc import Sequence
from datetime import UTC
from importlib import resources
from string import Template

from ...reading.search import RULES
from .sightings import Sighting

PICTURES = ("plate", "vehicle", "scene", "stacked")


def _part(name: str) -> str:
    return (resources.files(__package__) / name).read_text("utf-8")


def render_page(sightings: Sequence[Sighting]) -> str:
    paths = [path for seen in sightings for path in (seen.source, *(seen.moment[:1] if seen.moment else ()))]
    clips = {path: number for number, path in enumerate(dict.fromkeys(paths))}
    data = {
        "rules": RULES,
        "clips": [{"name": path.name, "address": path.absolute().as_uri()} for path in clips],
        "sightings": [
            {
                "id": seen.track_id,
                "text": seen.reading.text,
                "candidates": seen.reading.candidates,
                "camera": seen.camera,
                "clip": clips[seen.source],
                "time": round(seen.time_s, 2),
                # The camera's clock has no zone. The page treats it as UTC throughout, so it is never shifted.
                "clock": seen.captured_at.replace(tzinfo=UTC).timestamp() if seen.captured_at else None,
                "timeNote": seen.time_note,
                "duration": round(seen.duration_s, 2),
                "moment": seen.moment
                and {
                    "clip": clips[seen.moment[0]],
                    "time": round(seen.moment[1], 2),
                    "box": [round(v, 4) for v in seen.moment[2]],
                },
            }
            for seen in sightings
        ],
    }
    script = _part("search.js") + _part("page.js")
    return Template(_part("page.html")).substitute(
        style=_part("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),  # so no text can close the element
    )
