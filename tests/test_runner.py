"""Runs of many files that meet trouble: interruptions, other runs, a card pulled out, a crash."""

import _thread
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import COMMAND, ROOT, decode, ffmpeg, frame_times, line_count, rows_of, running, wait_for

from dashcam_lpd import Box
from dashcam_lpd.base.interrupts import handle_interrupts
from dashcam_lpd.base.packing import pack, unpack
from dashcam_lpd.base.threads import run_ahead
from dashcam_lpd.batch.executor import WorkerCrashed
from dashcam_lpd.batch.local import LocalExecutor
from dashcam_lpd.batch.resume import ResumeStore
from dashcam_lpd.commands import detect
from dashcam_lpd.results.portraits import Portrait


@pytest.fixture(scope="module")
def short(clip, tmp_path_factory):
    return ffmpeg("-i", clip, "-an", "-frames:v", "10", "-crf", "16", tmp_path_factory.mktemp("short") / "short.mp4")


@pytest.fixture(scope="module")
def endless(short):
    """Half an hour, which no test waits for."""
    return ffmpeg(
        "-stream_loop",
        "5400",
        "-i",
        ffmpeg("-i", short, "-crf", "38", short.with_name("a.mkv")),
        "-c",
        "copy",
        short.with_name("endless.mkv"),
    )


@pytest.fixture
def card(short):
    Path("card").mkdir()
    return [Path(shutil.copy(short, f"card/{number}.mp4")) for number in range(4)]


@pytest.fixture
def after_saving(monkeypatch):
    """Has something happen once, when a run has kept so many results."""

    def arrange(results, happen, save=ResumeStore.save):
        saved = count(1)
        monkeypatch.setattr(ResumeStore, "save", lambda *given: (save(*given), next(saved) == results and happen()))

    return arrange


def ctrl_c():
    raise KeyboardInterrupt


def test_a_copy_that_another_run_has_replaced_is_not_resumed(lpd, card, after_saving):
    plain = "redact", "card", "--output", "safe", "--jobs", "1"
    for command in ([*plain, "--mask", "bottom:20%"], plain):
        after_saving(2, ctrl_c)
        lpd(*command, status=130)
    assert np.ptp(decode("safe/0.mp4")[0][292:]) > 8
    assert "resumed" not in lpd(*plain, "--mask", "bottom:20%").err
    assert all(np.ptp(frame[292:]) < 8 for path in card for frame in decode(f"safe/{path.name}"))


def test_another_release_s_state_is_passed_over_and_then_removed(lpd, card, after_saving, monkeypatch):
    command = "track", "card", "--csv", "out.csv", "--jobs", "1"
    with monkeypatch.context() as patch:
        patch.setattr("dashcam_lpd.batch.resume.VERSION", "0.0.1")
        after_saving(2, ctrl_c)
        lpd(*command, status=130)
    assert "resumed" not in lpd(*command).err
    assert (len(rows_of("out.csv")), Path("out.csv.resume").exists()) == (80, False)


@pytest.mark.parametrize("command", ["track", "track --video copies", "redact --output safe"])
def test_a_card_that_is_pulled_out_costs_neither_the_earlier_table_nor_the_progress(
    lpd, refused, card, after_saving, command
):
    command = *command.split(), "card", "--csv", "out.csv", "--jobs", "1"
    Path("out.csv").write_text("a whole earlier run")
    after_saving(1, partial(Path("card").rename, "away"))
    refused("if its card was unplugged, put it back", *command)
    refused("card: no such file or folder", *command)
    assert Path("out.csv").read_text() == "a whole earlier run"
    Path("away").rename("card")
    assert "resumed" in lpd(*command).err
    assert {row["source"] for row in rows_of("out.csv")} == set(map(str, card))


def test_a_card_of_photos_that_is_pulled_out_leaves_the_earlier_table(refused, still, monkeypatch):
    def pulled_out(path, read=detect.read_image):
        if path.name == "1.png":
            Path("card").rename("away")
        return read(path)

    Path("card").mkdir()
    for number in range(3):
        shutil.copy(still, f"card/{number}.png")
    Path("out.csv").write_text("a whole earlier run")
    monkeypatch.setattr(detect, "read_image", pulled_out)
    refused("if its card was unplugged", "detect", "card", "--csv", "out.csv")
    assert Path("out.csv").read_text() == "a whole earlier run"


@pytest.mark.parametrize(
    ("first", "sign", "others"),
    [
        ("track --csv out.csv", "out.csv.partial", ["track --csv link.csv", "track --summary out.csv"]),
        ("live --no-show --csv out.csv", "out.csv", ["live --no-show --csv out.csv", "track --csv out.csv"]),
        ("report --output out", "out/.dashcam-lpd-files", ["report --output out", "redact --output out"]),
    ],
)
def test_a_second_run_to_one_output_is_refused_until_the_first_has_ended_in_any_way(
    lpd, refused, short, endless, first, sign, others
):
    Path("link.csv").symlink_to("out.csv")
    with running(*COMMAND, *first.split(), endless) as process:
        wait_for(Path(sign).exists)
        for other in others:
            refused("another run is writing it", *other.split(), short)
        assert process.poll() is None
        if "csv" in sign:
            wait_for(lambda: line_count(sign) > 3)
            assert rows_of(sign)[1]["source"].endswith(endless.name)
    lpd(*others[0].split(), short)
    assert not list(Path().rglob("*lock"))


CRASHING_DECODER = """
import os, resource, signal
from dashcam_lpd.video.decoding import Decoder

def pictures(self, pictures=Decoder._pictures):
    if self._container.name.endswith(os.environ["CRASH_ON"]):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)
    return pictures(self)

Decoder._pictures = pictures
"""


def with_a_crash(name, *arguments):
    """In every process of the run, the decoder dies on that clip."""
    Path("sitecustomize.py").write_text(CRASHING_DECODER)
    environment = os.environ | {"PYTHONPATH": f"{Path.cwd()}:{ROOT}", "CRASH_ON": name}
    return subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("command", ["track --jobs 2", "redact --output safe --jobs 1"])
def test_a_clip_that_crashes_the_decoder_fails_alone(card, command):
    done = with_a_crash("0.mp4", *command.split(), "card", "--csv", "out.csv")
    assert (done.returncode, "error: card/0.mp4: the decoder crashed" in done.stderr) == (1, True)
    assert {row["source"] for row in rows_of("out.csv")} == set(map(str, card[1:]))
    assert not list(Path().rglob("*.partial"))


def test_a_clip_that_has_killed_a_run_of_annotated_copies_does_not_kill_the_next(card):
    command = "track", "card", "--video", "copies"
    assert with_a_crash("1.mp4", *command).returncode == -signal.SIGSEGV
    said = with_a_crash("1.mp4", *command).stderr
    assert ("error: card/1.mp4: the decoder crashed" in said, "1 file resumed" in said) == (True, True)
    assert {path.name for path in Path("copies").glob("[!.]*")} == {"0.mp4", "2.mp4", "3.mp4"}


def test_a_worker_gives_results_and_errors_and_is_replaced_if_it_dies():
    executor = LocalExecutor(1)
    with executor.running(3, None):
        fatal, wrong, right = map(executor.submit, [partial(os._exit, 1), partial(int, "x"), partial(abs, -3)])
        with pytest.raises(WorkerCrashed):
            fatal()
        with pytest.raises(ValueError, match="invalid literal"):
            wrong()
        assert right() == 3


def test_a_ctrl_c_that_wakes_no_wait_as_on_windows_still_ends_a_job():
    executor = LocalExecutor(100)
    with pytest.raises(KeyboardInterrupt), executor.running(100, None):
        endless = executor.submit(partial(time.sleep, 3600))
        threading.Timer(0.3, _thread.interrupt_main).start()
        endless()
    assert not multiprocessing.active_children()


def test_a_result_that_holds_numpy_s_numbers_can_be_kept():
    portrait = Portrait(np.int64(3), np.float64(0.1), Box(*np.float32([1, 2, 3, 4])), (640, 360), np.float32(0.7), {})
    assert unpack(pack(portrait), Portrait) == portrait


def test_the_draft_of_a_killed_run_does_not_stay_in_the_folder_for_sharing(lpd, card):
    Path("safe").mkdir()
    Path("safe/2.mp4.partial").write_bytes(b"half a copy with no mask")
    lpd("redact", "card", "--output", "safe", "--jobs", "1")
    assert sorted(path.name for path in Path("safe").glob("[!.]*")) == [path.name for path in card]


def test_a_drive_with_a_read_only_parent_takes_a_redaction(card):
    Path("media/drive").mkdir(parents=True)
    Path("media").chmod(0o555)
    as_a_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    assert subprocess.run([*as_a_user, "mkdir", "media/other"], capture_output=True).stderr.endswith(b"denied\n")
    subprocess.run([*as_a_user, *COMMAND, "redact", "card", "--output", "media/drive", "--jobs", "1"], check=True)
    assert [len(frame_times(f"media/drive/{path.name}")) for path in card] == [10] * 4


@pytest.fixture
def command_line_handlers():
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    handle_interrupts()
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def test_ctrl_c_at_any_line_of_starting_or_running_a_thread_leaves_none_behind(command_line_handlers):
    """The threads are stacked as a decoder's and a scanner's are. Lines of the standard library count too."""

    def frames():
        for index in count():
            time.sleep(0.0002)
            yield index

    def interrupt_at(line):
        lines = count()

        def trace(frame, event, _):
            is_finaliser = frame.f_code.co_filename.endswith(("weakref.py", "_weakrefset.py"))
            if event == "line" and not is_finaliser and next(lines) == line:
                signal.raise_signal(signal.SIGINT)
            return trace

        with closing(run_ahead(frames(), 2)) as decoded, closing(run_ahead(map(abs, decoded), 2)) as scanned:
            sys.settrace(trace)
            try:
                for _ in scanned:
                    pass
            finally:
                sys.settrace(None)

    threads = set(threading.enumerate())
    for line in range(600):
        with pytest.raises(KeyboardInterrupt):
            interrupt_at(line)
        assert set(threading.enumerate()) <= threads, line


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("moment", ["workers are loading", "clips are running"])
def test_ctrl_c_stops_every_worker_in_the_middle_of_its_clip(endless, moment):
    clips = [endless, shutil.copy(endless, "other.mkv")]
    with running(*COMMAND, "redact", *clips, "--output", "safe", "--jobs", "2", start_new_session=True) as process:
        family = wait_for(lambda: len(children := psutil.Process(process.pid).children()) > 2 and children)
        if moment == "clips are running":
            wait_for(lambda: any(file.path.endswith(".mkv") for one in family for file in one.open_files()))
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert process.communicate(timeout=30)[1] == "Interrupted\n"
    wait_for(lambda: all(map(has_ended, family)))
    assert (process.returncode, list(Path().glob("safe*/[!.]*"))) == (130, [])


def test_a_reader_that_has_had_enough_stops_the_workers_quietly(short, endless):
    command = *COMMAND, "track", short, endless, "--csv", "-", "--jobs", "2"
    with running(*command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""  # it ends only once every worker has gone too
        assert process.wait(30) == 141
