"""The figures of docs/performance.md on reading. Each option adds its own.

python scripts/reading_accuracy.py [--stills FOLDER]... [--crops FOLDER] [--clips FOLDER --texts CSV] [--timed CLIP]
"""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Annotated, NamedTuple

import cv2
import matplotlib
import numpy as np
import PIL.Image
import typer
from PIL import ImageDraw, ImageFont

from dashcam_lpd import Box, PlateReader, Reading, load_detector, read_plates, track_clips, track_video
from dashcam_lpd.commands.evaluation.texts import bands, reading_figures, same
from dashcam_lpd.core import Corners, Image
from dashcam_lpd.core.geometry import tilted_rectangle
from dashcam_lpd.files.tables import read_table
from dashcam_lpd.photos.images import read_image
from dashcam_lpd.reading.search import search
from dashcam_lpd.reading.text import bare
from dashcam_lpd.training.conv.codec import through_h264
from dashcam_lpd.vision.preprocess import resample

_BADGES = ("TOYOTA", "COROLLA", "E 220", "320d", "GOLF", "HYBRID", "4MATIC", "CX-5", "RAV4", "F-150", "XC90", "GLC 300")
_BADGE_FONTS = ("DejaVuSans-Bold", "DejaVuSans-BoldOblique", "STIXGeneralBol", "DejaVuSans")


class Still(NamedTuple):
    luma: Image
    box: Box
    corners: Corners | None
    text: str


def show(name: str, readings: Sequence[tuple[str, Reading]], *, calibration: bool = False) -> None:
    count, *shares = reading_figures(readings).items()
    print(f"{name}: {count[1]} texts,", ", ".join(f"{figure} {share:.1%}" for figure, share in shares), flush=True)
    for band in bands(readings) if calibration else ():
        print(f"  {band.candidates:5} candidates given {band.probability:.2f}, of which {band.right:.2f} are right")


def stills_in(folder: Path) -> Iterator[Still]:
    """A label may give a tilted plate's own size and its angle, anticlockwise."""
    for row in read_table(folder / "labels.csv", ["source", *"xywh", "text"]):
        if text := bare(row.text("text")):
            box, degrees, corners = row.box(), row.number("angle", 0), None
            if degrees % 90:
                size = row.number("plate_w"), row.number("plate_h")
                corners = tilted_rectangle(box.cx, box.cy, *size, -math.radians(degrees))
            yield Still(read_image(folder / row.text("source"), grey=True), box, corners, text)


def found_and_read(still: Still, detector: str) -> Reading | None:
    plates = read_plates(still.luma, detector=load_detector(detector))
    return next((reading for hit, reading in plates if hit.box.iou(still.box) >= 0.4), None)


def shrunk(still: Still, rng: Random) -> tuple[Image, Box]:
    """From 30 to 80 px wide, and through H.264."""
    scale = min(1, rng.uniform(30, 80) / still.box.w)
    region = Box.around(still.box.cx, still.box.cy, 128 / scale, 64 / scale)
    (coded,) = through_h264([resample(still.luma, region, (128, 64))], rng)
    return coded, Box.around(64, 32, still.box.w * scale, still.box.h * scale)


def hidden(still: Still, other: Still, rng: Random) -> tuple[Image, Box, Box]:
    """With 22% to 45% of the plate behind a piece of another photo; and the boxes of all of it and of what shows."""
    box, luma, side, share = still.box, still.luma.copy(), rng.choice([-1, 1]), rng.uniform(0.22, 0.45)
    thing = resample(other.luma, other.box.moved(0, -3 * other.box.h).grown(3, 3), luma.shape[::-1])
    edge = round(box.cx + side * (0.5 - share) * box.w)
    columns = slice(edge, None) if side > 0 else slice(edge)
    luma[:, columns] = thing[:, columns]
    return luma, box, box.moved(-side * share * box.w / 2, 0).grown(1 - share, 1)


def badged(still: Still, rng: Random) -> tuple[Image, Box]:
    """With a model's name on the bodywork above the plate, in a font that the reader was not taught."""
    place, word, picture = still.box.moved(0, -1.6 * still.box.h), rng.choice(_BADGES), PIL.Image.fromarray(still.luma)
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{rng.choice(_BADGE_FONTS)}.ttf")
    font, pen = ImageFont.truetype(path, place.w / 5.5), ImageDraw.Draw(picture)
    pen.text(place[:2], word, 235 if resample(still.luma, place, (8, 8)).mean() < 140 else 25, font)
    left, top, right, bottom = pen.textbbox(place[:2], word, font)
    return np.array(picture), Box(left, top, right - left, bottom - top).grown(1.12, 1.5)


def measure_spoilt(stills: Sequence[Still], reader: PlateReader) -> None:
    rng, wrong = Random(0), defaultdict[str, list[bool]](list)
    small = [(still.text, reader.read(*shrunk(still, rng))) for still in stills for _ in range(3)]
    show("  shrunk and compressed", small, calibration=True)
    for still in stills:
        luma, whole, seen = hidden(still, rng.choice(stills), rng)
        sights = {"partly hidden, boxed whole": (luma, whole), "partly hidden, boxed as it shows": (luma, seen)}
        for name, sight in (sights | {"badges": badged(still, rng)}).items():
            text = reader.read(*sight).text
            wrong[name].append(bool(text) and not same(text, still.text))
    for name, own in wrong.items():
        print(f"  {name}: a wrong text on {sum(own)} of {len(own)}")


def measure_crops(folder: Path, reader: PlateReader) -> None:
    tracks = defaultdict(list)
    for row in read_table(folder / "labels.csv", ["source", "text"]):
        picture = read_image(folder / row.text("source"))
        tracks[bare(row.text("text"))].append((picture, Box(0, 0, picture.shape[1], picture.shape[0])))
    show(folder.name, [(text, reader.read_track(looks)) for text, looks in tracks.items()])
    start = time.thread_time()
    singles = [(text, reader.read(*look)) for text, looks in tracks.items() for look in looks]
    show(f"  singly, {(time.thread_time() - start) / len(singles) * 1000:.1f} ms each", singles, calibration=True)


def measure_clips(folder: Path, texts: Path, detector: str) -> None:
    vehicles = track_clips(folder, read=True, detector=detector)
    labels = [(row.text("source"), bare(row.text("text"))) for row in read_table(texts, ["source", "text"])]
    first = sure = 0
    for source, text in labels:
        found = [vehicles[match.number] for match in search(text, [vehicle.reading for vehicle in vehicles])]
        is_first = bool(found) and Path(found[0].first.source).name == source
        is_sure = is_first and same(found[0].reading.text, text)
        first, sure = first + is_first, sure + is_sure
        if not is_sure:
            print(f"  {text} has no text:", found[0].reading.candidates[:2] if is_first else "not found")
    others = [car.reading.text for car in vehicles if not any(same(car.reading.text, text) for _, text in labels)]
    print(f"{folder.name}: of {len(labels)}, {first} are found first and {sure} have their text")
    print("  texts that no label has:", *filter(None, others))


def measure_speed(clip: Path, detector: str, reader: PlateReader) -> None:
    def cost(own: PlateReader | None) -> tuple[float, float]:
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        frames = sum(1 for _ in track_video(clip, detector=load_detector(detector), reader=own))
        return frames / (time.perf_counter() - wall_s), (time.process_time() - cpu_s) / frames * 1000

    runs = [(cost(None), cost(reader)) for _ in range(3)]
    for name, own in zip(("tracking", "and reading"), zip(*runs, strict=True), strict=True):
        fps, cpu_ms = map(statistics.median, zip(*own, strict=True))
        print(f"{name}: {fps:.1f} fps, {cpu_ms:.2f} ms of CPU a frame")


def main(
    stills: Annotated[list[Path] | None, typer.Option(help="Labelled photos. The first folder is spoilt too.")] = None,
    crops: Annotated[Path | None, typer.Option(help="Pictures that are only a plate. Each text is a track.")] = None,
    clips: Path | None = None,
    texts: Annotated[Path | None, typer.Option(help="The source and text of each legible plate of the clips.")] = None,
    timed: Path | None = None,
    detector: str = "conv",
) -> None:
    cv2.setNumThreads(1)  # as the command does
    reader = PlateReader()
    for number, folder in enumerate(stills or []):
        plates = list(stills_in(folder))
        found = [found_and_read(still, detector) for still in plates]
        readings = [(still.text, reading or Reading()) for still, reading in zip(plates, found, strict=True)]
        show(f"{folder.name}, {found.count(None)} not found", readings)
        show("  at the labels' boxes", [(still.text, reader.read(*still[:3])) for still in plates])
        if not number:
            measure_spoilt(plates, reader)
    if crops:
        measure_crops(crops, reader)
    if clips and texts:
        measure_clips(clips, texts, detector)
    if timed:
        measure_speed(timed, detector, reader)


if __name__ == "__main__":
    typer.run(main)
