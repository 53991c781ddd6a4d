"""Reading YOLO, Pascal VOC and COCO labels. Every class counts as a plate."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.errors import UserError, needing_extra
from ..core import Box
from ..files.tables import SourceIndex, TableRow, read_text
from .pictures import LabelledImage


def _label_file(image: Path, suffix: str) -> Path | None:
    """Beside the picture, or at the same place under the labels folder that these formats put beside it."""
    choices = [image.with_suffix(suffix)]
    for parent in image.parents:
        if parent.name.lower() in ("images", "jpegimages"):
            inner = image.relative_to(parent).with_suffix(suffix)
            choices += [parent.with_name(name) / inner for name in ("labels", "Annotations", "annotations")]
    return next((choice for choice in choices if choice.is_file()), None)


def _yolo_boxes(path: Path, image: LabelledImage) -> Iterator[Box]:
    """Read here, not by a library, so that a bad line can be named."""
    for line, text in enumerate(read_text(path).splitlines(), 1):
        if cells := text.split():
            row = TableRow(path, line, dict(zip(("class", *"xywh"), cells, strict=False)))
            if len(cells) != 5:
                raise row.error(f"{len(cells)} values, where YOLO has 5: class, centre x, centre y, width and height")
            if not all(0 <= value <= 1.001 for value in row.box()):
                raise row.error("YOLO's values are shares of the picture, from 0 to 1")
            yield Box.around(*row.box()).scaled(*image.luma.shape[::-1])


def _library_boxes(path: Path) -> list[tuple[str, Box]]:
    with needing_extra("Pascal VOC and COCO labels", "labels"):
        import globox
    try:
        pictures = (
            globox.AnnotationSet.from_coco(path) if path.suffix == ".json" else [globox.Annotation.from_xml(path)]
        )
        boxes = [(picture.image_id, Box(*box.ltwh)) for picture in pictures for box in picture.boxes]
    except Exception as error:  # globox passes on whatever its parsers raise
        raise UserError(
            f"{path}: not valid {'COCO' if path.suffix == '.json' else 'Pascal VOC'} labels ({error!r})"
        ) from None
    for name, box in boxes:
        if not (box.w > 0 and box.h > 0):
            raise UserError(f"{path}: a box in {name} has no area")
    return boxes


def add_foreign_labels(folder: Path, images: Sequence[LabelledImage]) -> None:
    """From a label file for each picture, or else from COCO files."""
    for image in images:
        if path := _label_file(image.path, ".txt"):
            image.plates += _yolo_boxes(path, image)
        elif path := _label_file(image.path, ".xml"):
            image.plates += [box for _, box in _library_boxes(path)]
    for path in [] if any(image.plates for image in images) else sorted(folder.rglob("*.json")):
        near = [image for image in images if image.path.is_relative_to(path.parent)] or images
        index = SourceIndex([image.path.relative_to(folder) for image in near])
        for name, box in _library_boxes(path):
            try:
                near[index.find(TableRow(path, 0, {"source": name}))].plates.append(box)
            except UserError:
                raise UserError(f"{path}: not exactly one picture in {folder} is called {name!r}") from None
