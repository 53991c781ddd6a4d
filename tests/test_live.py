import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from cameras import PASSWORD, mjpeg_server, needs_mediamtx, rtsp_camera
from helpers import (
    COMMAND,
    agreement,
    frame_times,
    free_port,
    ids_of,
    line_count,
    rows_of,
    running,
    wait_for,
)
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import UserError
from dashcam_lpd.base.addresses import without_secrets
from dashcam_lpd.commands.live import feed as feeds
from dashcam_lpd.commands.live import sources
from dashcam_lpd.commands.live.access import Access
from dashcam_lpd.commands.live.feed import Feed
from dashcam_lpd.commands.live.sources import Camera, PacedFile, Stream
from dashcam_lpd.results.overlay import track_colour
from dashcam_lpd.window.display import MATCH


def test_live_reads_each_plate_and_keeps_its_text_from_then_on(lpd, clip):
    lpd("live", clip, "--no-show", "--read", "--csv", "live.csv")
    rows = rows_of("live.csv")
    texts = [row["text"] for row in rows if float(row["x"]) > 320]
    assert set(texts[texts.index("EN853KV") :]) == {"EN853KV"}
    assert {row["text"] for row in rows} <= {"", "EN853KV", "TX649AH"}
    assert all(row["candidates"].startswith(row["text"]) for row in rows)


def test_a_file_plays_at_its_own_pace_with_the_tracks_of_track(lpd, clip):
    lpd("track", clip, "--csv", "track.csv")
    before = datetime.now().astimezone()
    lpd("live", clip, "--no-show", "--csv", "live.csv", "--video", "live.mp4")
    rows = rows_of("live.csv")
    shown = {row["frame"] for row in rows}
    assert agreement(rows, [row for row in rows_of("track.csv") if row["frame"] in shown]) > 0.9
    assert len(ids_of(rows)) == 2
    first, last = (datetime.fromisoformat(row["captured_at"]) for row in (rows[0], rows[-1]))
    assert before <= first
    assert (last - first).total_seconds() > float(rows[-1]["time_s"]) - float(rows[0]["time_s"]) - 0.3
    assert frame_times("live.mp4")[-1] == pytest.approx(2, abs=0.6)


def test_a_slow_reader_gets_the_newest_frames_and_the_rest_are_counted(clip):
    feed, taken = Feed(PacedFile(clip, 0), print), []
    while not feed.is_done:
        if arrival := feed.take(1):
            taken.append(arrival.frame.index)
            time.sleep(0.3)
    assert taken[-1] == 59
    assert len(taken) < 30
    assert feed.dropped == 60 - len(taken)


def test_seconds_stops_it_and_a_headless_run_has_a_default_csv(lpd, long_clip):
    lpd("live", long_clip, "--no-show", "--seconds", "1")
    assert 0 < float(rows_of("live.csv")[-1]["time_s"]) < 2


def test_both_outputs_are_readable_after_sigkill(long_clip):
    with running(*COMMAND, "live", long_clip, "--no-show", "--csv", "out.csv", "--video", "out.mp4") as process:
        wait_for(lambda: line_count("out.csv") > 150)
        process.kill()
    rows = rows_of("out.csv")
    assert all(row["captured_at"] for row in rows)
    assert frame_times("out.mp4")[-1] > float(rows[-1]["time_s"]) / 3


def test_mjpeg_that_drops_is_reconnected_with_new_ids_and_no_password(clip):
    with (
        mjpeg_server(clip, frames=30) as address,
        running(*COMMAND, "live", f"{address}/video?pwd={PASSWORD}", "--no-show", "--csv", "out.csv") as process,
    ):
        wait_for(lambda: line_count("out.csv") and "4" in ids_of(rows_of("out.csv")))
        process.terminate()
        said = process.communicate(timeout=20)[1]
    assert process.returncode == 0
    assert "reconnected" in said
    assert PASSWORD not in said + Path("out.csv").read_text()
    old_ids = [int(row["track_id"]) <= 2 for row in rows_of("out.csv")]
    assert old_ids == sorted(old_ids, reverse=True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_while_the_stream_is_stalled(clip, stop):
    with (
        mjpeg_server(clip, frames=40, stall=True) as address,
        running(*COMMAND, "live", address, "--no-show", "--csv", "out.csv", "--video", "out.mp4") as process,
    ):
        wait_for(lambda: line_count("out.csv") > 2)
        time.sleep(2)
        process.send_signal(stop)
        said = process.communicate(timeout=20)[1]
    assert (process.returncode, "2 plates in" in said) == (0, True)
    assert len(frame_times("out.mp4")) > 3


@needs_mediamtx
def test_rtsp_survives_a_server_that_is_paused_killed_and_restarted(refused, long_clip):
    def has_seen(track_id):
        return lambda: line_count("out.csv") and str(track_id) in ids_of(rows_of("out.csv"))

    port = free_port()
    with rtsp_camera(port, long_clip) as (server, address):
        refused("login was refused", "live", address.replace(PASSWORD, "wrong"), "--no-show")
        with running(*COMMAND, "live", address, "--no-show", "--csv", "out.csv") as process:
            wait_for(has_seen(2))
            server.send_signal(signal.SIGSTOP)
            assert "reconnecting" in process.stderr.readline()
            server.send_signal(signal.SIGCONT)
            wait_for(has_seen(4))
            server.kill()
            server.wait()
            with rtsp_camera(port, long_clip):
                wait_for(has_seen(6))
                process.terminate()
                said = process.communicate(timeout=20)[1]
    assert process.returncode == 0
    assert "2 reconnections" in said
    assert PASSWORD not in said + Path("out.csv").read_text()


def test_sources_that_cannot_work_are_one_line_without_the_password(lpd, refused, clip):
    refused("no camera at /dev/video97; plug one in", "live", "97", "--no-show")
    refused("busy, blocked or not a camera", "live", "/dev/null", "--no-show")
    refused("no such file", "live", "missing.mp4", "--no-show")
    refused("camera's mode", "live", clip, "--no-show", "--fps", "60")
    refused("--size 'big'", "live", "--size", "big")
    for scheme in ("rtsp", "http"):
        said = lpd(
            "live", f"{scheme}://admin:{PASSWORD}@127.0.0.1:{free_port()}/x", "--no-show", "--csv", "out.csv", status=1
        ).err
        assert ("connection was refused" in said, PASSWORD in said, said.count("\n")) == (True, False, 1)
    with mjpeg_server(clip) as address:
        refused("no such stream", "live", f"{address}/missing", "--no-show", "--csv", "out.csv")
        assert PASSWORD not in lpd("live", "97", address, status=1).err + lpd("track", address, status=1).err
    assert not Path("out.csv").exists()


def test_the_camera_reader_checks_its_mode_and_gives_frames(clip):
    """OpenCV's capture reads a file through the same calls as a camera."""
    assert len([make(0, 0.0, None).size for make in Camera(str(clip), None, None, print).frames()]) == 59
    with pytest.raises(Exception, match="no 1920x1080 mode; try --size 640x360"):
        Camera(str(clip), (1920, 1080), None, print)


def test_on_macos_a_camera_that_does_not_open_at_once_is_waited_for(clip, monkeypatch):
    """A file that appears once the user has been told stands in for the answered prompt."""
    monkeypatch.setattr(sys, "platform", "darwin")
    assert Camera("late.mp4", None, None, lambda _: shutil.copy(clip, "late.mp4")).fps == 30
    monkeypatch.setattr(sources, "_PERMISSION_WAIT_S", 0)
    with pytest.raises(UserError, match="Privacy & Security"):
        Camera("never.mp4", None, None, print)


def test_a_stream_whose_parts_do_not_decode_is_an_error(refused, clip):
    with mjpeg_server(clip, decodable=0) as address:
        refused("no picture can be decoded", "live", address, "--no-show", "--seconds", "2")


def test_a_stream_that_stops_decoding_is_reported_and_reconnected(clip):
    said = []
    with mjpeg_server(clip, decodable=5) as address, closing(Feed(Stream(address, Access()), said.append)) as feed:
        wait_for(lambda: feed.received > 5)
    assert "no picture can be decoded" in said[1]
    assert "reconnected" in said[2]


def test_a_stream_that_goes_on_with_sound_alone_is_given_up(clip, monkeypatch):
    monkeypatch.setattr(sources, "KEY_FRAME_WAIT_S", 0.5)
    stream, pictures = Stream(address := f"http://127.0.0.1:{(port := free_port())}", Access()), []
    inputs = ["-re", "-t", "0.5", "-i", clip, "-re", "-f", "lavfi", "-i", "sine", "-map", "0:v", "-map", "1:a"]
    output = ["-c:v", "copy", "-max_interleave_delta", "1", "-f", "mpegts", "-listen", "1", address]
    with running("ffmpeg", "-nostdin", "-v", "error", *inputs, *output, stderr=None) as server:
        wait_for(lambda: port in [link.laddr.port for link in psutil.Process(server.pid).net_connections()])
        with pytest.raises(UserError, match="no picture can be decoded"):
            pictures.extend(stream.frames())
    assert len(pictures) > 5


def test_a_source_that_never_returns_is_warned_of_and_then_an_error(clip, monkeypatch):
    monkeypatch.setattr(feeds, "_WARN_AFTER_S", 0.1)
    monkeypatch.setattr(feeds, "_FIRST_PICTURE_S", 1)
    said = []
    with mjpeg_server(clip, 0, stall=True) as address, closing(Feed(Stream(address, Access()), said.append)) as feed:
        with pytest.raises(UserError, match="no picture came in"):
            wait_for(lambda: feed.take(0.02))
        assert ["still trying" in line for line in said] == [True]


@given(st.text("abc@:/?#%& ", max_size=8), st.text("abc@:/?#%&", max_size=8))
def test_no_password_survives_whatever_it_holds(before, after):
    assert without_secrets(f"rtsp://admin:{before}{PASSWORD}{after}@cam:554/main") == "rtsp://cam:554/main"
    for address in (
        f"http://cam/v.cgi?u=a&p={after}{PASSWORD}",
        f"rtsp://cam/user=a_password={after}{PASSWORD}_channel=1",
    ):
        assert PASSWORD not in without_secrets(address)


@pytest.mark.parametrize("setting", [None, ":987"])
def test_no_display_names_the_way_out(refused, clip, monkeypatch, setting):
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("DISPLAY", setting or "")
    refused("--no-show", "live", clip)
    refused("leave out --show", "track", clip, "--show")


class Desk:
    def __init__(self, environment):
        self.environment = environment
        self.window = wait_for(lambda: self.xdotool("search", "--onlyvisible", "--name", "^dashcam-lpd")).split()[-1]
        wait_for(lambda: self.count(track_colour(2)) > 300)

    def xdotool(self, *arguments):
        return subprocess.run(["xdotool", *arguments], env=self.environment, capture_output=True, text=True).stdout

    def press(self, key):
        self.xdotool("windowactivate", "--sync", self.window, "key", key)

    def screenshot(self):
        grab = [
            "ffmpeg",
            "-v",
            "error",
            "-f",
            "x11grab",
            "-draw_mouse",
            "0",
            "-i",
            self.environment["DISPLAY"],
            "-frames:v",
            "1",
        ]
        pixels = subprocess.check_output([*grab, "-f", "rawvideo", "-pix_fmt", "bgr24", "-"])
        return np.frombuffer(pixels, np.uint8).reshape(1000, 1600, 3)

    def count(self, colour):
        return int((np.abs(self.screenshot().astype(np.int16) - colour).max(2) < 6).sum())


def test_the_window_shows_the_tracks_and_obeys_its_keys(display, clip):
    panel, alert = (235, 235, 235), (90, 200, 255)
    with mjpeg_server(clip) as address, running(*COMMAND, "live", address, env=display) as process:
        desk = Desk(display)
        assert PASSWORD not in desk.xdotool("getwindowname", desk.window)
        plain = desk.count(panel)
        desk.press("h")
        wait_for(lambda: desk.count(panel) > 2 * plain)
        desk.press("space")
        wait_for(lambda: desk.count(alert) > 500)
        desk.press("s")
        assert cv2.imread(str(wait_for(lambda: list(Path().glob("snapshot-*.png")))[0])).shape[1] > 1200
        desk.press("p")
        wait_for(lambda: (np.ptp(desk.screenshot()[600:700, 700:900], axis=2) == 0).mean() > 0.9)
        desk.xdotool("windowsize", desk.window, "700", "400")
        wait_for(lambda: desk.screenshot().any(2).mean() < 0.25)
        desk.press("q")
        said = process.communicate(timeout=20)[1]
    assert (process.returncode, "2 plates in" in said, said.count("\n")) == (0, True, 2)


@pytest.mark.parametrize("command", [["live"], ["track", "--show"]])
def test_a_paused_file_steps_by_one_frame_and_closing_the_window_ends_the_run(display, long_clip, command):
    table = "out.csv" if command == ["live"] else "out.csv.partial"

    def settled_rows():
        return wait_for(
            lambda: (before := line_count(table), time.sleep(0.6), line_count(table) == before)[2] and before
        )

    with running(*COMMAND, *command, long_clip, "--csv", "out.csv", env=display) as process:
        desk = Desk(display)
        desk.press("space")
        paused = settled_rows()
        desk.press("n")
        wait_for(lambda: line_count(table) > paused)
        assert settled_rows() == paused + 2
        desk.press("alt+F4")
        said = process.communicate(timeout=20)[1]
    assert process.returncode == 0, said
    assert table in said


def test_the_window_tiles_its_sources_and_shows_a_match(display, long_clip):
    Path("watch.txt").write_text("EN853KV, staff")
    off = f"off=http://127.0.0.1:{free_port()}"
    with running(*COMMAND, "live", off, long_clip, "--watch", "watch.txt", env=display) as process:
        desk = Desk(display)
        wait_for(lambda: desk.count(MATCH) > 1500)
        screen = desk.screenshot()
        blank, matched = ((screen == colour).all(2).sum(0).argmax() for colour in ((40, 40, 40), MATCH))
        assert ((screen == 40).all(2).sum() > 400_000, matched - blank > 600) == (True, True)
        desk.press("q")
        assert process.wait(20) == 0


def test_frames_that_come_in_a_burst_are_not_dropped(monkeypatch):
    monkeypatch.setattr(feeds, "_LONGEST_WAIT_S", 5)  # so that a busy machine does not count

    class Burst:
        name = "burst"

        def frames(self):
            yield from [lambda index, *_: index] * 5
            time.sleep(0.1)

    with closing(Feed(Burst(), print)) as feed:
        wait_for(lambda: feed.received >= 5)
        assert [feed.take(1).frame for _ in range(5)] == [0, 1, 2, 3, 4]
