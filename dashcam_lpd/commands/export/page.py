"""The printable page. It has no script, and names files without their folders."""

import hashlib
from collections.abc import Iterable, Iterator
from html import escape
from importlib import resources
from pathlib import Path
from string import Template

from ...base.release import VERSION
from ...core.places import Place
from ...results.sightings import Sighting, in_clip, time_note
from .dossier import Dossier, Excerpt, picture_name

_COVERED = (
    "Faces and other plates that the software found have been blurred, in the videos and the stills. It can miss one. "
    "The untouched excerpts are left out, so every video here has been encoded anew."
)
_UNTOUCHED = (
    "Each untouched excerpt holds the camera's own picture and sound data, copied and not encoded anew. "
    "Other people's plates can be read in the footage."
)


def _row(*cells: str, heading: bool = False) -> str:
    tags = ["th" if heading and not number else "td" for number in range(len(cells))]
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for tag, cell in zip(tags, cells, strict=True))}</tr>\n"


def _time(place: Place) -> str:
    where = f"{Path(place.source).name} at {in_clip(place.time_s)}"
    return f"{place.captured_at:%Y-%m-%d %H:%M:%S}, in {where}" if place.captured_at else where


def _reading(seen: Sighting) -> Iterator[tuple[str, str]]:
    guesses = [f"{text} ({chance:.1%})" for text, chance in seen.reading.candidates]
    if seen.is_corrected:
        yield (
            "Plate",
            f"{seen.reading.text or 'Marked as not read'}: typed in by a person, and not the software's reading",
        )
    elif seen.reading.text:
        yield "Plate", guesses[0]
        yield "Alternatives", ", ".join(guesses[1:]) or "None was recorded"
    else:
        yield "Plate", f"Not sure. It may be {', '.join(guesses)}" if guesses else "It could not be read"


def _facts(seen: Sighting) -> Iterator[tuple[str, str]]:
    yield from _reading(seen)
    yield "First seen", _time(seen.first)
    yield "Clearest", _time(seen.best or seen.first)
    yield "Last seen", _time(seen.last)
    note = time_note(seen.first) or "time from the table of tracks"
    yield "Clock", f"The {note}" if seen.first.captured_at else "The clip has no date"
    yield "Camera", seen.first.camera or "Not named"
    position = seen.place.position
    yield (
        "Place",
        f"{position.latitude:.5f}, {position.longitude:.5f} (latitude, longitude)" if position else "Not known",
    )
    if position and position.speed_kmh is not None:
        yield "Speed", f"{position.speed_kmh:.0f} km/h: that of the camera, and not of the vehicle shown"


def _sighting(number: int, seen: Sighting) -> str:
    assert seen.box
    left, top, width, height = (f"{share:.2%}" for share in seen.box)
    return f"""<section><h2>Sighting {number}</h2>
<div class="scene"><img src="{picture_name(number, "best")}" alt="The frame in which the plate is clearest">
<div style="left:{left};top:{top};width:{width};height:{height}"></div></div>
<figure><img src="{picture_name(number, "plate")}" alt=""><figcaption>The plate in that frame</figcaption></figure>
<figure><img src="{picture_name(number, "stacked")}" alt=""><figcaption>Averaged over frames</figcaption></figure>
<table>{"".join(_row(*fact, heading=True) for fact in _facts(seen))}</table></section>"""


def _link(name: str, words: str) -> str:
    return f'<a href="{escape(name)}">{escape(name)}</a> ({words})'


def _excerpt(excerpt: Excerpt) -> str:
    links = [_link(excerpt.untouched, "untouched")] if excerpt.untouched else []
    parts = "".join(
        _row(in_clip(cut.start_s + cut.shift_s), f"{_time(clip.place(0, max(cut.start_s, 0)))} to {in_clip(cut.end_s)}")
        for clip, cut in excerpt.parts
    )
    return f"<p>{', '.join([*links, _link(excerpt.boxed, 'for viewing')])}</p><table>{parts}</table>"


def _hashes(paths: Iterable[Path]) -> str:
    def sha256(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return "".join(_row(path.name, sha256(path)) for path in paths)


def render_page(dossier: Dossier, folder: Path) -> str:
    """`folder` holds every other file that is handed over."""
    lost = f"Sightings that are left out, as their recordings are no longer there: {dossier.lost}."
    return Template((resources.files(__package__) / "page.html").read_text("utf-8")).substitute(
        name=escape(dossier.name),
        version=VERSION,
        lost=lost if dossier.lost else "",
        sightings="\n".join(_sighting(number, seen) for number, seen in enumerate(dossier.sightings, 1)),
        excerpts="\n".join(map(_excerpt, dossier.excerpts)),
        changes=_COVERED if dossier.is_covered else _UNTOUCHED,
        sources=_hashes(
            dict.fromkeys(clip.path.absolute() for excerpt in dossier.excerpts for clip, _ in excerpt.parts)
        ),
        files=_hashes(sorted(folder.iterdir())),
    )
