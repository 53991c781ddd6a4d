"""Finding plates in one picture, where there is nothing to track."""

from collections.abc import Sequence

from ..core import Box, Detection, Detector, Image
from ..core.regions import Region
from ..detection.merging import keep_best
from ..detection.targets import plate_target
from ..video.frames import check_picture, frame_from_array
from .tiles import scan_in_tiles


def find_plates(
    picture: Image, detector: Detector, min_confidence: float, ignore: Sequence[Region] = ()
) -> list[Detection]:
    check_picture(picture)
    size = picture.shape[1], picture.shape[0]
    target = plate_target(detector)
    # A plate cut out with no margin has none of the surroundings that a scan knows plates by.
    filling = target.confirm(frame_from_array(picture, 0, 0.0), [Detection(Box(0, 0, *size), 0.5)], 0.0)
    found = scan_in_tiles(picture, target)
    if filling:
        found = keep_best(found + filling)
    hits = [Detection(hit.box.clipped(*size), hit.confidence, hit.corners) for hit in found]
    return [
        hit
        for hit in hits
        if hit.confidence >= min_confidence
        and min(hit.box.w, hit.box.h) >= 1
        and not any(region.holds(hit.box, *size) for region in ignore)
    ]
