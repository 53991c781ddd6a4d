"""Model-labelling real plates with a general text reader: a PP-OCR recognition network, as RapidOCR ships them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from ...base.errors import UserError
from ...base.progress import progress_bar
from ...core import Box, Image
from ...reading.ctc import character_starts
from ...reading.outline import Outline
from ...reading.straighten import straighten
from ...reading.text import bare
from ..pictures import LabelledImage

_MIN_WIDTH = 42
_MIN_CERTAINTY = 0.8
_VIEWS = ((1.0, 1.0, 160), (1.05, 0.85, 192), (0.97, 0.68, 160))  # the box's scale across and down, and the row's width
_MAX_REPEATS = 20  # of one text, so that a car filmed for long or a specimen number is not learned by heart


@dataclass(frozen=True)
class RealPlate:
    image: LabelledImage
    box: Box
    rows: tuple[str, ...]


class Teacher:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cv2.getNumThreads()
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options)
            characters = self._session.get_modelmeta().custom_metadata_map["character"]
        except Exception as error:  # ONNX Runtime's errors share no narrower base class
            raise UserError(f"{path}: not a PP-OCR recognition network in ONNX form") from error
        self._characters = ["", *characters.splitlines(), " "]

    def read(self, row: Image, width: int) -> str:
        """The text of one row: empty if any character is unsure or not Latin."""
        pixels = cv2.resize(row, (width, 48), interpolation=cv2.INTER_CUBIC).astype(np.float32) / 127.5 - 1
        steps = self._session.run(None, {"x": np.repeat(pixels[None, None], 3, 1)})[0][0]
        best = steps.argmax(1)
        starts = character_starts(best)
        text = "".join(self._characters[index] for index in best[starts])
        sure = all(steps[at].max() > _MIN_CERTAINTY for at in starts if self._characters[best[at]].isalnum())
        return bare(text) if sure and re.fullmatch(r"[0-9A-Z \-.·:]+", text) else ""


def written_plates(images: Sequence[LabelledImage]) -> list[RealPlate]:
    """The plates whose labels give their text. A slash parts two rows."""
    return [
        RealPlate(image, box, rows)
        for image in images
        for box, text in image.texts.items()
        if all(rows := tuple(map(bare, text.split("/", 1))))
    ]


def label_plates(images: Sequence[LabelledImage], teacher: Teacher) -> list[RealPlate]:
    """The plates that the teacher reads surely and the same way from two different crops."""
    labelled, repeats = [], Counter[tuple[str, ...]]()
    with progress_bar("pictures/s") as bar:
        for image in bar.track(images, description="labelling"):
            for box in image.plates:
                if box.w >= _MIN_WIDTH and box not in image.texts and (rows := _agreed_rows(image, box, teacher)):
                    repeats[rows] += 1
                    if repeats[rows] <= _MAX_REPEATS:
                        labelled.append(RealPlate(image, box, rows))
    return labelled


def _agreed_rows(image: LabelledImage, box: Box, teacher: Teacher) -> tuple[str, ...] | None:
    readings = []
    for across, down, width in _VIEWS:
        crop = straighten(image.luma, Outline.of(box).grown(across, down))
        if box.w > 1.45 * box.h:
            rows: tuple[str, ...] = (teacher.read(crop, width),)
        else:
            rows = teacher.read(crop[2:26], width - 32), teacher.read(crop[22:46], width - 32)
        if all(rows) and 5 <= len("".join(rows)) <= 11:
            readings.append(rows)
        if len(readings) == 2:
            return rows if rows == readings[0] else None
    return None
