import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, running, wait_for

_IMPORT = f"import os, sys; sys.path.insert(0, {str(ROOT)!r}); from scripts.environment import *; "


@pytest.mark.parametrize(("answer", "installs"), [(b"y\n", True), (b"\n", False), (b"no\n", False), (None, True)])
def test_set_up_says_what_needs_sudo_and_asks_at_a_terminal(tmp_path, answer, installs):
    for name in ("sudo", "apt-get"):
        Path(name).write_text('#!/bin/sh\necho "$@" >> calls\n')
        Path(name).chmod(0o755)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer or b"")
    done = subprocess.run(
        [sys.executable, "-c", _IMPORT + "os.geteuid = lambda: 1000; install_packages({'absent': 'absent'})"],
        stdin=terminal if answer else subprocess.DEVNULL,
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    os.close(keyboard)
    os.close(terminal)
    assert "sudo apt-get install absent" in done.stderr
    assert ("Go ahead?" in done.stderr) == bool(answer)
    assert (done.returncode == 0) == Path("calls").exists() == installs


def test_ctrl_c_leaves_the_child_time_to_save_its_work():
    Path("child.py").write_text(
        "import pathlib, time\n"
        "try:\n    pathlib.Path('started').touch(); time.sleep(60)\n"
        "except KeyboardInterrupt:\n    time.sleep(0.8); raise SystemExit(7)\n"
    )
    code = _IMPORT + "sys.exit(run_to_its_end([sys.executable, 'child.py']))"
    with running(sys.executable, "-c", code, start_new_session=True, stderr=None) as process:
        wait_for(Path("started").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 7
