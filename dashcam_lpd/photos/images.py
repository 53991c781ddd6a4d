"""Reading and writing still pictures: by OpenCV where it can, which is faster, and otherwise by Pillow."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ..base.errors import UserError
from ..base.limits import check_size
from ..core import Image
from ..files.writing import whole_file

if TYPE_CHECKING:
    from PIL.Image import Image as PillowImage

MAX_BYTES = 256 << 20
FORMATS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    **dict.fromkeys((".heic", ".heif", ".hif"), "HEIF"),
    **{f".{name.lower()}": name for name in ("PNG", "WEBP", "BMP", "GIF", "AVIF")},
}
"""Pillow's name for each suffix's format."""
IMAGE_SUFFIXES = frozenset(FORMATS)

_OPENCV_SUFFIXES = {"JPEG": ".jpg", "TIFF": ".tif", "PNG": ".png", "WEBP": ".webp", "BMP": ".bmp"}
_ENCODING: dict[str, dict[str, Any]] = {
    "HEIF": {"quality": 70, "enc_params": {"preset": "ultrafast"}},
    "AVIF": {"quality": 85, "speed": 8},
    "WEBP": {"quality": 90},
    "TIFF": {"compression": "tiff_lzw"},
}


def read_image(path: Path, *, grey: bool = False) -> Image:
    """The upright 8-bit picture, as BGR unless `grey`. Of several, it is the first, or the one marked as primary."""
    data = image_bytes(path)
    if data[4:8] == b"ftyp":  # HEIC or AVIF, whatever its name says
        with opened(path, data) as file:
            picture = upright_bgr(file)
        return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if grey else picture
    try:
        decoded = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR)
    except cv2.error:
        raise UserError(f"{path}: the picture is damaged, or larger than the limit") from None
    if decoded is None:
        raise UserError(f"{path}: not an image, or a damaged one")
    check_size(path, decoded.shape[1], decoded.shape[0])
    return decoded


def image_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise UserError(f"{path}: not an image file under the limit of {MAX_BYTES >> 20} MiB")
        data = path.read_bytes()  # cv2.imread cannot open non-ASCII names on Windows
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    if not data:
        raise UserError(f"{path}: the file is empty")
    return data


@cache
def _pillow() -> ModuleType:
    """Loaded on first use, as video has no need of it."""
    import PIL.Image
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)  # our own limit is lower
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # about tags, which are dropped
    return PIL.Image


@contextmanager
def opened(path: Path, data: bytes) -> Iterator["PillowImage"]:
    """The file in Pillow, not yet decoded. Damage that shows while it is open becomes a `UserError`."""
    pillow = _pillow()
    try:
        with pillow.open(io.BytesIO(data), formats=list(dict.fromkeys(FORMATS.values()))) as file:
            check_size(path, *file.size)
            yield file
    except pillow.DecompressionBombError:
        raise UserError(f"{path}: the picture is damaged, or larger than the limit") from None
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError, TypeError, LookupError, struct.error, cv2.error):
        raise UserError(f"{path}: not an image, or a damaged one") from None


def upright_bgr(file: "PillowImage") -> Image:
    from PIL.ImageOps import exif_transpose

    upright = exif_transpose(file)
    if upright.mode.startswith("I;16"):  # Pillow's own conversion would clip it to white
        return cv2.cvtColor((np.asarray(upright) >> 8).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(np.asarray(upright.convert("RGB")), cv2.COLOR_RGB2BGR)


def write_image(path: Path, picture: Image, *more: Image, **options: Any) -> None:
    """Nothing but pixels is written. `more` are further pages, and `options` are Pillow's for them."""
    kind = FORMATS[path.suffix.lower()]
    with whole_file(path) as draft:
        if kind in _OPENCV_SUFFIXES and not more:
            draft.write_bytes(cv2.imencode(_OPENCV_SUFFIXES[kind], picture)[1].tobytes())
            return
        first, *rest = (_pillow().fromarray(cv2.cvtColor(page, cv2.COLOR_BGR2RGB)) for page in (picture, *more))
        encoded = io.BytesIO()
        first.save(encoded, kind, save_all=bool(rest), append_images=rest, **_ENCODING.get(kind, {}), **options)
        draft.write_bytes(encoded.getbuffer())
