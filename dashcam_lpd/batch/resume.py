"""Keeping each finished clip's results until the whole run is done."""

import gzip
import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..base.errors import Interrupted, UserError
from ..files.paths import real_path
from ..files.writing import whole_file

FORMAT_VERSION = 1
_VALID_SINCE = "0.1.0"  # a release that mends wrong results puts its own number here, so that they are made again
_MARKER = "dashcam-lpd-resume"


def resume_folder_beside(output: Path) -> Path | None:
    """A place outside the folder `output`. There is none beside a drive's root, or where its parent is read-only."""
    folder = real_path(output)
    if not folder.name or (folder.parent.exists() and not os.access(folder.parent, os.W_OK)):
        return None
    return folder.with_name(f"{folder.name}.resume")


class ResumeStore:
    """Results are filed under a hash of all that made them, so anything changed is simply not found."""

    def __init__(self, folder: Path | None, recipe: str) -> None:
        """With no folder, nothing is kept."""
        self._folder = folder
        self._recipe = f"{FORMAT_VERSION}|{_VALID_SINCE}|{recipe}"
        if folder and folder.exists() and not (folder / _MARKER).exists() and any(folder.iterdir()):
            raise UserError(f"{folder} is in the way: the run keeps its progress there; move it or rename the output")

    def key(self, clip: Path, *extras: object) -> str:
        try:
            status = clip.stat()
            with clip.open("rb") as file:  # cameras reuse names and sizes, and may have no working clock
                sample = file.read(1 << 16)
                file.seek(max(0, status.st_size - (1 << 16)))
                sample += file.read(1 << 16)
        except OSError:
            return ""
        facts = ascii((self._recipe, str(clip.resolve()), status.st_size, status.st_mtime_ns, extras))
        return hashlib.sha256(facts.encode() + sample).hexdigest()[:32]

    def has(self, key: str) -> bool:
        return bool(self._folder and key and (self._folder / f"{key}.json.gz").exists())

    def load(self, key: str) -> Any:
        """None if the result is missing or damaged, which means that the clip is run again."""
        try:
            return json.loads(gzip.decompress((self._folder / f"{key}.json.gz").read_bytes())) if self._folder else None
        except (OSError, EOFError, ValueError, zlib.error):
            return None

    def save(self, key: str, result: object) -> None:
        if self._folder and key:
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / _MARKER).touch()
            with whole_file(self._folder / f"{key}.json.gz") as draft:
                draft.write_bytes(gzip.compress(json.dumps(result).encode(), compresslevel=1))

    @contextmanager
    def until_done(self) -> Iterator[None]:
        """What was kept goes once the run has finished, and stays if it has not."""
        try:
            yield
        except KeyboardInterrupt as interrupt:
            if self._folder and self._folder.exists():
                notes = filter(None, [str(interrupt), "the same command resumes after the files that are finished"])
                raise Interrupted("; ".join(notes)) from None
            raise
        self.clear()

    def clear(self) -> None:
        if self._folder and self._folder.exists():
            shutil.rmtree(self._folder)
