import csv
import json
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

import av
import cv2
import pytest

from dashcam_lpd import Box

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "sample_videos"
GATE = json.loads((ROOT / "tests/accuracy_gate.json").read_text())
COMMAND = [sys.executable, "-m", "dashcam_lpd"]


def shared_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is real footage, which is not part of the project, and is absent")
    return path


def ffmpeg(*arguments):
    *options, output = map(str, arguments)
    quick = ["-preset", "ultrafast"] if output.lower().endswith((".mp4", ".ts")) and "-preset" not in options else []
    subprocess.run(["ffmpeg", "-v", "error", "-y", *options, *quick, f"file:{output}"], check=True, capture_output=True)
    return Path(output)


def probe(path):
    command = ["ffprobe", "-v", "error", "-show_streams", "-show_format", "-of", "json", f"file:{path}"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def decode(path, pixel_format="gray"):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format=pixel_format) for frame in container.decode(video=0)]


def with_rotation_tag(source, degrees, path):
    with av.open(str(source)) as old, av.open(path, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in old.demux(video=0):
            if packet.size:
                packet.stream = stream
                new.mux(packet)
    return path


def frame_times(path):
    with av.open(str(path)) as container:
        times = [frame.time for frame in container.decode(video=0)]
    return [time_s - times[0] for time_s in times]


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def events_in(path):
    """Those whose lines are whole."""
    return [json.loads(line) for line in Path(path).read_text().split("\n")[:-1]] if Path(path).exists() else []


def box_of(row):
    return Box(*(float(row[name]) for name in "xywh"))


def by_frame(rows):
    frames = defaultdict(list)
    for row in rows:
        frames[int(row["frame"])].append(row)
    return frames


def agreement(rows, expected, min_iou=0.6):
    """The share of rows, on both sides, that have a twin in the other."""
    others = by_frame(expected)
    twins = sum(any(box_of(row).iou(box_of(o)) > min_iou for o in others[int(row["frame"])]) for row in rows)
    return 2 * twins / (len(rows) + len(expected))


def ids_of(rows):
    return {row["track_id"] for row in rows}


def detail_left(before, after, box):
    """The share of the characters' fine detail that is still there."""
    area = box.grown(0.8, 0.6).slices(*before.shape[::-1])
    old, new = (crop - cv2.blur(crop, (7, 1)) for crop in (before[area].astype(float), after[area].astype(float)))
    return (old * new).sum() / ((old * old).sum() + old.size)


def readable_ids(clip, copy, tracked):
    before, after = decode(clip), decode(copy)
    rows = rows_of(tracked)
    return {
        r["track_id"] for r in rows if detail_left(before[int(r["frame"])], after[int(r["frame"])], box_of(r)) > 0.25
    }


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def line_count(path):
    return Path(path).read_bytes().count(b"\n") if Path(path).exists() else 0


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **{"stderr": subprocess.PIPE, "text": True, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask_cluster(workers, folder):
    """On loopback. Gives the scheduler's address and the workers' processes."""
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address, local = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    scheduler = [*dask, "scheduler", *local, "--port", port, "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:
        _, *processes = (
            stack.enter_context(running(*command, stderr=subprocess.DEVNULL, cwd=folder))
            for command in [scheduler, *[worker] * workers]
        )
        wait_for(lambda: is_listening(port))
        yield address, processes


def write_nmea(path, start, seconds):
    """A drive south from 33° S, 70.5° W, by 0.0001° a second and at 20 knots."""
    sentence = "$GPRMC,{0:%H%M%S}.00,A,33{1:07.4f},S,07030.0000,W,20.0,180.0,{0:%d%m%y},,,A*00\r\n".format
    path.write_text("".join(sentence(start + timedelta(seconds=second), second * 0.006) for second in seconds))
    return path
