"""Finding and reading plates in still pictures."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..base.errors import FileFailed, UserError, failing_alone
from ..batch.outcome import Outcome
from ..batch.resume import ResumeStore
from ..batch.runner import Runner
from ..batch.tasks import Task
from ..batch.threaded import ThreadExecutor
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


@dataclass
class _Searched:
    rows: list[DetectionRow]
    notes: list[str] = field(default_factory=list)
    frames: int = 1


def _search(path: Path, recipe: Recipe, min_confidence: float) -> _Searched:
    if path.suffix.lower() in VIDEO_SUFFIXES:
        raise FileFailed(f"{path}: a video, and detect takes images; use track")
    with failing_alone():
        picture = read_image(path)
    reader, luma = recipe.reader(), to_luma(picture)
    hits = find_plates(picture, load_detector(recipe.detector), min_confidence, recipe.settings.ignore)
    rows = [DetectionRow(str(path), hit, reader.read_hit(luma, hit) if reader else Reading()) for hit in hits]
    with suppress(UserError):  # OpenCV reads a few formats that Pillow is not asked to
        if (pages := count_pages(path)) > 1:
            return _Searched(rows, [f"it holds {pages} pictures, and only one was searched"])
    return _Searched(rows)


def detect_files(inputs: Sequence[Path], csv: Path, recipe: Recipe, min_confidence: float, guard: Guard) -> Outcome:
    paths = [source.path for source in find_sources(inputs, IMAGE_SUFFIXES, "images", "; for videos, use track")]
    guard.protect(paths)
    guard.claim_files(csv)
    counts = []
    with growing_file(csv) as file:
        export = CsvExport(file, DETECTIONS.given(read=recipe.read))

        def take(searched: _Searched) -> None:
            export.write(searched.rows)
            counts.append(len(searched.rows))

        tasks = [Task(path, partial(_search, path, recipe, min_confidence), take) for path in paths]
        outcome = Runner(tasks, ThreadExecutor(), ResumeStore(None, _Searched), "detecting").run()
    outcome.plates = sum(counts)
    return outcome
