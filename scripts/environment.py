"""Setting up a fresh machine: a virtual environment in `.venv`, and on Debian or Ubuntu the system's packages.

Only the standard library may be imported here.
"""

import ctypes.util
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
OLDEST, NEWEST = (3, 11), (3, 14)
"""The Pythons that every locked package has wheels for."""
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


class Needs(NamedTuple):
    lock: Path
    distributions: Sequence[str]
    """If the running Python has these, it is used as it is."""
    packages: dict[str, str]
    """Debian's packages, each with a library or program that shows it to be there."""


_LIBRARIES = {"libgl1": "GL", "libglib2.0-0": "glib-2.0", "libsm6": "SM", "libxext6": "Xext"}
_TO_RUN = _LIBRARIES | {"libimage-exiftool-perl": "exiftool"}
_PROGRAMS = {"xvfb": "Xvfb", "iproute2": "ip", "mosquitto": "mosquitto_passwd", "firefox-esr": "firefox"} | {
    name: name for name in ("ffmpeg", "xdotool", "openbox", "chromium", "strace", "openssl")
}
_CORE = (
    "dashcam-lpd",
    "av",
    "numba",
    "onnxruntime",
    "opencv-contrib-python",
    "pillow-heif",
    "platformdirs",
    "psutil",
    "pyqtree",
    "rich",
    "starlette",
    "typer",
    "uvicorn",
)

RUN = Needs(ROOT / "requirements/run.lock", _CORE, _TO_RUN)
TEST = Needs(
    ROOT / "requirements/test.lock",
    (
        *_CORE,
        "pytest",
        "pytest-xdist",
        "hypothesis",
        "playwright",
        "trackeval",
        "motrics",
        "distributed",
        "globox",
        "paho-mqtt",
        "urllib3",
    ),
    _TO_RUN | _PROGRAMS,
)


def _has(distribution: str) -> bool:
    return any(True for _ in metadata.distributions(name=distribution))


def _call(*command: object) -> None:
    if subprocess.call([str(part) for part in command], stdout=sys.stderr):
        sys.exit(f"error: set-up failed at: {' '.join(map(str, command))}")


def install_packages(packages: dict[str, str]) -> None:
    """Install those of Debian's packages that are missing. At a terminal, the user is asked first."""
    if not shutil.which("apt-get"):
        return
    missing = [name for name, sign in packages.items() if not (shutil.which(sign) or ctypes.util.find_library(sign))]
    if not missing:
        return
    sudo = ["sudo"] if os.geteuid() else []
    shown = " ".join([*sudo, "apt-get", "install", *missing])
    print(f"Some of the system's packages are missing. To get them, set-up runs: {shown}", file=sys.stderr)
    if sys.stdin.isatty():
        print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            sys.exit("Nothing was installed. Install those packages yourself, then run this again.")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    _call(*apt, "update")
    _call(*apt, "install", "-y", "--no-install-recommends", *missing)


def run_to_its_end(command: Sequence[str]) -> int:
    """Ctrl-C reaches the child too. Left to itself, `subprocess` would kill it before it has saved its work."""
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def _set_up(needs: Needs) -> None:
    if not PYTHON.exists() and sys.version_info[:2] > NEWEST:
        newest = ".".join(map(str, NEWEST))
        sys.exit(f"error: ONNX Runtime has no wheel for this Python; use {newest} or an older one")
    can_make_venv = find_spec("ensurepip")
    install_packages(needs.packages | ({} if can_make_venv else {"python3-venv": "ensurepip"}))
    print(f"Setting up {VENV}; this happens once", file=sys.stderr)
    if not any(VENV.glob("*/pip*")):  # the last thing that venv makes
        _call(sys.executable, "-m", "venv", VENV)
    # The lock is complete. Without --no-deps, TrackEval would bring a second OpenCV that overwrites ours.
    _call(PYTHON, "-m", "pip", "install", "--quiet", "--no-deps", "--requirement", needs.lock, "--editable", ROOT)


def ensure(needs: Needs) -> None:
    """Returns if this Python will do. If not, sets up `.venv` and runs the same script there instead."""
    if sys.version_info < OLDEST:
        sys.exit("error: dashcam-lpd needs Python 3.11 or newer")
    in_venv, is_ready = Path(sys.prefix).resolve() == VENV.resolve(), all(map(_has, needs.distributions))
    if is_ready and not in_venv:
        return
    # The stamp is written last, so a set-up that was cut short, or whose lock has changed, is done again.
    stamp = VENV / needs.lock.name
    if not (stamp.exists() and stamp.read_bytes() == needs.lock.read_bytes() and PYTHON.exists()):
        try:
            _set_up(needs)
        except KeyboardInterrupt:
            print("\nInterrupted; the same command finishes the set-up", file=sys.stderr)
            sys.exit(130)
        shutil.copyfile(needs.lock, stamp)
    if not in_venv:
        command = [str(PYTHON), *sys.orig_argv[1:]]
        if os.name == "nt":  # its exec returns to the shell before the new program has finished
            sys.exit(run_to_its_end(command))
        os.execv(PYTHON, command)
