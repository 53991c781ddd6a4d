"""Judging readings against the labels' texts, and their probabilities against how often they are right."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ...files.writing import whole_file
from ...reading.fusion import Reading
from .scoring import Judged

_EDGES = (0, 0.1, 0.4, 0.6, 0.8, 0.95, 1.001)  # so that there are bands round 0.5, 0.7 and 0.9


class Band(NamedTuple):
    """The candidates whose probabilities are near one another."""

    candidates: int
    probability: float
    right: float


def same(read: str, true: str) -> bool:
    """Labels cannot be trusted to tell O from 0."""
    return read.replace("O", "0") == true.replace("O", "0")


def readings_of(pictures: Sequence[Judged], are_clips: bool) -> list[tuple[str, Reading]]:
    """Each labelled text with its reading, which is empty if it was missed. In a clip, that of its longest track."""
    texts, readings = {}, defaultdict[object, Counter[Reading]](Counter)
    for picture in pictures:
        found = dict(zip(picture.hits, picture.found, strict=True))
        for label in picture.labels:
            plate = picture.source, label.track_id if are_clips else label.box
            if label.text:
                texts[plate] = label.text
            if label in found:
                readings[plate][Reading.on(found[label])] += 1
    return [
        (text, max(readings[plate], key=readings[plate].__getitem__, default=Reading()))
        for plate, text in texts.items()
    ]


def bands(readings: Sequence[tuple[str, Reading]]) -> list[Band]:
    guesses = np.array([(p, same(text, true)) for true, reading in readings for text, p in reading.candidates]).reshape(
        -1, 2
    )
    places = np.digitize(guesses[:, 0], _EDGES)
    return [
        Band(int((places == place).sum()), *guesses[places == place].mean(0).tolist()) for place in np.unique(places)
    ]


def reading_figures(readings: Sequence[tuple[str, Reading]]) -> dict[str, float]:
    outcomes = {
        "first_right": [same(reading.best.text, true) for true, reading in readings],
        "among_candidates": [any(same(text, true) for text, _ in reading.candidates) for true, reading in readings],
        "sure_right": [same(reading.text, true) for true, reading in readings],
        "sure_wrong": [bool(reading.text) and not same(reading.text, true) for true, reading in readings],
    }
    return {"texts": len(readings)} | {name: sum(own) / len(own) for name, own in outcomes.items()}


def plot_calibration(path: Path, readings: Sequence[tuple[str, Reading]]) -> None:
    figure, own = Figure(figsize=(5, 5), layout="constrained"), bands(readings)
    axes = figure.add_subplot(xlabel="Probability given", ylabel="Share right", xlim=(-0.05, 1.05), ylim=(-0.05, 1.08))
    axes.set_title("Candidates by probability, with their number")
    axes.plot([0, 1], [0, 1], "--", color="grey")
    axes.plot([band.probability for band in own], [band.right for band in own], "o-")
    for count, *point in own:
        axes.annotate(f"{count:,}", (point[0], point[1]), (0, 7), textcoords="offset points", ha="center")
    axes.grid(alpha=0.3)
    with whole_file(path) as draft:
        figure.savefig(draft, format="png", dpi=110)
