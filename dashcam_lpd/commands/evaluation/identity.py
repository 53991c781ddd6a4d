"""How well tracks keep their identity. IDF1, MOTA and HOTA come from motrics."""

from collections import Counter
from collections.abc import Sequence

import motrics

from .scoring import Judged

_FALSE_TRACK_ROWS = 3


def tracking_figures(pictures: Sequence[Judged], min_iou: float) -> dict[str, float]:
    """The clips are scored as one long sequence in which no id is shared between them."""
    numbers: dict[tuple[int, int], int] = {}

    def unique(source: int, track_id: int) -> int:
        return numbers.setdefault((source, track_id), len(numbers))

    sequence = (
        [[unique(picture.source, label.track_id) for label in picture.labels] for picture in pictures],
        [[label.box.edges for label in picture.labels] for picture in pictures],
        [[unique(picture.source, plate.track_id) for plate in picture.found] for picture in pictures],
        [[plate.box.edges for plate in picture.found] for picture in pictures],
    )
    judged = [(p.source, plate.track_id, hit) for p in pictures for plate, hit in zip(p.found, p.hits, strict=True)]
    rows = Counter((source, track_id) for source, track_id, _ in judged)
    pairs = {(source, track_id, hit.track_id) for source, track_id, hit in judged if hit}
    right = {(source, track_id) for source, track_id, _ in pairs}
    return {
        "idf1": motrics.compute_identity(*sequence, iou_threshold=min_iou).idf1,
        "mota": motrics.compute_clear(*sequence, iou_threshold=min_iou).mota,
        "hota": motrics.compute_hota(*sequence).hota,
        "false_tracks": sum(count >= _FALSE_TRACK_ROWS and track not in right for track, count in rows.items()),
        "extra_ids": len(pairs) - len({(source, label) for source, _, label in pairs}),
    }
