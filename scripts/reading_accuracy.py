"""How well plates are read: in stills whose labels.csv has a text column, and along the tracks of rendered clips.

python scripts/reading_accuracy.py [STILLS]
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from random import Random

import cv2
import numpy as np

from dashcam_lpd import PlateReader, detect_plates, track_video
from dashcam_lpd.files.tables import read_table
from dashcam_lpd.photos.images import read_image
from dashcam_lpd.reading.fusion import MIN_CONFIDENCE, Look, Reading, fuse
from dashcam_lpd.reading.reader import MIN_WIDTH, TrackReader, legibility
from dashcam_lpd.reading.text import CLASSES, bare
from dashcam_lpd.synthetic.filming import Drive, Script, film
from dashcam_lpd.synthetic.scenery import LANE
from dashcam_lpd.synthetic.vehicles import ModelCar
from dashcam_lpd.vision.preprocess import to_luma


def same(read: str, true: str) -> bool:
    return bare(read).replace("O", "0") == bare(true).replace("O", "0")


def stills(folder: Path, reader: PlateReader) -> None:
    counts, spent_s = Counter[str](), []
    for row in read_table(folder / "labels.csv", ["source", *"xywh", "text"]):
        if row.text("text"):
            picture = read_image(folder / row.text("source"))
            boxes = [hit.box for hit in detect_plates(picture) if hit.box.iou(row.box()) >= 0.4]
            text = reader.read(to_luma(picture), boxes[0]).text if boxes else ""
            counts[
                "right" if same(text, row.text("text")) else "wrong" if text else "no text" if boxes else "missed"
            ] += 1
            luma, start = to_luma(picture), time.thread_time()
            reader.look(luma, row.box())
            spent_s.append(time.thread_time() - start)
    print(f"{dict(counts)}; {counts['right'] / counts.total():.1%} right; {np.median(spent_s) * 1000:.2f} ms a crop")


# Metres to each car at the start and at the end of a clip. A plate is 40 px wide at 8 m.
_RANGES = {"passing": ((7, 9), (3, 5.5)), "distant": ((5.5, 8), (4.5, 8)), "grainy": ((5.5, 8), (4.5, 8))}


def _script(rng: Random, kind: str) -> Script:
    """Three cars. Distant ones stay at the edge of what can be read once it is compressed; passing ones come nearer."""

    def drive(lane: int) -> Drive:
        layout = rng.choice(["AA 999 AA", "AA99 AAA", "AAA 9999", "AA 99/9999"])
        text = "".join(rng.choice(CLASSES.get(mark, mark)) for mark in layout)
        vehicle = ModelCar(text, (rng.uniform(30, 220),) * 3, "van" if "/" in text else "saloon")
        near = 0.65 if "/" in text else 1
        first, last = (near * rng.uniform(*metres) for metres in _RANGES[kind])
        return Drive(vehicle, [(0, lane * LANE * 0.6, first), (2, lane * LANE * 0.65, last)])

    return Script(rng.choice(["day", "night", "tunnel"]), [drive(lane) for lane in (-1, 0, 1)], 2, 15, (768, 432))


def _readings(reader: PlateReader, script: Script, crf: int, grainy: bool) -> Iterator[tuple[str, dict[str, Reading]]]:
    """Each plate's text, with the best guess of fusion and of two single frames."""
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "clip.mp4")
        truth = film(script, clip, 12 if grainy else crf)
        if grainy:  # a sensor's noise, new in every frame, at a bit rate that keeps it
            clean, clip = clip, clip.with_stem("grainy")
            noise = ["-vf", "noise=c0s=30:c0f=t", "-preset", "veryfast", "-crf", "24"]
            subprocess.run(["ffmpeg", "-v", "error", "-i", clean, *noise, clip], check=True)
        texts = TrackReader(reader, forget_after_s=script.seconds, min_confidence=0)
        results = [texts.annotate(result) for result in track_video(clip)]
    final, ids = texts.finish(), {}
    looks: dict[str, list[tuple[float, Look]]] = defaultdict(list)
    for result, plates in zip(results, truth, strict=True):
        luma = result.frame.luma
        for plate, true in product(result.plates, plates):
            if true.required and true.box.iou(plate.box) >= 0.4 and plate.box.w >= MIN_WIDTH:
                ids[true.text] = plate.track_id
                looks[true.text].append((legibility(luma, plate.box), reader.look(luma, plate.box)))
    for text, own in looks.items():
        sharpest, surest = max(own, key=lambda pair: pair[0])[1], max(own, key=lambda pair: pair[1].confidence)[1]
        singles = {"sharpest frame": fuse([sharpest], None, 0), "surest frame": fuse([surest], None, 0)}
        yield text, {"fused": final.get(ids[text], Reading()), **singles}


def rendered(reader: PlateReader, kind: str, clips: int = 100) -> None:
    counts, rng = defaultdict[str, Counter[str]](Counter), Random(0)
    for _ in range(clips):
        for text, readings in _readings(reader, _script(rng, kind), rng.randint(28, 36), kind == "grainy"):
            for name, reading in readings.items():
                wrong, shown = not same(reading.text, text), reading.confidence >= MIN_CONFIDENCE
                counts[name].update({"plates": 1, "misread": wrong, "shown": shown, "shown wrong": shown and wrong})
    for name, own in counts.items():
        print(f"{kind}, {name}: { {key: int(count) for key, count in own.items()} }", flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(1)  # as the command does
    if len(sys.argv) > 1:
        stills(Path(sys.argv[1]), PlateReader())
    else:
        for kind in _RANGES:
            rendered(PlateReader(), kind)
