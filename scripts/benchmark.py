"""Speed and memory of whole commands, start-up included. Run it on an idle Linux machine, with ffmpeg.

python scripts/benchmark.py CLIP [CASE...] [--peer COMMAND]

CLIP is 1080p30. The peer's command is given the clip, and must print JSON with its "fps".
"""

import argparse
import json
import os
import shlex
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

import psutil
from rigs import receivers, rtsp_cameras

from dashcam_lpd.base.assets import SAMPLES
from dashcam_lpd.core import Box, Guess, Plate
from dashcam_lpd.footage.clips import Clip, find_clips
from dashcam_lpd.footage.gps.locator import Locator
from dashcam_lpd.footage.sources import Source
from dashcam_lpd.reading.text import ALPHABET
from dashcam_lpd.results.exports import CsvExport
from dashcam_lpd.results.schema import TRACKS, TrackRow
from dashcam_lpd.video.reader import VideoFile
from dashcam_lpd.video.writer import ENCODER_OPTIONS

COMMAND = (sys.executable, "-m", "dashcam_lpd")
RE_ENCODE = f"""
import av, sys
with av.open(sys.argv[1]) as source, av.open("plain.mp4", "w") as copy:
    old = source.streams.video[0]
    new = copy.add_stream("libx264", 30, {ENCODER_OPTIONS!r}, width=old.width, height=old.height, gop_size=60)
    old.thread_type = new.thread_type = "AUTO"
    for frame in source.decode(old):
        frame.pict_type = 0
        copy.mux(new.encode(frame))
    copy.mux(new.encode())
"""

Figures = Iterator[tuple[str, str]]


class Run(NamedTuple):
    seconds: float
    first_row_s: float
    memory_mb: list[float]
    """Sampled twice a second, over all of the command's processes."""
    said: str

    def describe(self, frames: int) -> str:
        return f"{frames / self.seconds:.1f} fps, {self.seconds:.1f} s, peak {max(self.memory_mb):.0f} MB"


def timed(*command: object) -> Run:
    start, first_row_s = time.perf_counter(), 0.0
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    memory, done = [0.0], threading.Event()

    def sample() -> None:
        while not done.wait(0.5):
            try:
                memory.append(sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]) / 1e6)
            except psutil.Error:
                continue

    threading.Thread(target=sample, daemon=True).start()
    for number, _ in enumerate(process.stdout):
        first_row_s = time.perf_counter() - start if number == 1 else first_row_s
    said = process.stderr.read()
    if process.wait():
        sys.exit(said)
    done.set()
    return Run(time.perf_counter() - start, first_row_s, memory, said.strip())


def track(*arguments: object, before: Sequence[str] = ()) -> Run:
    return timed(*before, *COMMAND, "track", *arguments, "--csv", "-")


def ffmpeg(*arguments: object) -> Path:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)
    return Path(str(arguments[-1]))


def count(clip: Path) -> int:
    with VideoFile(clip) as video:
        return video.expected_frames or 0


_LIKE_A_DASHCAM = ("-c:v", "libx264", "-preset", "veryfast", "-bf", "0", "-g", "15")


def headline(clip: Path) -> Figures:
    runs = sorted((track(clip) for _ in range(3)), key=lambda run: run.seconds)
    yield "track, median of 3", f"{runs[1].describe(count(clip))}, first row at {runs[1].first_row_s:.2f} s"
    yield "bench", " ".join(subprocess.check_output([*COMMAND, "bench", clip, "--json"], text=True).split())
    yield "track --read", track(clip, "--read").describe(count(clip))
    yield "track on one core", track(clip, before=("taskset", "-c", "0")).describe(count(clip))
    start = time.perf_counter()
    from dashcam_lpd import track_video

    yield "track_video", f"{sum(1 for _ in track_video(clip)) / (time.perf_counter() - start):.1f} fps"


def small(clip: Path) -> Figures:
    """Jobs so short that start-up counts."""
    part, photo = ffmpeg("-i", clip, "-t", 5, "-c", "copy", "short.mp4"), ffmpeg("-i", clip, "-frames:v", 1, "one.jpg")
    for arguments in (
        "--help",
        f"detect {photo} --read --csv -",
        f"redact {photo} --output safe.jpg",
        f"track {part} --csv -",
        f"track {part} --read --skim --csv -",
        f"track {part} --read --csv short.csv",
        "report short.csv --find *",
        "report short.csv --output page",
        "export short.csv --id 1 --output evidence",
        f"redact {part} --output safe.mp4",
    ):
        yield arguments, f"{timed(*COMMAND, *arguments.split()).seconds:.2f} s"
    for call in f"read_plates(cv2.imread('{photo}'))", f"track_clips('{part}', read=True)":
        yield call, f"{timed(sys.executable, '-c', f'import dashcam_lpd, cv2; dashcam_lpd.{call}').seconds:.2f} s"


def photos(clip: Path) -> Figures:
    Path("photos").mkdir()
    ffmpeg("-i", clip, "-vf", "fps=2", "-frames:v", 80, "-q:v", 3, "photos/%d.jpg")
    large = ffmpeg("-i", "photos/%d.jpg", "-vf", "tile=4x4", "-frames:v", 1, "-q:v", 3, "large.jpg")
    for name, path in ("80 photos", "photos"), ("16 of them as one photo", large):
        run = timed(*COMMAND, "detect", path, "--read", "--csv", "-")
        yield f"detect --read, {name}", f"{run.seconds:.1f} s, peak {max(run.memory_mb):.0f} MB"


def sizes(clip: Path) -> Figures:
    second = ffmpeg("-i", clip, "-t", 2, "-s", "3840x2160", *_LIKE_A_DASHCAM, "-b:v", "60M", "4k_part.mp4")
    four_k = ffmpeg("-stream_loop", 6, "-i", second, "-c", "copy", "4k.mp4")
    yield "4K at 60 Mbit/s", track(four_k).describe(count(four_k))
    tiles = "crop=192:216:570:330,split=10,hstack=10,split=5,vstack=5"
    crowd = ffmpeg("-i", SAMPLES / "night.mp4", "-filter_complex", tiles, *_LIKE_A_DASHCAM, "-b:v", "16M", "crowd.mp4")
    run = track(crowd)
    yield "50 plates in a frame", f"{run.describe(count(crowd))}: {run.said}"


def length(clip: Path) -> Figures:
    long = ffmpeg("-stream_loop", 9, "-i", clip, "-c", "copy", "long.mp4")
    yield "ten times as long", track(long).describe(count(long))


def copies(clip: Path) -> Figures:
    plain = timed(sys.executable, "-c", RE_ENCODE, clip)
    yield "decoding and encoding alone", plain.describe(count(clip))
    for name, run in (
        ("track --video", track(clip, "--video", "annotated.mp4")),
        ("redact", timed(*COMMAND, "redact", clip, "--output", "redacted.mp4")),
    ):
        yield name, f"{run.describe(count(clip))}, {run.seconds / plain.seconds:.2f} times the cost"


def _card(part: Path, clips: int) -> Path:
    folder = Path(f"{part.stem}{clips}")
    folder.mkdir()
    for number in range(clips):
        started_at = datetime(2026, 5, 1) + timedelta(minutes=number)
        os.link(part, folder / f"{started_at:%Y_%m%d_%H%M%S}_{number:04}F.MP4")
    return folder


def cards(clip: Path) -> Figures:
    part = ffmpeg("-i", clip, "-frames:v", 60, "-c", "copy", "part.mp4")
    joined = ffmpeg("-stream_loop", 19, "-i", part, "-c", "copy", "joined.mp4")
    yield "the same footage as one clip", track(joined).describe(count(joined))
    yield "100 clips of 2 s", timed(*COMMAND, "track", _card(part, 100), "--csv", "card.csv").describe(100 * 60)
    # Tiny clips, so that any cost that grows with their number would show.
    tiny = ffmpeg("-i", clip, "-frames:v", 10, "-vf", "crop=640:360:720:380", *_LIKE_A_DASHCAM, "tiny.mp4")
    for clips in (200, 2000):
        yield (
            f"{clips} tiny clips",
            timed(*COMMAND, "track", _card(tiny, clips), "--csv", "card.csv").describe(10 * clips),
        )


def skims(clip: Path) -> Figures:
    long = ffmpeg("-stream_loop", -1, "-i", clip, "-t", 300, "-c", "copy", "five_minutes.mp4")
    hevc = ("-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "keyint=30:bframes=0:open-gop=0:log-level=none")
    part = ffmpeg("-i", clip, "-t", 2, "-s", "3840x2160", *hevc, "-b:v", "40M", "hevc_part.mp4")
    four_k = ffmpeg("-stream_loop", 59, "-i", part, "-c", "copy", "hevc.mp4")
    for name, video in (("five minutes", long), ("two minutes of 4K HEVC", four_k)):
        full, skim = track(video, "--read"), track(video, "--read", "--skim")
        yield f"track --read, {name}", full.describe(count(video))
        yield "with --skim", f"{skim.describe(count(video))}, {full.seconds / skim.seconds:.1f} times as fast"


def _gps_box(seconds: int) -> bytes:
    """As BlackVue stores its fixes, which exiftool is then asked for."""
    sentence = "[{0}000]$GPRMC,0000{1:02}.00,A,5200.{1:02}000,N,00100.00000,E,48.0,0.0,010526,,,A*00\r\n\n".format
    text = "".join(sentence(1_777_593_600 + second, second) for second in range(seconds)).encode()
    return struct.pack(">I4sI4s", len(text) + 16, b"free", len(text) + 8, b"gps ") + text


def _cpu_s() -> float:
    """Of this process and of those that it has waited for."""
    return sum(os.times()[:4])


def period(clip: Path) -> Figures:
    minute = ffmpeg("-stream_loop", -1, "-i", clip, "-t", 60, "-c", "copy", "minute.mp4")
    with minute.open("ab") as file:
        file.write(_gps_box(60))
    before_s = _cpu_s()
    alone = track(two := _card(minute, 2))
    tracked_s, locator = _cpu_s(), Locator(clips := find_clips([two]))
    fixes = sum(len(route.fixes) for clip in clips if (route := locator.located(clip).route))
    locating_s = _cpu_s() - tracked_s
    share = locating_s / (tracked_s - before_s - locating_s)
    yield f"{fixes} fixes in two clips", f"{locating_s:.2f} s of CPU, which adds {share:.1%}"
    chosen = track(_card(minute, 500), "--from", "4:10:20", "--to", "4:12:20")
    yield "two minutes alone", alone.describe(2 * count(minute))
    yield (
        "out of 500 clips",
        f"{chosen.describe(2 * count(minute))}, {chosen.seconds / alone.seconds:.2f} times the cost",
    )


def _table(vehicles: int, rows: int) -> Path:
    """As `track --read` writes it, with 20 vehicles in each clip and five candidates for each."""
    path, random = Path("run.csv"), Random(0)
    with path.open("w", newline="") as file:
        export = CsvExport(file, TRACKS)
        for number in range(vehicles):
            at = datetime(2026, 5, 1) + timedelta(minutes=number // 20)
            name = Path(f"{at:%Y_%m%d_%H%M%S}_{number // 20:04}F.MP4")
            clip = Clip(Source("card" / name, name), "front", at, started_at_from="name")
            texts = ["".join(random.choices(ALPHABET, k=7)) for _ in range(5)]
            texts[0] = "AB12CDE" if number == vehicles - 1 else texts[0]
            guesses = tuple(map(Guess, texts, (0.93, 0.03, 0.02, 0.01, 0.005)))
            plate = Plate(number + 1, Box(627.5, 404.9, 43.6, 14.8), 0.99, "detected", *guesses[0], guesses)
            frames = range(number % 20 * 90, number % 20 * 90 + rows)
            export.write([TrackRow(clip.place(frame, frame / 30), plate) for frame in frames])
    return path


def search(_: Path) -> Figures:
    for rows in (1, 30):
        table, seconds = _table(20_000, rows), []
        for _run in range(5):
            seconds.append(timed(*COMMAND, "report", table, "--find", "AB12CDE").seconds)
        size = f"{table.stat().st_size / 1e6:.0f} MB"
        yield f"report --find, 20,000 vehicles in {size}", f"{median(seconds):.2f} s, median of 5"


def _by_tenths(run: Run) -> str:
    tenth = len(run.memory_mb) // 10
    return " ".join(f"{median(run.memory_mb[part * tenth : (part + 1) * tenth]):.0f}" for part in range(10)) + " MB"


def live(clip: Path, seconds: int = 600) -> Figures:
    """It needs a display; xvfb-run gives one."""
    long = ffmpeg("-stream_loop", seconds * 30 // count(clip), "-i", clip, "-c", "copy", "live.mp4")
    run = timed(*COMMAND, "live", long, "--seconds", seconds, "--csv", "live.csv", "--status-seconds", 0)
    yield f"live for {seconds} s", f"{run.said}; memory by tenths {_by_tenths(run)}"


def _site(footage: Path, cameras: int, seconds: int, *options: object) -> str:
    """RTSP cameras, with reading, a watch list, events and both kinds of delivery."""
    Path("watch.txt").write_text("HF59LPD\n1VQ*\n")
    with rtsp_cameras(footage, cameras, 10) as sources, receivers() as delivery:
        before = sum(os.times()[2:4])
        outputs = "--no-show", "--events", "events.jsonl", "--watch", "watch.txt", "--status-seconds", 0, *delivery
        run = timed(*COMMAND, "live", *sources, *outputs, "--seconds", seconds, *options)
        cores = (sum(os.times()[2:4]) - before) / run.seconds
    said = [line for line in run.said.splitlines() if not line.startswith("match:")]
    return f"{'; '.join(said)}; {cores:.2f} cores; memory by tenths {_by_tenths(run)}"


def cameras(clip: Path, seconds: int = 300) -> Figures:
    footage = ffmpeg("-i", clip, "-an", "-vf", "fps=15,scale=1280:720", *_LIKE_A_DASHCAM, "-b:v", "3M", "720p.mp4")
    yield f"four 720p15 cameras for {seconds} s", _site(footage, 4, seconds)


def endurance(clip: Path, seconds: int = 1800) -> Figures:
    """The samples come round again only after they are forgotten, so that events keep coming."""
    inputs = [word for path in (*sorted(SAMPLES.glob("*.mp4")), clip) for word in ("-t", 20, "-i", path)]
    parts = "".join(f"[{number}:v]fps=10,crop=640:360:560:ih/3,setsar=1[{number}];" for number in range(4))
    joined = "-filter_complex", f"{parts}[0][1][2][3]concat=4"
    footage = ffmpeg(*inputs, *joined, "-an", *_LIKE_A_DASHCAM, "-crf", 20, "360p.mp4")
    kept = "--video", "site.mp4", "--segment-minutes", 1, "--crops", "crops", "--keep-days", 0.002, "--csv", "site.csv"
    yield f"two 360p10 cameras for {seconds} s", _site(footage, 2, seconds, *kept)


def matches(_: Path) -> Figures:
    script = Path(__file__).with_name("event_accuracy.py")
    yield "the samples, played live", subprocess.check_output([sys.executable, script, SAMPLES], text=True).strip()


_LASTING = (live, cameras, endurance)
CASES: dict[str, Callable[..., Figures]] = {
    case.__name__: case
    for case in (headline, small, photos, sizes, length, copies, cards, skims, period, search, *_LASTING, matches)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--peer")
    parser.add_argument("--seconds", type=int, help="how long the live cases last")
    arguments = parser.parse_args()
    clip = arguments.clip.resolve()
    if arguments.peer:
        print(
            "peer:",
            json.loads(subprocess.check_output([*shlex.split(arguments.peer), clip]).splitlines()[-1]),
            flush=True,
        )
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for case in arguments.cases or CASES:
            lasting = [arguments.seconds] if arguments.seconds and CASES[case] in _LASTING else []
            for name, figure in CASES[case](clip, *lasting):
                print(f"{name}: {figure}", flush=True)


if __name__ == "__main__":
    main()
