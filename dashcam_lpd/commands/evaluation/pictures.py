"""An evaluation's pictures: the precision-recall plot, and a sheet of the worst errors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from ...core import Box, Image
from ...files.writing import whole_file
from ...footage.sources import Source
from ...photos.images import read_image
from ...results.sheets import close_up, contact_sheet
from ...video.reader import VideoFile
from .scoring import Curve, Judged

_WORST = 24  # of each kind
_COLOURS = {"missed": (0, 200, 255), "false": (60, 60, 255)}


class _Error(NamedTuple):
    kind: str
    source: int
    frame: int
    box: Box
    weight: float


def plot_curves(path: Path, curves: dict[str, Curve]) -> None:
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    lines = [axes.plot(curve.recall, curve.precision)[0] for curve in curves.values()]
    legend = axes.legend(
        lines, [f"{name}: AP {c.average_precision:.3f}" for name, c in curves.items()], loc="lower left"
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # a model's file name may hold dollar signs
    axes.grid(alpha=0.3)
    with whole_file(path) as draft:
        figure.savefig(draft, format="png", dpi=110)


def _errors(pictures: Sequence[Judged], min_confidence: float) -> Iterator[tuple[int, _Error]]:
    """Each with its track's id. Large misses and sure false alarms weigh most."""
    for picture in pictures:
        sure = [pair for pair in zip(picture.found, picture.hits, strict=True) if pair[0].confidence >= min_confidence]
        for plate, hit in sure:
            if not hit:
                yield plate.track_id, _Error("false", picture.source, picture.frame, plate.box, plate.confidence)
        for label in picture.labels:
            if label not in [hit for _, hit in sure]:
                yield label.track_id, _Error("missed", picture.source, picture.frame, label.box, label.box.w)


def error_sheet(pictures: Sequence[Judged], sources: Sequence[Source], are_clips: bool, min_confidence: float) -> Image:
    runs = defaultdict(list)
    for number, (track_id, error) in enumerate(_errors(pictures, min_confidence)):
        runs[error.kind, error.source, track_id if are_clips else number].append(error)
    ranked = sorted(runs.values(), key=lambda run: -sum(error.weight for error in run))
    worst = [run for kind in _COLOURS for run in [run for run in ranked if run[0].kind == kind][:_WORST]]
    shown = [run[len(run) // 2] for run in worst]
    tiles: dict[_Error, Image] = {}
    for source in {error.source for error in shown}:
        wanted = [error for error in shown if error.source == source]
        for index, picture in _pictures(sources[source].path, {error.frame for error in wanted}, are_clips):
            tiles |= {e: close_up(picture, e.box, _COLOURS[e.kind]) for e in wanted if e.frame == index}
    captions = [
        f"{e.kind} {len(run)}x, frame {e.frame}" if are_clips else f"{e.kind}, {e.box.w:.0f} px"
        for e, run in zip(shown, worst, strict=True)
    ]
    captioned = [(tiles[e], caption, sources[e.source].path.name) for e, caption in zip(shown, captions, strict=True)]
    return contact_sheet(captioned, "No errors")


def _pictures(path: Path, frames: set[int], is_clip: bool) -> Iterator[tuple[int, Image]]:
    if not is_clip:
        yield 0, read_image(path)
        return
    with VideoFile(path) as video:
        for _, frame in zip(range(max(frames) + 1), video.frames(), strict=False):
            if frame.index in frames:
                yield frame.index, frame.bgr()
