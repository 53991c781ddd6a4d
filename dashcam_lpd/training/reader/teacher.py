"""Model-labelling real plates with a general text reader: a PP-OCR recognition network, as RapidOCR ships them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from ...core import Box, Image
from ...errors import UserError
from ...progress import progress_bar
from ...reading.straighten import straighten
from ...reading.text import bare
from ..pictures import LabelledImage

_MIN_WIDTH = 42
_MIN_CERTAINTY = 0.8


@dataclass(frozen=True)
class RealPlate:
    image: LabelledImage
    box: Box
    text: str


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

    def read(self, row: Image, width: int) -> str | None:
        """The text of one row, or None if any character is unsure or not Latin."""
        pixels = cv2.resize(row, (width, 48), interpolation=cv2.INTER_CUBIC).astype(np.float32) / 127.5 - 1
        steps = self._session.run(None, {"x": np.repeat(pixels[None, None], 3, 1)})[0][0]
        best = steps.argmax(1)
        starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._characters[index] for index in best[starts])
        sure = all(steps[at].max() > _MIN_CERTAINTY for at in starts if self._characters[best[at]].isalnum())
        return bare(text) if sure and re.fullmatch(r"[0-9A-Z \-.·:]+", text) else None


def label_plates(images: Sequence[LabelledImage], teacher: Teacher) -> list[RealPlate]:
    """The plates that the teacher reads surely, and the same way from two different crops."""
    labelled = []
    with progress_bar("pictures/s") as bar:
        for image in bar.track(images, description="labelling"):
            for box in image.plates:
                text = _read_plate(image, box, teacher, 160) if box.w >= _MIN_WIDTH else None
                if text and 5 <= len(text) <= 11 and text == _read_plate(image, box.grown(1.05, 0.9), teacher, 192):
                    labelled.append(RealPlate(image, box, text))
    return labelled


def _read_plate(image: LabelledImage, box: Box, teacher: Teacher, width: int) -> str | None:
    crop = straighten(image.luma, box)
    if box.w > 1.45 * box.h:
        return teacher.read(crop, width)
    top, bottom = teacher.read(crop[2:26], width - 32), teacher.read(crop[22:46], width - 32)
    return top + bottom if top and bottom else None
