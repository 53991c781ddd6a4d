"""Finding plates in one picture, where there is nothing to track."""

from collections.abc import Sequence

from ..core import Detection, Detector, Image
from ..core.regions import Region
from ..detection.targets import plate_target
from ..video.frames import frame_from_array


def find_plates(
    picture: Image, detector: Detector, min_confidence: float, ignore: Sequence[Region] = ()
) -> list[Detection]:
    frame = frame_from_array(picture, 0, 0.0)
    hits = [
        Detection(hit.box.clipped(*frame.size), hit.confidence, hit.corners)
        for hit in plate_target(detector).scan(frame)
    ]
    return [
        hit
        for hit in hits
        if hit.confidence >= min_confidence
        and min(hit.box.w, hit.box.h) >= 1
        and not any(region.holds(hit.box, *frame.size) for region in ignore)
    ]
