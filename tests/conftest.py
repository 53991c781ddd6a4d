import os
import signal
import subprocess
import time

import cv2
import pytest
from browsers import browser, hand, page, press  # noqa: F401
from helpers import SAMPLES, ffmpeg
from hypothesis import settings

from dashcam_lpd import cli

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts a background job with Ctrl-C ignored
cv2.setNumThreads(1)
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lpd(capfd):
    """Runs the command line in this process, and checks its exit status."""

    def run(*arguments, status=0):
        capfd.readouterr()
        code = cli.run([str(argument) for argument in arguments])
        said = capfd.readouterr()
        assert code == status, said.err
        return said

    return run


@pytest.fixture
def refused(lpd):
    """Checks that a command fails with one line that holds the given words."""

    def run(words, *arguments, status=1):
        [line] = lpd(*arguments, status=status).err.splitlines()
        assert line.startswith("error: ")
        assert words in line

    return run


@pytest.fixture(scope="session")
def drive(tmp_path_factory):
    """Six seconds of the tunnel sample, cut down to 640×360."""
    path = tmp_path_factory.mktemp("clips") / "drive.mp4"
    ffmpeg("-i", SAMPLES / "tunnel.mp4", "-vf", "crop=640:360:560:240", "-crf", "16", "-g", "15", "-bf", "0", path)
    return path


@pytest.fixture(scope="session")
def clip(tmp_path_factory, drive):
    """The first two seconds of `drive`, with sound. Two plates are in view throughout."""
    path = tmp_path_factory.mktemp("clips") / "clip.mp4"
    ffmpeg("-i", drive, "-f", "lavfi", "-i", "sine", "-t", "2", "-crf", "16", "-g", "15", path)
    return path


@pytest.fixture(scope="session")
def long_clip(clip, tmp_path_factory):
    """Minutes of one still frame with two plates."""
    second = tmp_path_factory.mktemp("clips") / "second.mp4"
    ffmpeg("-i", clip, "-vf", "loop=29:1:0", "-frames:v", "30", "-an", "-crf", "16", "-g", "10", second)
    return ffmpeg("-stream_loop", "200", "-i", second, "-c", "copy", second.with_name("long.mkv"))


@pytest.fixture(scope="session")
def still(tmp_path_factory):
    path = tmp_path_factory.mktemp("stills") / "night.png"
    ffmpeg("-ss", "3", "-i", SAMPLES / "night.mp4", "-frames:v", "1", path)
    return path


@pytest.fixture(scope="session")
def display():
    """A real X server with a window manager."""
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1600x1000x24", "-nolisten", "tcp"]
    server = subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        environment = os.environ | {"DISPLAY": f":{pipe.readline().strip()}"}
    manager = subprocess.Popen(["openbox"], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    time.sleep(0.5)
    yield environment
    for process in (manager, server):
        process.terminate()
        process.wait()
