"""Finding and reading plates in still pictures."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ..base.errors import UserError
from ..base.progress import progress_bar
from ..base.threads import map_on_threads
from ..batch.outcome import Outcome
from ..detection import load_detector
from ..footage.sources import Source
from ..loop.recipe import Recipe
from ..loop.stills import find_plates
from ..photos.images import read_image
from ..photos.pages import count_pages
from ..reading.fusion import Reading
from ..results.exports import Export
from ..results.schema import DetectionRow
from ..vision.preprocess import to_luma


def _rows(source: Source, recipe: Recipe, min_confidence: float) -> tuple[list[DetectionRow], list[str]] | UserError:
    """The rows, and notes for the user."""
    try:
        picture = read_image(source.path)
    except UserError as error:
        return error
    reader, luma = recipe.reader(), to_luma(picture)
    hits = find_plates(picture, load_detector(recipe.detector), min_confidence, recipe.settings.ignore)
    rows = [DetectionRow(str(source.path), hit, reader.read_hit(luma, hit) if reader else Reading()) for hit in hits]
    with suppress(UserError):  # OpenCV reads a few formats that Pillow is not asked to
        if (pages := count_pages(source.path)) > 1:
            return rows, [f"it holds {pages} pictures, and only one was searched"]
    return rows, []


def detect_files(
    sources: Sequence[Source], recipe: Recipe, min_confidence: float, export: Export[DetectionRow]
) -> Outcome:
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
