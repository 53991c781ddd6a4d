"""Finding and reading plates in still pictures."""

from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from ..base.errors import UserError
from ..base.progress import progress_bar
from ..base.threads import map_on_threads
from ..batch.outcome import Outcome
from ..detection import load_detector
from ..files.guard import Guard
from ..files.writing import growing_file
from ..footage.sources import VIDEO_SUFFIXES, find_sources
from ..loop.recipe import Recipe
from ..loop.stills import find_plates
from ..photos.images import IMAGE_SUFFIXES, read_image
from ..photos.pages import count_pages
from ..reading.fusion import Reading
from ..results.exports import CsvExport
from ..results.schema import DETECTIONS, DetectionRow
from ..vision.preprocess import to_luma


def _search(path: Path, recipe: Recipe, min_confidence: float) -> tuple[list[DetectionRow], list[str]] | UserError:
    """The rows, and notes for the user."""
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return UserError(f"{path}: a video, and detect takes images; use track")
    try:
        picture = read_image(path)
    except UserError as error:
        return error
    reader, luma = recipe.reader(), to_luma(picture)
    hits = find_plates(picture, load_detector(recipe.detector), min_confidence, recipe.settings.ignore)
    rows = [DetectionRow(str(path), hit, reader.read_hit(luma, hit) if reader else Reading()) for hit in hits]
    with suppress(UserError):  # OpenCV reads a few formats that Pillow is not asked to
        if (pages := count_pages(path)) > 1:
            return rows, [f"it holds {pages} pictures, and only one was searched"]
    return rows, []


def detect_files(inputs: Sequence[Path], csv: Path, recipe: Recipe, min_confidence: float, guard: Guard) -> Outcome:
    paths = [source.path for source in find_sources(inputs, IMAGE_SUFFIXES, "images", "; for videos, use track")]
    guard.protect(paths)
    guard.claim_files(csv)
    outcome, search = Outcome(), partial(_search, recipe=recipe, min_confidence=min_confidence)
    with growing_file(csv) as file, progress_bar("images/s") as bar, closing(map_on_threads(search, paths)) as results:
        export = CsvExport(file, DETECTIONS.given(read=recipe.read))
        for path, found in zip(paths, bar.track(results, len(paths), description="detecting"), strict=True):
            if isinstance(found, UserError):
                outcome.fail(path, str(found))
                continue
            rows, notes = found
            export.write(rows)
            outcome.add(path, 1, notes)
            outcome.plates += len(rows)
        outcome.raise_if_all_failed()
    return outcome
