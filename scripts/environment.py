"""Setting up a fresh machine: a virtual environment in `.venv`, and on Debian or Ubuntu the system's packages.

Only the standard library may be imported here.
"""

import ctypes.util
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


class Needs(NamedTuple):
    lock: Path
    distributions: Sequence[str]
    """If the running Python has these, it is used as it is."""
    packages: dict[str, str]
    """Debian's packages, each with a library or program that shows it to be there."""


_LIBRARIES = {"libgl1": "GL", "libglib2.0-0": "glib-2.0", "libsm6": "SM", "libxext6": "Xext"}
_PROGRAMS = {"ffmpeg": "ffmpeg", "xvfb": "Xvfb", "xdotool": "xdotool", "openbox": "openbox", "chromium": "chromium"}
_CORE = ("dashcam-lpd", "av", "numba", "onnxruntime", "opencv-contrib-python", "pyqtree", "rich", "typer")

RUN = Needs(ROOT / "requirements/run.lock", _CORE, _LIBRARIES)
TEST = Needs(
    ROOT / "requirements/test.lock",
    (*_CORE, "pytest", "pytest-xdist", "hypothesis", "playwright", "trackeval", "motrics", "distributed", "globox"),
    _LIBRARIES | _PROGRAMS,
)


def _has(distribution: str) -> bool:
    return any(True for _ in metadata.distributions(name=distribution))


def _call(*command: object) -> None:
    if subprocess.call([str(part) for part in command], stdout=sys.stderr):
        sys.exit(f"error: set-up failed at: {' '.join(map(str, command))}")


def _install_packages(packages: dict[str, str]) -> None:
    if shutil.which("apt-get"):
        missing = [
            name for name, sign in packages.items() if not (shutil.which(sign) or ctypes.util.find_library(sign))
        ]
        if missing:
            print(f"Installing the system's packages: {' '.join(missing)}", file=sys.stderr)
            apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
            _call(*apt, "update")
            _call(*apt, "install", "-y", "--no-install-recommends", *missing)


def ensure(needs: Needs) -> None:
    """Returns if this Python will do. If not, sets up `.venv` and runs the same script there instead."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("error: dashcam-lpd needs Python 3.11 or newer")
    in_venv, is_ready = Path(sys.prefix).resolve() == VENV.resolve(), all(map(_has, needs.distributions))
    if is_ready and not in_venv:
        return
    # The stamp is written last, so a set-up that was cut short, or whose lock has changed, is done again.
    stamp = VENV / needs.lock.name
    if not (stamp.exists() and stamp.read_bytes() == needs.lock.read_bytes() and PYTHON.exists()):
        _install_packages(needs.packages)
        print(f"Setting up {VENV}; this happens once", file=sys.stderr)
        if not PYTHON.exists():
            if subprocess.call([sys.executable, "-c", "import ensurepip"], stderr=subprocess.DEVNULL):
                _install_packages({"python3-venv": "ensurepip"})
            _call(sys.executable, "-m", "venv", VENV)
        # The lock is complete. Without --no-deps, TrackEval would bring a second OpenCV that overwrites ours.
        _call(PYTHON, "-m", "pip", "install", "--quiet", "--no-deps", "--requirement", needs.lock, "--editable", ROOT)
        shutil.copyfile(needs.lock, stamp)
    if not in_venv:
        command = [str(PYTHON), *sys.orig_argv[1:]]
        if os.name == "nt":  # its exec returns to the shell before the new program has finished
            sys.exit(subprocess.call(command))
        os.execv(PYTHON, command)
