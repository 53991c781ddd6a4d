"""Naming outputs after the footage, and keeping them off it."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from ..base.errors import UserError
from ..files.guard import Guard
from ..files.paths import real_path, unused_path
from .sources import Source

_CARD_FOLDERS = ("DCIM", "BlackVue", "TeslaCam", "cont_rec", "Normal")


def default_output(inputs: Sequence[Path], name: str) -> Path:
    """A new file in the current folder, unless that is on the card being read."""
    here = Path.cwd()
    for given in map(real_path, inputs):
        cards = [folder for folder in given.parents if any((folder / name).is_dir() for name in _CARD_FOLDERS)]
        cards = [card for card in cards if not Path.home().is_relative_to(card)]
        is_filed = any(given.relative_to(card).parts[0] in _CARD_FOLDERS for card in cards)
        if (given.is_dir() and here.is_relative_to(given)) or (is_filed and here.is_relative_to(cards[0])):
            raise UserError("the current folder is among the recordings, which are left untouched; name an output")
    one = inputs[0].stem if len(inputs) == 1 and inputs[0].is_file() else ""
    return unused_path(Path(f"{one}.{name}" if one else name))


def claim_for_each(
    guard: Guard, target: Path, sources: Sequence[Source], suffixes: Sequence[str], file_suffixes: Collection[str]
) -> list[Path]:
    """The target itself for one source; or, if it is a folder, a name in it for each."""
    if target.suffix.lower() in file_suffixes and not target.is_dir():
        if len(sources) > 1:
            raise UserError(f"cannot write {len(sources)} inputs to the one file {target}; name a folder")
        guard.claim_files(target)
        return [target]
    if len(sources) == 1 and sources[0].named and target.suffix and not target.is_dir():
        raise UserError(f"cannot write {target}: the name must end in {', '.join(sorted(file_suffixes))}")
    if real_path(target) in map(real_path, {source.folder for source in sources if not source.named}):
        raise UserError(f"cannot write to {target}: it is the input folder")
    folder = guard.claim_folder(target)
    return [folder.claim(name) for name in output_names(sources, suffixes)]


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
