"""Naming what lies in the input folders and gets no copy, so that nobody takes it for redacted."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...files.folders import LOCK_NAME, WRITTEN_LIST, written_names
from ...files.paths import real_path
from ...footage.sources import Source

_NAMES_A_KIND = 20


def _files(folder: Path, output: Path) -> Iterator[Path]:
    """Hidden folders, and links to folders, count as one file. An earlier run's copies are left out."""
    copies: set[Path] = set()
    for parent, folders, files in os.walk(folder):
        here = Path(parent)
        copies |= {here / name for name in written_names(here)}
        closed = [name for name in folders if name.startswith(".") or (here / name).is_symlink()]
        folders[:] = sorted(name for name in folders if name not in closed and real_path(here / name) != output)
        yield from (here / name for name in sorted(files + closed) if here / name not in copies)


def leftover_notes(sources: Sequence[Source], output: Path) -> list[str]:
    """One line for each kind of file."""
    folders = {source.folder for source in sources if not source.named}
    seen, by_kind = {os.path.realpath(source.path) for source in sources}, defaultdict(list)
    for path in (path for folder in sorted(folders) for path in _files(folder, real_path(output))):
        is_bookkeeping = path.name in (".DS_Store", WRITTEN_LIST, LOCK_NAME) or path.name.startswith("._")
        if not is_bookkeeping and os.path.realpath(path) not in seen:
            seen.add(os.path.realpath(path))
            by_kind[path.suffix.lower()].append(str(path))
    return [
        f"not redacted and not copied: {', '.join(names[:_NAMES_A_KIND])}"
        + (f" and {len(names) - _NAMES_A_KIND:,} more of that kind" if len(names) > _NAMES_A_KIND else "")
        for names in by_kind.values()
    ]
