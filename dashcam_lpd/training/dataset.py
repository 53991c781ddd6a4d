"""A folder of labelled pictures."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from ..base.errors import UserError
from ..base.progress import progress_bar
from ..base.threads import map_on_threads
from ..files.tables import SourceIndex, read_table
from ..footage.sources import find_sources
from ..photos.images import IMAGE_SUFFIXES
from .label_formats import add_foreign_labels
from .pictures import LabelledImage


def load_dataset(folder: Path) -> list[LabelledImage]:
    """Every picture in the folder, in name order. One that has no label holds no plate."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    sources = sorted(find_sources([folder], IMAGE_SUFFIXES, "images"), key=lambda source: source.path)
    images = [LabelledImage(source.path) for source in sources]
    if table := next((path for path in folder.iterdir() if path.name.lower() == "labels.csv"), None):
        index = SourceIndex([source.name for source in sources])
        for row in read_table(table, ["source", *"xywh"]):
            image = images[index.find(row)]
            (image.plates if row.flag("required", True) else image.doubtful).append(row.box())
            if row.flag("required", True) and row.text("text"):
                image.texts[row.box()] = row.text("text")
    else:
        add_foreign_labels(folder, images)
    if not any(image.plates for image in images):
        raise UserError(f"{folder}: no plate is labelled in a labels.csv, or in YOLO, Pascal VOC or COCO files")
    return images


def check_pictures(images: Sequence[LabelledImage]) -> None:
    """Read every picture now, so that a bad one or a box outside it is named before any training."""
    with progress_bar("pictures/s") as bar:
        lumas = map_on_threads(lambda image: image.luma, images)
        for image, luma in zip(images, bar.track(lumas, len(images), description="reading"), strict=True):
            for box in image.plates:
                if box.w < 2 or box.clipped(*luma.shape[::-1]).area < 0.1 * box.area:
                    place = ", ".join(f"{value:g}" for value in box)
                    raise UserError(f"{image.path}: the box {place} is not a plate's place in this picture, in pixels")


def digest(images: Sequence[LabelledImage]) -> str:
    facts = [(image.path.name, image.path.stat().st_size, image.plates, image.doubtful) for image in images]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
