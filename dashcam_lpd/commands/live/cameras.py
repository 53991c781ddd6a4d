"""The sources of a run, each with its name and its own settings."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...base.errors import UserError
from ...core.regions import Region
from ...files.paths import is_there
from .access import Access
from .sources import LiveSource, open_source

MAX_CAMERAS = 64

_NAME = re.compile(r"\w[\w -]{0,39}")


@dataclass(frozen=True)
class CameraPlan:
    source: str = field(repr=False)
    name: str = ""
    ignore: tuple[Region, ...] = ()
    """Besides the regions that every camera ignores."""
    size: tuple[int, int] | None = None
    fps: float | None = None
    stream: int = 0
    access: Access = field(default_factory=Access)

    def open(self, say: Callable[[str], None]) -> LiveSource:
        return open_source(self.source, self.size, self.fps, self.stream, self.access, say)


def name_and_source(text: str) -> tuple[str, str]:
    """From NAME=SOURCE, or a source alone."""
    name, mark, source = text.partition("=")
    return (name, source) if mark and _NAME.fullmatch(name) and not is_there(Path(text)) else ("", text)


def named(cameras: Sequence[CameraPlan]) -> list[CameraPlan]:
    """If there are several, each has a name of its own, which is fit for a file's."""
    if not 1 <= len(cameras) <= MAX_CAMERAS:
        raise UserError(f"a run takes from 1 to {MAX_CAMERAS} sources, not {len(cameras):,}")
    if len(cameras) > 1:
        cameras = [replace(camera, name=camera.name or f"camera{n}") for n, camera in enumerate(cameras, 1)]
    for camera in cameras:
        if camera.name and not _NAME.fullmatch(camera.name):
            raise UserError(f"{camera.name!r:.60} cannot name a camera: use up to 40 letters, digits, - and _")
        if not camera.source:
            raise UserError(f"{camera.name or 'the camera'} has no source; give its address, number or file")
    [(name, times)] = Counter(camera.name.lower() for camera in cameras).most_common(1)
    if times > 1:
        raise UserError(f"{times} cameras are called {name}")
    return list(cameras)
