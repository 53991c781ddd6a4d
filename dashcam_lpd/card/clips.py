"""Finding the files that a user's inputs name, and putting clips in the order they were recorded."""

import glob
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..errors import UserError
from ..files import WRITTEN_LIST, written_names
from ..video.reader import VideoFile
from .names import parse_name

MAX_FILES = 200_000
VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "mp4 m4v mov avi mkv webm ts mts m2ts mpg mpeg vob 3gp 3g2 flv wmv asf ogv mxf nut dv y4m "  # noqa: SIM905
    "h264 264 h265 265 hevc mjpeg mjpg".split()
)
_SYSTEM_FOLDERS = {"system volume information", "$recycle.bin", "lost+found"}
# Folders by which one camera sorts its clips. What is left of a path tells one vehicle's card from another's.
_SORTING_FOLDERS = re.compile(
    r"dcim|movie|video|ro|blackvue|record|normal|event|parking|lapse|protected|front|back|rear|\w+_rec|teslacam|"
    r"(recent|saved|sentry)clips|\d{3}(event|saved|unsvd|tlpse|parkm)|\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d",
    re.IGNORECASE,
)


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
    started_at_from: str = "header"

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


def as_clip(source: Source) -> Clip:
    name, folders = parse_name(source.path.stem), source.path.absolute().parent.parts
    started_at = name.started_at
    if name.maker and not started_at:
        with suppress(UserError), VideoFile(source.path) as video:  # the error is reported when the clip's turn comes
            started_at = video.created_at
    card = "/".join(folder for folder in folders if not _SORTING_FOLDERS.fullmatch(folder))
    time_lapse = name.time_lapse or any(re.fullmatch(r"lapse|\d{3}tlpse", folder.lower()) for folder in folders[-2:])
    origin = "name" if name.started_at else "header"
    return Clip(source, name.camera, started_at, f"{card}|{name.maker}|{name.camera}", time_lapse, origin)


def find_clips(inputs: Sequence[Path]) -> list[Clip]:
    """Each camera's clips by capture time. Clips with unknown names keep the order that they were given in."""
    sources = find_sources(inputs, VIDEO_SUFFIXES, "videos", "; for images, use detect")
    stems = {source.path.stem.lower() for source in sources}
    clips = [
        as_clip(source)
        for source in sources
        if not (parse_name(source.path.stem).low_quality and source.path.stem.lower()[:-1] + "h" in stems)
    ]
    first_seen: dict[str, int] = {}
    places = [first_seen.setdefault(clip.recorder, i) if clip.started_at else i for i, clip in enumerate(clips)]
    order = sorted(range(len(clips)), key=lambda i: (places[i], clips[i].started_at or datetime.min))
    return [clips[index] for index in order]
