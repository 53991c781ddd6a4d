"""Each clip's camera and start, and the order in which clips were recorded."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.places import Place
from ..core.routes import Route
from ..core.spans import WHOLE, Span
from ..video.containers import Header, read_header
from .clock import Start, start_among_named, starts_in_series
from .names import ClipName, Folders, parse_folders, parse_name
from .recorders import lanes
from .sources import VIDEO_SUFFIXES, Source, find_sources

if TYPE_CHECKING:
    from ..video.reader import VideoFile

_NEIGHBOURS = 3


@dataclass(frozen=True)
class Clip:
    source: Source
    camera: str = ""
    started_at: datetime | None = None
    recorder: str = ""
    """Equal for the clips of one camera on one card, which alone can be joined."""
    time_lapse: bool = False
    started_at_from: str = ""
    """The value of the `captured_at_from` column."""
    span: Span = WHOLE
    route: Route | None = field(default=None, compare=False)
    """Given by a `Locator`, when the clip's turn comes."""

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def series(self) -> str:
        """Equal for a card's clips that are named alike, even if they begin together and so are two cameras'."""
        return self.recorder.rpartition("|")[0]

    def skimmed(self) -> "Clip":
        return replace(self, span=replace(self.span, is_skim=True))

    def place(self, frame: int, time_s: float) -> Place:
        """In a time-lapse, only the first frame's time of day is known."""
        position = self.route.at(time_s) if self.route else None
        if not self.started_at or (self.time_lapse and time_s):
            return Place(str(self.path), frame, time_s, self.camera, position=position)
        captured_at = self.started_at + timedelta(seconds=time_s)
        return Place(str(self.path), frame, time_s, self.camera, captured_at, self.started_at_from, position)

    def fixes(self) -> list[Place]:
        """Those in its span, as places that have no frame."""
        times = (fix.time_s for fix in (self.route.fixes if self.route else ()))
        return [self.place(0, time_s) for time_s in times if self.span.start_s - 1 <= time_s <= self.span.end_s + 1]


def as_clips(sources: Sequence[Source]) -> list[Clip]:
    """Each source with its camera and start, as its name, its folders and the others show them."""
    names = [parse_name(source.path.stem) for source in sources]
    folders_of = cache(_folders)
    folders = [folders_of(source.path.parent) for source in sources]
    clips = list(map(_named_clip, sources, names, folders))
    for on_card in _grouped(range(len(clips)), lambda i: folders[i].card):
        headers = {i: header for i in on_card if not clips[i].started_at and (header := read_header(clips[i].path))}
        for i in (i for i, header in headers.items() if header.time_lapse):
            clips[i] = replace(clips[i], time_lapse=True)
        for i, (at, origin) in _header_starts({i: clips[i] for i in on_card}, headers, names).items():
            clips[i] = replace(clips[i], started_at=at, started_at_from=origin)
    starts = {i: clip.started_at for i, clip in enumerate(clips) if clip.started_at}
    for series in _grouped(starts, lambda i: clips[i].recorder):
        for i, lane in zip(
            series, lanes([starts[i] for i in series], [names[i].doubtful for i in series]), strict=True
        ):
            clips[i] = replace(clips[i], recorder=f"{clips[i].recorder}|{lane}")
    return clips


def is_time_lapse(video: "VideoFile") -> bool:
    """Whether its tags, its name or its folder says so."""
    return (
        video.is_tagged_time_lapse or parse_name(video.path.stem).time_lapse or _folders(video.path.parent).time_lapse
    )


def card_of(path: Path) -> tuple[str, ...]:
    """Equal for the clips of one card, whichever of its folders they are in."""
    return _folders(path.parent).card


def _folders(folder: Path) -> Folders:
    return parse_folders(Path(os.path.abspath(folder)))  # noqa: PTH100


def _grouped(indices: Iterable[int], key: Callable[[int], Hashable]) -> Iterable[list[int]]:
    groups = defaultdict(list)
    for index in indices:
        groups[key(index)].append(index)
    return groups.values()


def _named_clip(source: Source, name: ClipName, folders: Folders) -> Clip:
    cameras = list(dict.fromkeys(filter(None, (name.camera, *folders.cameras))))
    camera = min(cameras, key=str.isupper, default="")  # a place, such as rear, says more than a letter
    recorder = repr((folders.card, cameras, name.style))
    origin = "name" if name.started_at else ""
    return Clip(source, camera, name.started_at, recorder, name.time_lapse or folders.time_lapse, origin)


def _header_starts(
    card: Mapping[int, Clip], headers: Mapping[int, Header], names: Sequence[ClipName]
) -> dict[int, Start]:
    """For those of one card's clips whose names have no time. Of the rest, only a few are opened, and only then."""
    starts = {i: Start(header.stamp, "header") for i, header in headers.items()}
    in_real_time = [i for i in headers if not card[i].time_lapse]
    for series in _grouped(in_real_time, lambda i: (card[i].recorder, headers[i].format)):
        series.sort(key=lambda i: names[i].counter or 0)
        found = starts_in_series([headers[i] for i in series], [names[i].counter for i in series])
        starts.update(zip(series, found, strict=True))
    named = sorted((clip.started_at, i) for i, clip in card.items() if clip.started_at and not clip.time_lapse)
    times, header_of = [at for at, _ in named], cache(read_header)
    for i in (i for i in in_real_time if starts[i].origin.startswith("header")):
        nearest = bisect_left(times, headers[i].stamp)  # so that summer time is the same for them
        near = named[max(nearest - _NEIGHBOURS, 0) : nearest + _NEIGHBOURS]
        samples = {at: header for at, other in near if (header := header_of(card[other].path))}
        starts[i] = start_among_named(headers[i], samples, times) or starts[i]
    return starts


def find_clips(inputs: Sequence[Path]) -> list[Clip]:
    """Each camera's clips by capture time. Clips with no time or counter in their names keep the order given."""
    sources = find_sources(inputs, VIDEO_SUFFIXES, "videos", "; for images, use detect")
    stems = {source.path.stem.lower() for source in sources}
    names = {source: parse_name(source.path.stem) for source in sources}
    clips = as_clips([s for s in sources if not (names[s].low_quality and s.path.stem.lower()[:-1] + "h" in stems)])
    first_seen: dict[str, int] = {}
    places = []
    for index, clip in enumerate(clips):
        is_loop = clip.started_at_from == "name" or (clip.started_at and names[clip.source].counter is not None)
        places.append(first_seen.setdefault(clip.recorder, index) if is_loop else index)
    order = sorted(range(len(clips)), key=lambda i: (places[i], clips[i].started_at or datetime.min))
    return [clips[index] for index in order]
