"""Finding and reading plates in still pictures."""

from collections.abc import Sequence
from functools import partial

from .card.analysis import Recipe
from .card.clips import Source
from .card.outcome import Outcome
from .core import Detection, Detector, Image
from .detection import load_detector
from .errors import UserError
from .images import read_image
from .pipeline import scan
from .preprocess import to_luma
from .progress import progress_bar
from .settings import Region
from .sinks.exports import Export, Row, box_cells, text_cells
from .threads import map_on_threads
from .video.frames import frame_from_array


def find_plates(
    picture: Image, detector: Detector, min_confidence: float, ignore: Sequence[Region] = ()
) -> list[Detection]:
    frame = frame_from_array(picture, 0, 0.0)
    hits = [Detection(box.clipped(*frame.size), confidence) for box, confidence in scan(frame, detector)]
    return [
        hit
        for hit in hits
        if hit.confidence >= min_confidence
        and min(hit.box.w, hit.box.h) >= 1
        and not any(region.holds(hit.box, *frame.size) for region in ignore)
    ]


def _rows(source: Source, recipe: Recipe, min_confidence: float) -> list[Row] | UserError:
    try:
        picture = read_image(source.path)
    except UserError as error:
        return error
    reader, luma = recipe.reader(), to_luma(picture)
    return [
        {"source": str(source.path), **box_cells(box), "confidence": round(confidence, 5)}
        | (text_cells(*reader.read(luma, box)) if reader else {})
        for box, confidence in find_plates(
            picture, load_detector(recipe.detector), min_confidence, recipe.settings.ignore
        )
    ]


def detect_files(sources: Sequence[Source], recipe: Recipe, min_confidence: float, export: Export) -> Outcome:
    outcome = Outcome()
    results = map_on_threads(partial(_rows, recipe=recipe, min_confidence=min_confidence), sources)
    with progress_bar("images/s") as bar:
        for source, rows in zip(sources, bar.track(results, len(sources), description="detecting"), strict=True):
            if isinstance(rows, UserError):
                outcome.add(source.path, 0, [], str(rows))
            else:
                export.write(rows)
                outcome.add(source.path, 1, [], "")
                outcome.plates += len(rows)
    outcome.raise_if_all_failed()
    return outcome
