"""Reading and writing still pictures."""

from pathlib import Path

import cv2
import numpy as np

from .core import Image
from .errors import UserError
from .files import whole_file
from .limits import check_size

MAX_BYTES = 256 << 20
IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"})


def read_image(path: Path, *, grey: bool = False) -> Image:
    """The upright 8-bit picture, as BGR unless `grey`."""
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise UserError(f"{path}: not an image file under the limit of {MAX_BYTES >> 20} MiB")
        data = np.fromfile(path, np.uint8)  # cv2.imread cannot open non-ASCII names on Windows
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    if not data.size:
        raise UserError(f"{path}: the file is empty")
    try:
        picture = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR)
    except cv2.error:
        raise UserError(f"{path}: the picture is damaged, or larger than the limit") from None
    if picture is None:
        raise UserError(f"{path}: not an image, or a damaged one")
    check_size(path, picture.shape[1], picture.shape[0])
    return picture


def write_image(path: Path, picture: Image) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
