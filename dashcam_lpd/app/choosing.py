"""What there is to open: inserted cards, and the names of folders."""

import os
from pathlib import Path

import psutil
from msgspec import Struct

from ..base.errors import UserError
from ..footage.clips import card_of
from ..footage.sources import VIDEO_SUFFIXES
from .troubles import shown

_MOUNT_FOLDERS = ("/media/", "/run/media/", "/Volumes/")
_MOST_ENTRIES = 10_000


class Choice(Struct):
    name: str
    path: str


class FolderView(Struct):
    path: str
    parent: str | None
    folders: list[Choice]
    videos: int
    """Those that lie in the folder itself."""


def inserted_cards() -> list[Choice]:
    """Drives that are removable, or that have a folder such as cameras make."""
    mounts = {Path(part.mountpoint): part for part in psutil.disk_partitions()}
    return [
        _choice(root)
        for root, part in mounts.items()
        if "removable" in part.opts or part.mountpoint.startswith(_MOUNT_FOLDERS) or _has_camera_folder(root)
    ]


def folder_view(typed: str) -> FolderView:
    folder = typed_path(typed)
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    entries = _visible(folder)
    folders = sorted((Path(entry) for entry in entries if entry.is_dir()), key=lambda path: path.name.casefold())
    videos = sum(Path(entry).suffix.lower() in VIDEO_SUFFIXES for entry in entries)
    parent = None if folder.parent == folder else shown(folder.parent)
    return FolderView(shown(folder), parent, list(map(_choice, folders[:_MOST_ENTRIES])), videos)


def typed_path(typed: str) -> Path:
    """From the home folder. A file manager's "Copy as path" puts quotes round it."""
    if "\0" in typed:
        raise UserError("no file has such a name")
    return Path(os.path.normpath(Path.home() / os.path.expanduser(typed.strip().strip("\"'"))))  # noqa: PTH111


def _choice(path: Path) -> Choice:
    return Choice(shown(path.name or path), shown(path))


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if not entry.name.startswith(".")]


def _has_camera_folder(root: Path) -> bool:
    try:
        return any(
            entry.is_dir() and card_of(Path(entry, "clip")) == card_of(root / "clip") for entry in _visible(root)
        )
    except OSError:
        return False
