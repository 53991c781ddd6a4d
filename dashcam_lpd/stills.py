"""Finding and reading plates in still pictures."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from .card.analysis import Recipe
from .card.clips import Source
from .card.outcome import Outcome
from .core import Detection, Detector, Image
from .detection import load_detector
from .errors import UserError
from .images import read_image
from .pages import count_pages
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


def _rows(source: Source, recipe: Recipe, min_confidence: float) -> tuple[list[Row], list[str]] | UserError:
    """The rows, and notes for the user."""
    try:
        picture = read_image(source.path)
    except UserError as error:
        return error
    reader, luma = recipe.reader(), to_luma(picture)
    rows: list[Row] = [
        {"source": str(source.path), **box_cells(box), "confidence": round(confidence, 5)}
        | (text_cells(*reader.read(luma, box)) if reader else {})
        for box, confidence in find_plates(
            picture, load_detector(recipe.detector), min_confidence, recipe.settings.ignore
        )
    ]
    with suppress(UserError):  # OpenCV reads a few formats that Pillow is not asked to
        if (pages := count_pages(source.path)) > 1:
            return rows, [f"it holds {pages} pictures, and only one was searched"]
    return rows, []


def detect_files(sources: Sequence[Source], recipe: Recipe, min_confidence: float, export: Export) -> Outcome:
    outcome = Outcome()
    results = map_on_threads(partial(_rows, recipe=recipe, min_confidence=min_confidence), sources)
    with progress_bar("images/s") as bar:
        for source, found in zip(sources, bar.track(results, len(sources), description="detecting"), strict=True):
            if isinstance(found, UserError):
                outcome.add(source.path, 0, [], str(found))
            else:
                rows, notes = found
                export.write(rows)
                outcome.add(source.path, 1, notes, "")
                outcome.plates += len(rows)
    outcome.raise_if_all_failed()
    return outcome
