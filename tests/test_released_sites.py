"""What a live run of an earlier release left still opens, whole.

Each `released/*/site` is the work of this command, on the first half second of `clip`, while both receivers were down:

    dashcam-lpd live --config site.toml --webhook ADDRESS --mqtt ADDRESS
"""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from helpers import ROOT, events_in, rows_of, wait_for
from receivers import Mosquitto, http_receiver

LIVE = "live", "--config", "site.toml"


@pytest.fixture(autouse=True, params=sorted(ROOT.glob("tests/released/*/site")), ids=lambda site: site.parent.name)
def _stored(request, _own_folder, clip):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    shutil.copy(clip, "clip.mp4")


def gist(events):
    return sorted(tuple(event[key] for key in ("event", "camera", "text", "watch", "note")) for event in events)


def test_a_site_goes_on_with_its_cameras_watch_list_events_log_and_queue(lpd):
    events, rows, broker = events_in("events.jsonl"), rows_of("log.csv"), Mosquitto()
    with http_receiver() as hook, broker.started(), broker.subscribed() as messages:
        lpd(*LIVE, "--webhook", f"http://{hook.host}", "--mqtt", f"mqtt://{broker.host}")
        wait_for(lambda: len(messages) == len(hook.events))
    assert hook.events == [event for _, event in messages] == events_in("events.jsonl")
    assert (hook.events[:6], gist(hook.events[6:])) == (events, gist(events))
    assert {event["track_id"] for event in hook.events[6:]} == {4, 5, 6}
    assert [{name: row[name] for name in rows[0]} for row in rows_of("log.csv")[: len(rows)]] == rows
    assert not Path("dashcam-lpd.queue").exists()


def test_its_segments_and_crops_are_deleted_when_they_are_old(lpd, monkeypatch):
    ours = [*Path().glob("site-*.mp4"), *Path("crops").glob("*.jpg")]
    for ledger in Path().rglob(".dashcam-lpd-live"):  # git keeps no times, so they are put back
        with closing(sqlite3.connect(ledger)) as database:
            for name, stamp in database.execute("SELECT name, stamp FROM files"):
                os.utime(ledger.with_name(name.decode()), ns=(int(stamp.split()[1]),) * 2)
    written = ours[0].stat().st_mtime
    for days, left in ((13, 14), (15, 0)):
        monkeypatch.setattr(time, "time", lambda days=days: written + days * 86400)
        lpd(*LIVE, "--ignore", "top:100%", "--seconds", "0.01")
        assert sum(path.exists() for path in ours) == left
