"""A run's route and sightings, as GeoJSON and GPX."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from ..base.errors import UserError
from ..core.places import Place
from ..core.routes import LONGEST_GAP_S
from ..files.writing import whole_file
from .columns import Cell, Column, Table, columns_of
from .schema import MOMENT, POSITION
from .sightings import Sighting

_STEP_S = 0.9  # some cameras give a fix for every frame
_PROPERTIES = Table[Sighting](
    Column("track_id", lambda seen: seen.track_id),
    Column("text", lambda seen: seen.reading.text or None),
    Column("camera", lambda seen: seen.first.camera or None),
    *columns_of(lambda seen: seen.place, MOMENT),
    *columns_of(lambda seen: seen.place.position, POSITION),
)


@dataclass
class Journey:
    """Unbroken lines of places, each of which has a position."""

    lines: list[list[Place]] = field(default_factory=list)
    _seen: set[tuple[datetime, float, float]] = field(default_factory=set)

    def add(self, places: Sequence[Place]) -> None:
        """One clip's fixes. Those that another camera has given are passed over."""
        marks = [(p.captured_at, *p.position[:2]) for p in places if p.captured_at and p.position]
        if marks and self._seen.issuperset(marks):
            return
        self._seen.update(marks)
        for place in places:
            gap_s = self.lines[-1][-1].seconds_to(place) if self.lines else -1
            if not 0 <= gap_s <= LONGEST_GAP_S or place.camera != self.lines[-1][-1].camera:
                self.lines.append([place])
            elif gap_s >= _STEP_S:
                self.lines[-1].append(place)


def check_map_name(path: Path) -> None:
    if path.suffix.lower() not in (".geojson", ".json", ".gpx"):
        raise UserError(f"cannot write {path}: a route's name must end in .geojson or .gpx")


def write_map(path: Path, journey: Journey, sightings: Sequence[Sighting]) -> None:
    lines = [line for line in journey.lines if len(line) > 1]
    points = [_PROPERTIES.cells(seen) for seen in sightings if seen.place.position]
    for point in points:  # a map is for passing on
        point["source"] = Path(str(point["source"])).name
    with whole_file(path) as draft:
        if path.suffix.lower() == ".gpx":
            _gpx(lines, points).write(draft, "utf-8", xml_declaration=True)
        else:
            draft.write_text(json.dumps(_geojson(lines, points)), "utf-8")


def _cells(place: Place) -> dict[str, Cell]:
    assert place.position
    return MOMENT.cells(place) | POSITION.cells(place.position)


def _geojson(lines: list[list[Place]], points: list[dict[str, Cell]]) -> dict[str, Any]:
    def feature(kind: str, coordinates: object, properties: object) -> dict[str, Any]:
        return {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}

    features = []
    for fixes in (list(map(_cells, line)) for line in lines):
        along = {name: [fix[name] for fix in fixes] for name in ("captured_at", "speed_kmh")}
        features.append(feature("LineString", [[fix["longitude"], fix["latitude"]] for fix in fixes], along))
    features += [feature("Point", [point["longitude"], point["latitude"]], point) for point in points]
    return {"type": "FeatureCollection", "features": features}


def _gpx(lines: list[list[Place]], points: list[dict[str, Cell]]) -> "ElementTree[Any]":
    """Its `time` must be UTC, and a camera's clock has no zone, so times go in `desc`."""

    def add_point(parent: Element, kind: str, cells: dict[str, Cell], **texts: Cell) -> None:
        point = SubElement(parent, kind, lat=f"{cells['latitude']:.6f}", lon=f"{cells['longitude']:.6f}")
        for tag, text in (texts | {"desc": cells["captured_at"]}).items():
            if text:
                SubElement(point, tag).text = str(text)

    root = Element("gpx", version="1.1", creator="dashcam-lpd", xmlns="http://www.topografix.com/GPX/1/1")
    for point in points:
        add_point(root, "wpt", point, name=point["text"] or f"#{point['track_id']}")
    track = SubElement(root, "trk")
    for line in lines:
        segment = SubElement(track, "trkseg")
        for place in line:
            add_point(segment, "trkpt", _cells(place))
    indent(root)
    return ElementTree(root)
