"""Finding the files that a user's inputs name."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import UserError
from ..files.folders import WRITTEN_LIST, written_names

MAX_FILES = 200_000
VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "mp4 m4v mov avi mkv webm ts mts m2ts mpg mpeg vob 3gp 3g2 flv wmv asf ogv mxf nut dv y4m "  # noqa: SIM905
    "h264 264 h265 265 hevc mjpeg mjpg".split()
)
_SYSTEM_FOLDERS = {"system volume information", "$recycle.bin", "lost+found"}


@dataclass(frozen=True)
class Source:
    path: Path
    """As the user gave it, which is how results name it."""
    name: Path
    """Its place under the folder that the user gave, which outputs mirror."""
    named: bool = True
    """Whether the user named this very file, rather than its folder."""

    @property
    def folder(self) -> Path:
        """The one that `name` starts from."""
        return self.path.parents[len(self.name.parts) - 1]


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
        if not (paths or given.suffix):
            raise UserError(f"{given}: no such file or folder")  # an absent card must not pass for one bad clip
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
