"""Running the product on labelled stills or clips, and scoring it."""

from collections.abc import Sequence
from pathlib import Path

from ...base.errors import UserError
from ...base.progress import progress_bar
from ...base.threads import map_on_threads
from ...card.analysis import ClipAnalysis
from ...core import Plate
from ...detection import load_detector
from ...files.folders import OutputFolder
from ...footage.sources import VIDEO_SUFFIXES, Source, find_sources
from ...loop.recipe import Recipe
from ...loop.stills import find_plates
from ...photos.images import IMAGE_SUFFIXES, read_image, write_image
from ...reading.fusion import Reading
from .identity import tracking_figures
from .labels import Labels, read_csv_labels, read_mot_labels
from .pictures import error_sheet, plot_curves
from .scoring import Curve, Judged, judge
from .texts import plot_calibration, reading_figures, readings_of


def judge_data(
    data: Path, labels_at: Path | None, recipe: Recipe, min_iou: float, least_read: float = 0.5
) -> tuple[list[Judged], list[Source], bool]:
    """The judged pictures, their sources, and whether those are clips."""
    sources = find_sources([data], VIDEO_SUFFIXES | IMAGE_SUFFIXES, "videos or images")
    clips = [source for source in sources if source.path.suffix.lower() not in IMAGE_SUFFIXES]
    sources, place = clips or sources, labels_at or (data if data.is_dir() else data.parent)
    place = place / "labels.csv" if (place / "labels.csv").is_file() else place
    if not clips or place.suffix.lower() in (".csv", ".tsv"):
        labels = read_csv_labels(place / "labels.csv" if place.is_dir() else place, sources, bool(clips), data.is_dir())
    else:
        labels = read_mot_labels(place, sources)
    if not any(label.required for some in labels.values() for label in some):
        raise UserError(f"{place}: no plate is labelled in {data}, so there is nothing to score")
    if recipe.read and not any(label.required and label.text for some in labels.values() for label in some):
        raise UserError(f"{place}: no label has a text, so there is no reading to score; add a text column")
    return judge(labels, _find(sources, labels, recipe, bool(clips), least_read), min_iou), sources, bool(clips)


def _find(
    sources: Sequence[Source], labels: Labels, recipe: Recipe, are_clips: bool, least_read: float
) -> dict[tuple[int, int], Sequence[Plate]]:
    def in_still(source: Source) -> list[Sequence[Plate]]:
        picture, reader, plates = read_image(source.path), recipe.reader(), []
        for hit in find_plates(picture, load_detector(recipe.detector), 0, recipe.settings.ignore):
            reading = reader.read_hit(picture, hit) if reader and hit.confidence >= least_read else Reading()
            plates.append(reading.written_on(Plate(0, hit.box, hit.confidence, "detected")))
        return [plates]

    def in_clip(source: Source) -> list[Sequence[Plate]]:
        record = ClipAnalysis(source.path, recipe)()
        return [
            [record.readings.get(plate.track_id, Reading()).written_on(plate) for plate in moment.plates]
            for moment in record.moments
        ]

    with progress_bar("files/s") as bar:
        results = map(in_clip, sources) if are_clips else map_on_threads(in_still, sources)
        tracked = enumerate(bar.track(results, len(sources), description="evaluating"))
        found = {(number, index): plates for number, frames in tracked for index, plates in enumerate(frames)}
    if beyond := labels.keys() - found.keys():
        number, index = min(beyond)
        raise UserError(f"the labels reach frame {index} of {sources[number].path}, which is past its end")
    return found


def evaluate_data(
    data: Path, labels_at: Path | None, recipe: Recipe, folder: OutputFolder, min_iou: float, min_confidence: float
) -> dict[str, float]:
    """The figures. Stills are counted from `min_confidence` up, and clips by every row of every track."""
    pictures, sources, are_clips = judge_data(data, labels_at, recipe, min_iou, min_confidence)
    curve, least = Curve.of(pictures), 0 if are_clips else min_confidence
    precision, recall = curve.at(least)
    figures = {"boxes": sum(len(p.labels) for p in pictures), "precision": precision, "recall": recall}
    figures |= {"ap": curve.average_precision} | (tracking_figures(pictures, min_iou) if are_clips else {})
    plot_curves(folder.claim("precision_recall.png"), {Path(recipe.detector).name: curve})
    write_image(folder.claim("worst_errors.jpg"), error_sheet(pictures, sources, are_clips, least))
    if recipe.read:
        readings = readings_of(pictures, are_clips)
        figures |= reading_figures(readings)
        plot_calibration(folder.claim("calibration.png"), readings)
    return figures
