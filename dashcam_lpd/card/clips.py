"""Finding the files that a user's inputs name, and putting clips in the order they were recorded."""

import glob
import os
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from ..errors import UserError
from ..files import WRITTEN_LIST, written_names
from ..video.reader import read_header
from .clock import Start, start_among_named, starts_in_series
from .names import ClipName, Folders, parse_folders, parse_name
from .recorders import lanes

MAX_FILES = 200_000
VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "mp4 m4v mov avi mkv webm ts mts m2ts mpg mpeg vob 3gp 3g2 flv wmv asf ogv mxf nut dv y4m "  # noqa: SIM905
    "h264 264 h265 265 hevc mjpeg mjpg".split()
)
_NEIGHBOURS = 3
_SYSTEM_FOLDERS = {"system volume information", "$recycle.bin", "lost+found"}


@dataclass(frozen=True)
class Source:
    path: Path
    """As the user gave it, which is how results name it."""
    name: Path
    """Its place under the folder that the user gave, which outputs mirror."""
    named: bool = True
    """Whether the user named this very file, rather than its folder."""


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

    @property
    def path(self) -> Path:
        return self.source.path


def _natural(name: str) -> list[tuple[int, str]]:
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", name.lower())]


def _walk(folder: Path, suffixes: Collection[str]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: the folder cannot be read ({error.strerror})")

    outputs: set[Path] = set()  # an earlier run's are not footage, unless theirs is the folder that was named
    for parent, folders, files in os.walk(folder, onerror=refuse):
        visible = (name for name in folders if not name.startswith(".") and name.lower() not in _SYSTEM_FOLDERS)
        folders[:] = sorted(visible, key=_natural)
        if WRITTEN_LIST in files and Path(parent) != folder:
            outputs |= {Path(parent, name) for name in written_names(Path(parent))}
        for path in (Path(parent, name) for name in sorted(files, key=_natural) if not name.startswith(".")):
            if path.suffix.lower() in suffixes and path not in outputs:
                yield path


def find_sources(inputs: Sequence[Path], suffixes: Collection[str], what: str, hint: str = "") -> list[Source]:
    """Named files as they are, and in folders every file with one of `suffixes`. None is listed twice."""
    sources: dict[str, Source] = {}
    for given in inputs:
        # Windows' shells leave wildcards to the program.
        paths = [given] if given.exists() else [Path(path) for path in sorted(glob.glob(str(given)))]  # noqa: PTH207
        for path in paths or [given]:
            found = 0
            for file in _walk(path, suffixes) if path.is_dir() else [path]:
                name = file.relative_to(path) if file != path else Path(file.name)
                sources.setdefault(os.path.realpath(file), Source(file, name, file == path))
                found += 1
                if len(sources) > MAX_FILES:
                    raise UserError(f"{given}: more than the limit of {MAX_FILES:,} files; run it in parts")
            if not found:
                raise UserError(f"{path}: no {what} in this folder{hint}")
    return list(sources.values())


def output_names(sources: Sequence[Source], suffixes: Sequence[str]) -> list[Path]:
    """A different name for each source's output, even where the file system ignores letter case."""
    names = [source.name.with_suffix(suffix) for source, suffix in zip(sources, suffixes, strict=True)]
    taken, repeats = {str(name).lower() for name in names}, Counter[str]()
    for index, name in enumerate(names):
        repeats[key := str(name).lower()] += 1
        while repeats[key] > 1 and str(names[index]).lower() in taken:
            names[index] = name.with_stem(f"{name.stem}-{repeats[key]}")
            repeats[key] += str(names[index]).lower() in taken
        taken.add(str(names[index]).lower())
    return names


def as_clips(sources: Sequence[Source]) -> list[Clip]:
    """Each source with its camera and start, as its name, its folders and the others show them."""
    names = [parse_name(source.path.stem) for source in sources]
    folders_of = cache(lambda folder: parse_folders(Path(os.path.abspath(folder))))  # noqa: PTH100
    folders = [folders_of(source.path.parent) for source in sources]
    clips = list(map(_named_clip, sources, names, folders))
    for on_card in _grouped(range(len(clips)), lambda i: folders[i].card):
        for i, (at, origin) in _header_starts({i: clips[i] for i in on_card}, names).items():
            clips[i] = replace(clips[i], started_at=at, started_at_from=origin)
    starts = {i: clip.started_at for i, clip in enumerate(clips) if clip.started_at}
    for series in _grouped(starts, lambda i: clips[i].recorder):
        for i, lane in zip(
            series, lanes([starts[i] for i in series], [names[i].doubtful for i in series]), strict=True
        ):
            clips[i] = replace(clips[i], recorder=f"{clips[i].recorder}|{lane}")
    return clips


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


def _header_starts(card: Mapping[int, Clip], names: Sequence[ClipName]) -> dict[int, Start]:
    """For those of one card's clips whose names have no time. Of the rest, only a few are opened, and only then."""
    headers = {i: header for i, clip in card.items() if not clip.started_at and (header := read_header(clip.path))}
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
