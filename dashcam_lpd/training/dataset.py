"""A folder of labelled pictures."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..core import Box, Image
from ..errors import UserError
from ..images import IMAGE_SUFFIXES, read_image
from ..tables import read_table


@dataclass
class LabelledImage:
    path: Path
    plates: list[Box] = field(default_factory=list)
    doubtful: list[Box] = field(default_factory=list)
    """Tiny, cut or uncertain plates: neither positives nor negatives."""

    @cached_property
    def luma(self) -> Image:
        return read_image(self.path, grey=True)


def load_dataset(folder: Path) -> list[LabelledImage]:
    """Every picture in the folder, in name order. One that has no label holds no plate."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    images = [LabelledImage(path) for path in sorted(folder.rglob("*")) if path.suffix.lower() in IMAGE_SUFFIXES]
    by_name = defaultdict(list)
    for image in images:
        for name in {image.path.name, image.path.relative_to(folder).as_posix()}:
            by_name[name.lower()].append(image)
    for row in read_table(folder / "labels.csv", ["source", *"xywh"]):
        named = by_name[row.text("source").replace("\\", "/").lower()]
        if len(named) != 1:
            raise row.error(f"{len(named) or 'no'} pictures in {folder} are called {row.text('source')!r}")
        (named[0].plates if row.flag("required", True) else named[0].doubtful).append(row.box())
    if not any(image.plates for image in images):
        raise UserError(f"{folder}: the labels hold no plate to learn from")
    return images
