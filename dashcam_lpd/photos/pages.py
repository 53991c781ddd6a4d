"""Image files that hold several pictures: animations, and TIFFs and HEICs of many pages."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.errors import UserError
from ..base.limits import check_size
from ..core import Image
from .images import FORMATS, image_bytes, opened, read_image, upright_bgr, write_image

if TYPE_CHECKING:
    from PIL.Image import Image as PillowImage

MAX_PAGES = 10_000
MAX_TOTAL_PIXELS = 300_000_000
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_PAGED = ("TIFF", "HEIF")
_TIFF_SUBFILE_TYPE = 254
_TIFF_THUMBNAIL_OR_MASK = 0b101


@dataclass
class Pages:
    pictures: list[Image] = field(default_factory=list)
    durations_ms: list[float] = field(default_factory=list)
    """Empty unless it is an animation."""
    plays: int = 0
    """How many times an animation runs; 0 is for ever."""


def _page_numbers(file: "PillowImage") -> list[int]:
    """A JPEG's further pictures are previews, depth and gain maps, so are not pages."""
    count = getattr(file, "n_frames", 1) if file.format in _ANIMATED + _PAGED else 1
    numbers = []
    for number in range(bool(file.info.get("default_image")), count):  # an APNG's may stand outside its animation
        if file.format == "TIFF":
            file.seek(number)
            if file.getexif().get(_TIFF_SUBFILE_TYPE, 0) & _TIFF_THUMBNAIL_OR_MASK:
                continue
        numbers.append(number)
    return numbers or [0]


def count_pages(path: Path) -> int:
    with opened(path, image_bytes(path)) as file:
        return len(_page_numbers(file))


def read_pages(path: Path) -> Pages:
    """Every picture in the file, upright and in BGR."""
    with opened(path, image_bytes(path)) as file:
        numbers, pages, pixels = _page_numbers(file), Pages(), 0
        if numbers == [0]:
            return Pages([read_image(path)])
        # A GIF counts its repeats, and has none unless it says so. The others count their plays.
        loop = file.info.get("loop")
        pages.plays = (1 if loop is None else loop and loop + 1) if file.format == "GIF" else loop or 0
        for number in numbers:
            file.seek(number)
            check_size(path, *file.size)
            pixels += file.width * file.height
            if pixels > MAX_TOTAL_PIXELS or len(numbers) > MAX_PAGES:
                limit = f"{MAX_PAGES:,} pages or {MAX_TOTAL_PIXELS // 10**6} megapixels in all"
                raise UserError(f"{path}: past the limit of {limit}")
            pages.pictures.append(upright_bgr(file))
            if file.format in _ANIMATED:
                pages.durations_ms.append(file.info.get("duration", 0))
    return pages


def write_pages(path: Path, pages: Pages) -> None:
    kind, options = FORMATS[path.suffix.lower()], dict[str, Any]()
    if len(pages.pictures) > 1:
        kinds = _ANIMATED if pages.durations_ms else _PAGED
        if kind not in kinds:
            suffixes = ", ".join(suffix for suffix, name in FORMATS.items() if name in kinds)
            raise UserError(f"cannot write {path}: for {len(pages.pictures)} pictures its name must end in {suffixes}")
        if pages.durations_ms:
            options["duration"] = [round(duration) for duration in pages.durations_ms]
            if (kind, pages.plays) != ("GIF", 1):
                options["loop"] = max(pages.plays - (kind == "GIF"), 0)
    write_image(path, *pages.pictures, **options)
