"""Finding plates in one picture, where there is nothing to track."""

from collections.abc import Sequence

from ..core import Detection, Detector, Image
from ..core.regions import Region
from ..video.frames import check_picture
from ..vision.preprocess import to_luma
from .close_ups import reconsidered
from .plates import plate_target
from .tiles import scan_in_tiles


def find_plates(
    picture: Image, detector: Detector, min_confidence: float, ignore: Sequence[Region] = ()
) -> list[Detection]:
    check_picture(picture)
    size = picture.shape[1], picture.shape[0]
    target = plate_target(detector)
    found = scan_in_tiles(picture, target)
    if target.knows_close_ups:
        found = reconsidered(to_luma(picture), found, target)
    return [
        hit
        for hit in within_picture(found, *size)
        if hit.confidence >= min_confidence and not any(region.holds(hit.box, *size) for region in ignore)
    ]


def within_picture(hits: Sequence[Detection], width: int, height: int) -> list[Detection]:
    """Clipped to it, and without those of which less than a pixel is left."""
    clipped = (Detection(hit.box.clipped(width, height), hit.confidence, hit.corners) for hit in hits)
    return [hit for hit in clipped if min(hit.box.w, hit.box.h) >= 1]
