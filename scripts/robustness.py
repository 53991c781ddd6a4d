"""Tracking accuracy on spoilt copies of labelled clips. It needs ffmpeg.

python scripts/robustness.py CLIPS [SCRATCH]
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from dashcam_lpd.video.reader import VideoFile

# Each is an ffmpeg filter and the H.264 quality that it is saved at.
SPOILERS = {
    "darkened": ("lutyuv=y='16+pow(max(val-16,0)/219,1.5)*219*0.4'", 20),
    "fogged": ("lutyuv=y='val*0.4+115':u='val*0.4+77':v='val*0.4+77'", 20),
    "motion-blurred": ("avgblur=sizeX=3:sizeY=1", 20),
    "compressed": ("null", 38),
    "10 fps": ("framestep={step}", 20),
}


def spoil(clips: Path, folder: Path, spoiler: str, quality: int) -> None:
    folder.mkdir(parents=True)
    steps = {}
    for clip in sorted(clips.glob("*.mp4")):
        with VideoFile(clip) as video:
            steps[clip.name] = step = max(1, int(video.fps / 10 + 0.5)) if "{step}" in spoiler else 1
        encoding = [
            "-fps_mode",
            "passthrough",
            "-preset",
            "ultrafast" if quality < 30 else "veryfast",
            "-crf",
            str(quality),
        ]
        command = ["ffmpeg", "-v", "error", "-i", str(clip), "-an", "-vf", spoiler.format(step=step), *encoding]
        subprocess.run([*command, folder / clip.name], check=True)
    with (clips / "labels.csv").open(newline="") as old, (folder / "labels.csv").open("w", newline="") as new:
        rows = csv.DictReader(old)
        writer = csv.DictWriter(new, rows.fieldnames or [])
        writer.writeheader()
        for row in rows:
            frame, skipped = divmod(int(row["frame"]), steps[row["source"]])
            if not skipped:
                writer.writerow(row | {"frame": frame})


def main(clips: Path, scratch: Path) -> None:
    for name, (spoiler, quality) in SPOILERS.items():
        if not (scratch / name).exists():
            spoil(clips, scratch / name, spoiler, quality)
        command = [sys.executable, "-m", "dashcam_lpd", "evaluate", str(scratch / name), "--json"]
        figures = subprocess.run([*command, "--output", scratch / "pictures"], check=True, capture_output=True).stdout
        print(f"{name}: {json.loads(figures)}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) > 2 else temporary))
