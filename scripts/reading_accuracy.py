"""How well plates are read: in stills whose labels.csv has a text column, and along the tracks of rendered clips.

python scripts/reading_accuracy.py [STILLS]
"""

import string
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import numpy as np

from dashcam_lpd import PlateReader, detect_plates, track_video
from dashcam_lpd.images import read_image
from dashcam_lpd.preprocess import to_luma
from dashcam_lpd.reading.fusion import Look, fuse
from dashcam_lpd.reading.reader import MIN_WIDTH
from dashcam_lpd.reading.text import bare
from dashcam_lpd.synthetic.filming import Drive, Script, film
from dashcam_lpd.synthetic.scenery import LANE
from dashcam_lpd.synthetic.vehicles import Vehicle
from dashcam_lpd.tables import read_table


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


def _script(rng: Random) -> Script:
    """Three cars whose plates are 40 to 65 px wide: at the edge of what can be read once it is compressed."""

    def drive(lane: int) -> Drive:
        layout = rng.choice(["AA 999 AA", "AA99 AAA", "AAA 9999", "AA 99/9999"])
        text = "".join(rng.choice({"A": string.ascii_uppercase, "9": string.digits}.get(mark, mark)) for mark in layout)
        vehicle = Vehicle(text, (rng.uniform(30, 220),) * 3, "van" if "/" in text else "saloon")
        near = 0.65 if "/" in text else 1
        return Drive(
            vehicle,
            [(0, lane * LANE * 0.6, near * rng.uniform(5.5, 8)), (2, lane * LANE * 0.65, near * rng.uniform(4.5, 8))],
        )

    return Script(rng.choice(["day", "night", "tunnel"]), [drive(lane) for lane in (-1, 0, 1)], 2, 15, (768, 432))


def rendered(reader: PlateReader, clips: int = 30) -> None:
    """The best single frame is the one that the reader is surest of. Giving no text counts as an error for both."""
    counts, rng = Counter[str](), Random(0)
    for _ in range(clips):
        with tempfile.TemporaryDirectory() as folder:
            truth = film(_script(rng), Path(folder, "clip.mp4"), crf=rng.randint(28, 36))
            results = list(track_video(Path(folder, "clip.mp4"), reader=reader))
        looks: dict[str, list[Look]] = defaultdict(list)
        fused = {}
        for result, plates in zip(results, truth, strict=True):
            for plate in result.plates:
                for true in (true for true in plates if true.required and true.box.iou(plate.box) >= 0.4):
                    fused[true.text] = plate.text
                    if plate.box.w >= MIN_WIDTH:
                        looks[true.text].append(reader.look(result.frame.luma, plate.box))
        for text, own in looks.items():
            single = fuse([max(own, key=lambda look: look.confidence)]).text
            for name, read in (("fused", fused[text]), ("best frame", single)):
                counts[f"{name}: {'right' if same(read, text) else 'wrong' if read else 'no text'}"] += 1
    print(f"rendered: {dict(sorted(counts.items()))}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        stills(Path(sys.argv[1]), PlateReader())
    else:
        rendered(PlateReader())
