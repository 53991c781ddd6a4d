"""Whom the app serves, and what."""

import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from apps import make_card, started
from helpers import ffmpeg, wait_for

from dashcam_lpd.app.choosing import inserted_cards
from dashcam_lpd.app.errands import Labourer, labourers_held
from dashcam_lpd.app.player import Player
from dashcam_lpd.app.sound import samples
from dashcam_lpd.base.errors import UserError


def test_only_the_printed_address_is_served_and_only_on_loopback():
    Path("browser").write_text(f"#!{sys.executable}\nimport sys, pathlib\npathlib.Path('told').write_text(sys.argv[1])")
    Path("browser").chmod(0o755)
    with started(BROWSER=str(Path("browser").absolute())) as app:
        wait_for(lambda: Path("told").exists() and Path("told").read_text() == app.address)
        listening = [own.laddr.ip for own in psutil.Process(app.process.pid).net_connections() if not own.raddr]
        assert listening == ["127.0.0.1"]
        secret, port = app.parts.path.strip("/"), app.parts.port
        assert len(secret) >= 32
        page = app.request("", Host=f"localhost:{port}", Origin=f"http://localhost:{port}")
        assert page.status == 200
        assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
        assert (page.headers["Referrer-Policy"], page.headers["Set-Cookie"]) == ("no-referrer", None)
        for path in "/", "/state", f"/{secret[:-1]}/state", f"/{secret}x/state", f"/x/{secret}/", "/%ff%00/":
            assert app.request(path).status == 403
        for name, value in (
            ("Host", f"other.test:{port}"),
            ("Host", "127.0.0.1"),
            ("Origin", "http://other.test"),
            ("Origin", f"http://127.0.0.1:{port + 1}"),
            ("Origin", "null"),
        ):
            assert app.request("state", **{name: value}).status == 403
            assert app.request("folders", {}, **{name: value}).status == 403


def test_nothing_is_served_from_outside_the_card_and_bad_requests_are_explained(clip):
    [own] = make_card(clip)
    private = Path(shutil.copy(clip, "private.mp4")).absolute()
    own.with_name("link.mp4").symlink_to(private)
    shutil.copy(clip, own.with_name(os.fsdecode(b"\xff.mp4")))
    Path("empty").mkdir()
    with started("CARD") as app:
        app.attend(paused=True)
        names = [recording["name"] for recording in app.ask("state")["card"]["recordings"]]
        assert sorted(names) == [own.name, "\ufffd.mp4"]
        assert app.request("cards/1/clips/0/frame?time=1").content.startswith(b"\xff\xd8")
        assert "private.mp4" not in str(app.ask("folders", {"path": str(private.parent)}))
        for path in (
            "code/app/routes.py",
            "code/app/page/../../../pyproject.toml",
            f"code/{private}",
            "cards/1/clips/-1",
        ):
            assert app.request(path).status == 404
        box = {"time": 1, "box": [0.1, 0.1, 0.1, 0.1]}
        for words, path, body in (
            ("not in the folder", "cards/1/clips/2/frame?time=0", None),
            ("another card", "cards/2/clips/0/frame?time=0", None),
            ("$.time", "cards/1/clips/0/frame?time=nan", None),
            ("no such picture", "pictures/1-00_plate.jpg", None),
            ("no such task", "cards/1/errands/0/files/x", None),
            ("$.pin.box[2]", "cards/1/clips/0/pin", {"pin": box | {"box": [0, 0, 0, 1]}}),
            ("no frame at 99 s", "cards/1/clips/0/pin", {"pin": box | {"time": 99}}),
            ("not in the picture", "cards/1/clips/0/pin", {"pin": box | {"box": [1, 1, 1, 1]}}),
            ("A to Z", "cards/1/clips/0/pin", {"pin": box | {"text": "ЖД12"}}),
            ("after the start", "cards/1/clips/0/review/wish", {"wishes": {"start": 1, "end": 1}}),
            ("has been deleted", "cards/1/clips/0/review/delete", {"cover": 7}),
            ("malformed", "open", b"{]"),
            ("2 MiB", "open", b" " * (2 << 20) + b"{}"),
            ("no such file or folder", "open", {"path": "nowhere"}),
            ("no videos", "open", {"path": str(Path("empty").absolute())}),
            ("such a name", "open", {"path": "\0"}),
        ):
            assert words in app.refusal(path, body)
        app.ask("open", {"path": f' "{private}" '})
        assert app.ask("state")["card"]["name"] == "private.mp4"


def test_workers_are_held_for_a_seek_and_go_on_even_if_it_fails(clip):
    labourer = Labourer()
    try:
        worker = psutil.Process(labourer.do(os.getpid))
        with pytest.raises(ZeroDivisionError), labourers_held():
            wait_for(lambda: worker.status() == psutil.STATUS_STOPPED)
            raise ZeroDivisionError
        player = Player()
        player.frame(clip, 1)
        with pytest.raises(UserError):
            player.frame(Path("gone.mp4"), 0)
        wait_for(lambda: worker.status() != psutil.STATUS_STOPPED)
        assert labourer.do(os.getpid) == worker.pid
        with labourers_held():
            labourer.stop()
    finally:
        labourer.stop()


def test_a_clip_stays_open_only_while_it_is_watched(clip, monkeypatch):
    def is_open_after(seconds):
        clock[0] += seconds
        player.rest()
        return any(Path(own.path).samefile(clip) for own in psutil.Process().open_files())

    player, clock = Player(), [0]
    monkeypatch.setattr("dashcam_lpd.app.player.time", SimpleNamespace(monotonic=lambda: clock[0]))
    player.frame(clip, 1)
    assert is_open_after(4)
    player.stay()
    assert (is_open_after(4), is_open_after(4)) == (True, False)


def test_a_path_that_cannot_be_opened_is_refused_at_once(refused, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.cwd()))
    refused("nowhere: no such file or folder", "app", "nowhere", "--no-browser")


@pytest.mark.parametrize("folder", ["DCIM", "BlackVue", "TeslaCam", "Normal", "cont_rec"])
def test_a_drive_is_offered_if_it_is_removable_or_a_camera_has_used_it(folder, monkeypatch):
    for path in f"CARD/{folder}", "system/home", "stick":
        Path(path).mkdir(parents=True)
    drives = {"CARD": "rw", "system": "rw", "stick": "rw,removable", "gone": "rw"}
    parts = [SimpleNamespace(mountpoint=str(Path(name).absolute()), opts=opts) for name, opts in drives.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda: parts)
    assert [card.name for card in inserted_cards()] == ["CARD", "stick"]


@pytest.mark.parametrize("name", ["aac.mp4", "late.ts", "pcm.avi"])
def test_sound_comes_at_the_time_of_its_picture(name, drive):
    beep = "sine=d=6,volume=enable='not(between(t,3,4))':volume=0"
    codec = ["-c:a", "pcm_s16le"] if name == "pcm.avi" else []
    path = ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x64:d=6", "-f", "lavfi", "-i", beep, *codec, name)
    for start_s in 0, 2.5:
        loud = np.flatnonzero(np.frombuffer(samples(path, start_s, 5), "<i2") > 2000) / 24_000 + start_s
        assert (loud[0], loud[-1]) == pytest.approx((3, 4), abs=0.06)
    assert samples(drive, 0, 1) == b""
