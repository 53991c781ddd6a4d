"""Nothing leaves the machine: each program runs where there is no network, and every attempt at one is traced."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND

_ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
_TRACED = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,sendto,sendmsg,sendmmsg"]

# ONNX Runtime would first call home nine seconds after it loads, so this program stays for a while.
_API = """
import sys, time, dashcam_lpd
assert any(result.plates for result in dashcam_lpd.track_video(sys.argv[1]))
dashcam_lpd.PlateReader()
time.sleep(12)
"""
_CLUSTER = """
import subprocess, sys, distributed
with distributed.LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
    subprocess.run([*sys.argv[1:], "--scheduler", cluster.scheduler_address], check=True)
"""


@pytest.fixture
def traces(tmp_path):
    """Runs a program, and returns the addresses that it tried and the files that it left in the home folder."""
    if subprocess.run([*_ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("this system does not let a user make a network namespace")
    (home := tmp_path / "home").mkdir()
    # A bare environment: this process has already turned telemetry off in its own.
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}

    def run(*command):
        whole = [*_ISOLATED, *_TRACED, "--output=trace", *map(str, command)]
        done = subprocess.run(whole, env=environment | {"HOME": str(home)}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        addresses = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"(.*?)"', Path("trace").read_text())
        return set(addresses), list(home.rglob("*"))

    return run


@pytest.fixture
def card(clip):
    Path("card").mkdir()
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(clip, f"card/{name}")


@pytest.mark.parametrize(
    "arguments",
    [
        "track card --read --jobs 2 --csv out.csv",
        "redact card/a.mp4 --output safe.mp4",
        "report card/a.mp4 --output report",
        "live card/a.mp4 --no-show --csv out.csv --events out.jsonl",
    ],
)
def test_a_command_tries_no_connection_and_leaves_nothing_at_home(traces, card, arguments):
    assert traces(*COMMAND, *arguments.split()) == (set(), [])


def test_nor_does_the_api(traces, clip):
    assert traces(sys.executable, "-c", _API, clip) == (set(), [])


def test_a_cluster_talks_only_to_the_address_given(traces, card):
    assert traces(sys.executable, "-c", _CLUSTER, *COMMAND, "track", "card", "--csv", "out.csv") == ({"127.0.0.1"}, [])
