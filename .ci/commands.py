"""Runs an installed `dashcam-lpd` with warnings as errors. The arguments name the checks, which are functions here."""

import _thread
import csv
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import av

from dashcam_lpd.base.assets import SAMPLES
from dashcam_lpd.batch.local import LocalExecutor
from dashcam_lpd.files.guard import Guard

CLIP, PLATE = SAMPLES / "day.mp4", "HF59LPD"
# On Windows the wheel is only unpacked, so it has no launcher.
COMMAND = (
    [sys.executable, "-m", "dashcam_lpd"] if os.name == "nt" else [Path(sysconfig.get_path("scripts"), "dashcam-lpd")]
)


def lpd(*arguments, status=0):
    """What the command printed. A warning from a finaliser is only printed, not raised."""
    environment = os.environ | {"PYTHONWARNINGS": "error"}
    done = subprocess.run([*COMMAND, *arguments], env=environment, input="", capture_output=True, encoding="utf-8")
    said = done.stdout + done.stderr
    assert done.returncode == status, said
    assert "Warning" not in said and "Traceback" not in said, said
    return said


def frames_in(path):
    with av.open(path) as video:
        return sum(1 for _ in video.decode(video=0))


def stills():
    """A folder of labelled frames from the sample."""
    Path("stills").mkdir()
    with av.open(CLIP) as video:
        for index, frame in enumerate(video.decode(video=0)):
            if index % 20 == 0:
                frame.to_image().save(f"stills/{index}.jpg")
    with (SAMPLES / "labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["source"] == CLIP.name and int(row["frame"]) % 20 == 0]
    lines = ["{frame}.jpg,{x},{y},{w},{h},{required}".format(**row) for row in rows]
    Path("stills/labels.csv").write_text("\n".join(["source,x,y,w,h,required", *lines]))
    return "stills"


def track():
    lpd("track", CLIP, "--read", "--csv", "tracks.csv", "--video", "seen.mkv")
    assert PLATE in Path("tracks.csv").read_text()
    assert frames_in("seen.mkv") == frames_in(CLIP)


def detect():
    assert PLATE in lpd("detect", stills(), "--read", "--csv", "-")


def live():
    lpd(
        "live",
        CLIP,
        "--no-show",
        "--seconds",
        "2",
        "--csv",
        "live.csv",
        "--video",
        "live.mp4",
        "--events",
        "live.jsonl",
    )
    assert '"event": "vehicle"' in Path("live.jsonl").read_text()
    assert frames_in("live.mp4")


def redact():
    lpd("redact", CLIP, "--output", "safe.mp4")
    assert frames_in("safe.mp4") == frames_in(CLIP)


def report():
    lpd("report", CLIP, "--output", "report")
    assert PLATE in Path("report/index.html").read_text(encoding="utf-8")


def export():
    lpd("export", CLIP, "--find", PLATE, "--output", "evidence")
    assert PLATE in Path("evidence/index.html").read_text(encoding="utf-8")
    assert frames_in("evidence/excerpt_1.mp4") == frames_in("evidence/excerpt_1_boxed.mp4")


def app():
    """The page and its scripts are in the wheel, and the server is in the plain install."""
    environment = os.environ | {"PYTHONWARNINGS": "error", "XDG_CACHE_HOME": str(Path.cwd())}
    command = [*COMMAND, "app", CLIP, "--no-browser", "--output", "made"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            address, opener = process.stdout.readline().strip(), build_opener(ProxyHandler({}))
            for path in ("", "code/app/page/main.js", "code/commands/report/vehicles.css"):
                assert opener.open(address + path).read()
            while (state := json.load(opener.open(f"{address}state")))["headway"]:
                time.sleep(0.2)
            assert PLATE in str(state["listings"])
        finally:
            process.terminate()
    assert process.returncode == 0


def train():
    lpd("train", "mct", stills(), "--stages", "1", "--output", "mine.npz")
    assert Path("mine.npz").exists()


def evaluate():
    assert "recall" in lpd("evaluate", stills(), "--output", "scores")


def bench():
    assert "fps" in lpd("bench")


def non_latin_path():
    shutil.copy(CLIP, "запись.mp4")
    assert "запись.mp4" in lpd("report", "запись.mp4", "--find", PLATE)


def drive_root():
    """For Wine alone, where C: is a scratch folder."""
    lpd("redact", stills(), "--output", "C:\\", "--jobs", "2")
    assert Path("C:/0.jpg").exists()


def held_output():
    Path("held.csv").write_text("older")
    with Path("held.csv").open():
        assert "held.csv: it is open in another program" in lpd("track", CLIP, "--csv", "held.csv", status=1)
    with subprocess.Popen([*COMMAND, "track", CLIP, "--csv", "held.csv"], stderr=subprocess.PIPE, text=True) as process:
        while not Path("held.csv.partial").exists():
            assert process.poll() is None
        with Path("held.csv").open():
            assert "held.csv: not replaced (it is open in another program)" in process.communicate()[1]
    assert Path("held.csv").read_text() == "older"
    assert Path("held-2.csv").read_text().count("\n") > frames_in(CLIP)


def second_run():
    with Guard() as first:
        first.claim_folder(Path("safe"))
        assert "another run is writing it" in lpd("redact", CLIP, "--output", "safe", status=1)
    assert not Path("safe").exists()


def workers():
    """More are allowed than Windows' own pool takes, and Ctrl-C ends them in the middle of a job."""
    executor = LocalExecutor(100)
    with suppress(KeyboardInterrupt), executor.running(100, None) as slots:
        assert (slots, executor.submit(partial(abs, -3))()) == (100, 3)
        endless = executor.submit(partial(time.sleep, 3600))
        threading.Timer(1, _thread.interrupt_main).start()
        endless()
    assert not multiprocessing.active_children()


if __name__ == "__main__":
    assert SAMPLES.is_relative_to(sys.prefix), f"{SAMPLES} is not the installed copy"
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            globals()[name]()
        print(f"{name}: passed", flush=True)
