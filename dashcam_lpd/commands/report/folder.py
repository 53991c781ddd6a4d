"""Writing a report's folder. Its pictures may be all that is left of a clip, so a rebuild keeps those."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from ...card.destination import Destination
from ...files.folders import OutputFolder
from ...files.paths import is_there
from ...files.writing import whole_file
from ...footage.clips import Clip
from ...results.maps import Journey, write_map
from ...results.sightings import Sighting
from ...results.vehicles import Vehicle
from .entries import Entry, clip_address
from .page import read_entries, render_page


class Listing(Destination):
    portraits: tuple[str, ...] = ()

    def __init__(self) -> None:
        self._sightings: list[Sighting] = []
        self.notes: list[str] = []

    @property
    def sightings(self) -> list[Sighting]:
        return sorted(self._sightings, key=lambda seen: seen.track_id)

    def add_vehicle(self, vehicle: Vehicle) -> None:
        self._sightings.append(Sighting.of(vehicle))


class ReportFolder(Listing):
    portraits = ("plate", "vehicle", "scene", "stacked")

    def __init__(self, folder: OutputFolder, clips: Sequence[Clip], is_skim: bool) -> None:
        super().__init__()
        self._is_skim = is_skim
        self._folder, self._page = folder, folder.claim("index.html")
        self._maps = [folder.claim(name) for name in ("route.geojson", "route.gpx")]
        self.resume_folder = folder.path / ".resume"
        self._entries: list[Entry] = []
        self._journey = Journey()
        self._earlier = {entry.key: entry for entry in read_entries(self._page)}
        self._names = {clip.path.name for clip in clips}
        self._address = cache(partial(clip_address, folder=folder.path))
        folders = {clip.path.parent for clip in clips}
        self._has_gone = cache(lambda name: not any(is_there(parent / name) for parent in folders))

    @contextmanager
    def opened(self) -> Iterator[None]:
        yield
        entries = sorted(self._entries, key=lambda entry: entry.id) + self._left_behind()
        with whole_file(self._page) as draft:
            draft.write_text(render_page(entries, self._journey.lines, is_skim=self._is_skim), encoding="utf-8")
        for path in self._maps:
            if self._journey.lines or any(seen.place.position for seen in self._sightings):
                write_map(path, self._journey, self.sightings)
            else:
                path.unlink(missing_ok=True)
        if all(entry.best for entry in entries):  # or one of them may be the only picture of a listed vehicle
            self._folder.remove_stale("pictures/*.jpg")

    def add_clip(self, clip: Clip) -> None:
        self._journey.add(clip.fixes())

    def add_vehicle(self, vehicle: Vehicle) -> None:
        super().add_vehicle(vehicle)
        seen = self._sightings[-1]
        entry = Entry.of(seen, self._address(Path(seen.best.source)) if seen.best else None)
        earlier = self._earlier.get(entry.key)
        if earlier and earlier.best and (not entry.best or self._has_gone(earlier.best.clip)):
            entry = self._kept(replace(entry, best=earlier.best, box=earlier.box, colour=earlier.colour))
        elif vehicle.portrait:
            for kind, jpeg in vehicle.portrait.pictures.items():
                self._picture(entry, kind).write_bytes(jpeg)
        self._entries.append(entry)

    def _left_behind(self) -> list[Entry]:
        """The earlier page's vehicles whose clips have left the card, if it was a page of this card."""
        earlier = self._earlier.values()
        if self._names.isdisjoint(entry.first.clip for entry in earlier):
            return []
        left = [e for e in earlier if e.first.clip not in self._names and self._has_gone(e.first.clip)]
        if left:
            self.notes.append(
                f"{self._page} keeps {len(left):,} of its vehicles whose clips have gone, such as "
                f"{left[0].first.clip}; a report in a new folder would leave them out"
            )
        return list(map(self._kept, left))

    def _kept(self, entry: Entry) -> Entry:
        for kind in self.portraits if entry.best else ():
            self._picture(entry, kind)
        return replace(entry, address=None)

    def _picture(self, entry: Entry, kind: str) -> Path:
        return self._folder.claim(f"pictures/{entry.key}_{kind}.jpg")
