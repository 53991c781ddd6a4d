"""How well tracks of plate crops are read, and how honest the probabilities are. `evaluate --read` does the rest.

python scripts/reading_accuracy.py CROPS

CROPS holds pictures that are each only a plate, and a labels.csv with source and text. Each text is one track.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2

from dashcam_lpd import Box, PlateReader, Reading
from dashcam_lpd.commands.evaluation.texts import bands, reading_figures
from dashcam_lpd.files.tables import read_table
from dashcam_lpd.photos.images import read_image
from dashcam_lpd.reading.text import bare


def show(name: str, readings: list[tuple[str, Reading]]) -> None:
    print(name, {figure: round(value, 3) for figure, value in reading_figures(readings).items()})
    for count, probability, right in bands(readings):
        print(f"  {count:5} candidates given {probability:.2f}, of which {right:.2f} are right")


if __name__ == "__main__":
    cv2.setNumThreads(1)  # as the command does
    folder, reader, tracks = Path(sys.argv[1]), PlateReader(), defaultdict(list)
    for row in read_table(folder / "labels.csv", ["source", "text"]):
        picture = read_image(folder / row.text("source"))
        tracks[bare(row.text("text"))].append((picture, Box(0, 0, picture.shape[1], picture.shape[0])))
    show("Tracks", [(text, reader.read_track(looks)) for text, looks in tracks.items()])
    start = time.thread_time()
    singles = [(text, reader.read(*look)) for text, looks in tracks.items() for look in looks]
    show(f"Single crops, {(time.thread_time() - start) / len(singles) * 1000:.1f} ms each", singles)
