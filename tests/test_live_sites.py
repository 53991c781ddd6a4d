"""Several cameras in one run, and runs that last for months."""

import os
import re
import shutil
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from cameras import PASSWORD, mjpeg_server, needs_mediamtx, rtsp_camera
from helpers import COMMAND, ROOT, events_in, frame_times, free_port, ids_of, line_count, rows_of, running, wait_for

from dashcam_lpd.commands.live.archive import Archive


@needs_mediamtx
def test_cameras_that_stall_or_are_off_do_not_hold_up_the_rest(clip, long_clip):
    def seen(camera):
        return [event for event in events_in("events.jsonl") if event["camera"] == camera]

    Path("secret.txt").write_text(PASSWORD)
    with rtsp_camera(free_port(), long_clip) as (_, gate), mjpeg_server(clip, frames=60, stall=True) as yard:
        Path("site.toml").write_text(
            f'[live]\nshow = false\nevents = "events.jsonl"\ncsv = "log.csv"\nvideo = "site.mkv"\nstill-seconds = 1\n'
            f'[live.cameras.gate]\nsource = "{gate.replace(f":{PASSWORD}", "")}"\npassword_file = "secret.txt"\n'
            f'ignore = ["left:50%"]\n[live.cameras.yard]\nsource = "{yard}"\n'
            f'[live.cameras.off]\nsource = "rtsp://admin:{PASSWORD}@127.0.0.1:{free_port()}/x"\n'
        )
        with running(*COMMAND, "live", "--config", "site.toml", "--status-seconds", "0.5") as process:
            wait_for(lambda: seen("gate") and len(seen("yard")) == 2)
            health = r"status: gate: [1-9][\d.]+ fps, .* \| yard: no picture for \d+ s, .* \| off: no picture"
            said = []
            assert any(said.append(line) or re.match(health, line) for line in process.stderr)
            wait_for(lambda: len(ids_of(row for row in rows_of("log.csv") if row["camera"] == "yard")) >= 4)
            process.terminate()
            said.append(process.communicate(timeout=30)[1])
    assert process.returncode == 0
    assert [event["text"] for event in seen("gate")] == ["EN853KV"]
    assert len(seen("yard")) == 2, "its parked cars are known again after it reconnects"
    rows = rows_of("log.csv")
    assert len(ids_of(rows)) == len({(row["camera"], row["track_id"]) for row in rows})
    assert sorted(path.name for path in Path().glob("*.mkv")) == ["site-gate.mkv", "site-yard.mkv"]
    assert PASSWORD not in "".join(said) + Path("events.jsonl").read_text()


def test_sources_that_cannot_make_a_run_are_refused(lpd, refused, clip):
    refused("2 cameras are called gate", "live", f"gate={clip}", f"Gate={clip}", "--no-show")
    refused("gate has no source", "live", "gate=", "--no-show")
    refused("from 1 to 64 sources", "live", *[clip] * 65, "--no-show")
    refused("it is the input", "live", clip, f"own={shutil.copy(clip, 'own.mp4')}", "--no-show", "--csv", "own.mp4")
    refused("needs --video", "live", clip, "--no-show", "--keep-days", "3")
    for words, table in {
        "did you mean 'ignore'": "[live.cameras.gate]\nsource = 97\nignor = 'top:5%'",
        "needs a source": "[live.cameras.gate]\nfps = 10",
        "a table of its own": "[live]\ncameras = ['97']",
        "cannot name a camera": "[live.cameras.'../gate']\nsource = 97",
    }.items():
        Path("site.toml").write_text(table)
        refused(words, "live", "--no-show", "--config", "site.toml")
    Path("site.toml").write_text("[live.cameras.gate]\nsource = 97")
    refused("no camera in the settings, which have gate", "live", "gat", "--no-show", "--config", "site.toml")
    off = [f"http://127.0.0.1:{free_port()}" for _ in range(2)]
    assert lpd("live", *off, "--no-show", status=1).err.endswith("error: none of the sources gives a picture\n")


def test_segments_are_whole_and_the_old_ones_of_ours_are_deleted(lpd, long_clip):
    shutil.copy(long_clip, theirs := Path("gate-20200101-000000.mp4"))
    os.utime(theirs, (0, 0))
    live = "live", long_clip, "--no-show", "--video", "gate.mp4", "--segment-minutes", "0.01", "--crops", "crops"
    with running(*COMMAND, *live, "--csv", "log.csv") as process:
        wait_for(lambda: len(list(Path().glob("gate-*.mp4"))) > 4 and line_count("log.csv") > 9)
        process.terminate()
        assert process.wait() == 0
    ours = sorted(set(Path().glob("gate-*.mp4")) - {theirs})
    assert all(0 <= frame_times(path)[-1] < 0.6 for path in ours)
    assert len(list(Path("crops").glob("*.jpg"))) == 4
    ours[0].write_bytes(b"edited")
    time.sleep(1)
    lpd(*live, "--ignore", "top:100%", "--seconds", "0.1", "--keep-days", "0.00001")
    assert [path.exists() for path in (theirs, *ours)] == [True, True] + [False] * (len(ours) - 1)
    assert not list(Path("crops").glob("*.jpg"))


def test_a_file_that_a_killed_run_left_is_deleted_unless_another_has_taken_its_name(monkeypatch):
    for series, name in [("a", "cut.mp4"), ("a", "replaced.mp4"), ("b", "other run's.mp4")]:
        archive = Archive(Path(), series, None, print)
        with closing(archive), pytest.raises(KeyboardInterrupt), archive.new_file(name, 60) as path:
            path.write_text("ours")
            raise KeyboardInterrupt
    os.utime("replaced.mp4", (now := time.time(), now + 3600))
    for days, left in ((2, 3), (4, 2)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        Archive(Path(), "a", 3, print).close()
        assert len(list(Path().glob("*.mp4"))) == left
    assert not Path("cut.mp4").exists()


def test_the_documented_settings_and_unit_are_valid(refused):
    page = (ROOT / "docs/live.md").read_text()
    [settings], [unit] = (re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL) for kind in ("toml", "ini"))
    Path("site.toml").write_text(re.sub(r"://[^/\"]*", f"://127.0.0.1:{free_port()}", settings))
    refused("no such file", "live", "--config", "site.toml")
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    Path("lpd.service").write_text(re.sub(r"ExecStart=\S+", "ExecStart=/bin/true", unit))
    assert (
        "lpd.service"
        not in subprocess.run(["systemd-analyze", "verify", "./lpd.service"], capture_output=True, text=True).stderr
    )
