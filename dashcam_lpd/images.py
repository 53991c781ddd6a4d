"""Reading and writing still pictures."""

from pathlib import Path

import cv2
import numpy as np

from .core import Image
from .errors import UserError
from .files import whole_file

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"})


def read_image(path: Path, *, grey: bool = False) -> Image:
    """The upright 8-bit picture, as BGR unless `grey`."""
    data = np.fromfile(path, np.uint8)  # cv2.imread cannot open non-ASCII names on Windows
    if not data.size:
        raise UserError(f"{path}: the file is empty")
    try:
        picture = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR)
    except cv2.error:
        raise UserError(f"{path}: the picture is damaged, or larger than the limit") from None
    if picture is None:
        raise UserError(f"{path}: not an image, or a damaged one")
    return picture


def write_image(path: Path, picture: Image) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
