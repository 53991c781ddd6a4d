"""The app's work on a card: its order, what it keeps, and what can go wrong."""

import os
import shutil
import time
from pathlib import Path

import psutil
from apps import FULL, OUTPUT, make_card, started
from helpers import ffmpeg, rows_of, wait_for


def texts(listing):
    return sorted(entry["text"] for entry in listing["entries"] if entry["text"])


def pin_on(entry, **more):
    return {"pin": {"time": entry["best"]["time"], "box": entry["box"], **more}}


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in [Path(folder), *Path(folder).rglob("*")]}


def test_the_skim_comes_first_a_chosen_clip_jumps_the_queue_and_reopening_carries_on(clip, lpd):
    paths = make_card(*[clip] * 8)
    paths[7].write_text("not a video")
    before = files_in("CARD")
    with started("CARD") as app:
        assert len(app.ask("state")["card"]["recordings"]) == 8
        app.attend([0])
        wait_for(lambda: app.listings().get(0, {}).get("depth") == FULL)
        app.attend(paused=True)
        assert app.listings().get(1, {}).get("depth") != FULL  # the newest go first, so 0 would have been last
    with started("CARD") as app:
        app.attend(paused=True)
        assert wait_for(lambda: app.listings().get(0))["depth"] == FULL
        app.attend()
        wait_for(lambda: app.listings().get(6, {}).get("depth") == FULL)
        assert sum(bool(listing["entries"]) for listing in app.listings().values()) >= 6
        assert wait_for(lambda: app.ask("state")["headway"]["secondsLeft"]) > 0
        listings = app.finished()
        assert listings[7]["trouble"] == "not a video, or damaged beyond reading"
        workers = psutil.Process(app.process.pid).children
        wait_for(lambda: not any("spawn_main" in str(own.as_dict(["cmdline"])) for own in workers()))
    lpd("track", paths[0], "--read", "--csv", "all.csv", "--summary", "plates.csv")
    assert texts(listings[0]) == texts(listings[5]) == sorted(filter(None, (r["text"] for r in rows_of("plates.csv"))))
    assert texts(listings[0])
    assert files_in("CARD") == before


def test_a_correction_to_a_skim_outlasts_the_full_pass_and_the_cache_and_reaches_the_evidence(clip):
    make_card(*[clip] * 6)
    with started("CARD") as app:
        wait_for(lambda: app.listings().get(0, {}).get("entries"))
        app.attend(paused=True)
        skimmed = app.listings()[0]
        assert skimmed["depth"] < FULL
        entry = max(skimmed["entries"], key=lambda own: own["box"][2])
        assert app.ask("cards/1/clips/0/pin", pin_on(entry, text="zz 99-ä"))["text"] == "ZZ99A"
        made = app.errand("cards/1/clips/0/export", pin_on(entry))
        assert made["product"] == str((OUTPUT / "Evidence ZZ99A/index.html").absolute()), made
        assert "ZZ99A: typed in by a person" in Path(made["product"]).read_text()
        assert app.request("cards/1/errands/0/files/sighting_1_best.jpg").status == 200
        assert app.request("cards/1/errands/0/files/..").status == 404
        assert (app.listings()[0]["depth"], app.listings()[0]["drawn"]) == (FULL, [])
    assert sorted(path.name for path in OUTPUT.iterdir()) == ["Evidence ZZ99A", "edits"]
    cached = list(Path("home/.cache").rglob("*.result"))
    for path in cached:
        os.utime(path, (time.time() - 31 * 86400,) * 2)
    with started(shutil.move("CARD", "ELSEWHERE")) as app:
        assert cached and not any(path.exists() for path in cached)
        app.attend([0])
        wait_for(lambda: "ZZ99A" in texts(app.listings().get(0, {"entries": []})))


def test_an_unplugged_card_and_a_full_disk_only_hold_the_work_up(clip):
    make_card(*[clip] * 3)
    with started("CARD") as app:
        with app.full_disk():
            assert "disk is full" in wait_for(lambda: app.ask("state")["headway"]["trouble"])
        app.attend()
        entry = wait_for(lambda: app.listings().get(2, {}).get("entries"))[0]
        Path("CARD").rename("OUT")
        assert "unplugged" in app.ask("state")["unplugged"]
        assert "unplugged" in app.refusal("cards/1/clips/1/frame?time=0")
        assert "unplugged" in app.errand("cards/1/clips/2/export", pin_on(entry))["trouble"]
        with app.full_disk():
            assert app.ask("cards/1/clips/2/pin", pin_on(entry, text="KEPT"))["isCorrected"]
            assert "disk is full" in app.ask("state")["unsaved"]
        wait_for(lambda: not app.ask("state")["unsaved"])
        assert "KEPT" in next(OUTPUT.glob("edits/*.plates.json")).read_text()
        Path("OUT").rename("CARD")
        listings = app.finished().values()
        assert all(listing["entries"] and not listing["trouble"] for listing in listings)
        assert "KEPT" in texts(app.listings()[2])


def test_a_disk_that_is_full_before_any_work_has_begun_only_holds_it_up(clip):
    make_card(clip)
    with started() as app:
        with app.full_disk():
            app.ask("open", {"path": str(Path("CARD").absolute())})
            assert "disk is full" in wait_for(lambda: app.ask("state")["headway"]["trouble"])
        app.attend()
        assert app.finished()[0]["entries"]


def test_a_plate_that_is_not_listed_is_followed_from_a_box_and_read(clip):
    """It is missed because the search is paused. When the search does find it, it is not listed twice."""
    make_card(ffmpeg("-i", clip, "-c:v", "libx265", "-crf", "18", "hevc.mp4"))
    with started("CARD") as app:
        entry = max(app.finished()[0]["entries"], key=lambda own: own["box"][2])
    shutil.rmtree("home/.cache")
    x, y, w, h = entry["box"]
    sloppy = {"pin": {"time": entry["best"]["time"], "box": [x - 0.1 * w, y - 0.3 * h, 1.25 * w, 1.5 * h]}}
    with started("CARD") as app:
        app.attend(paused=True)
        drawn = app.ask("cards/1/clips/0/pin", sloppy)
        assert app.listings()[0]["drawn"] == [drawn["key"]]
        assert drawn["text"] == entry["text"] != ""
        assert len(app.ask("cards/1/clips/0/tracks")[drawn["key"]]) >= 55
        app.attend()
        assert texts(app.finished()[0]).count(entry["text"]) == 1
        unseen = {"time": 1, "box": [0.1, 0.1, 0.1, 0.1]}  # no detector would call it a plate
        app.ask("cards/1/clips/0/pin", {"pin": unseen | {"text": "XY1"}})
        made = app.errand("cards/1/clips/0/export", {"pin": unseen, "cover_others": True})
        assert "XY1: typed in by a person" in Path(made["product"]).read_text(), made
        assert [path.name for path in Path(made["product"]).parent.glob("*.mp4")] == ["excerpt_1_front_boxed.mp4"]
        next(OUTPUT.glob("edits/*.plates.json")).write_text("[{")
        assert "plates.json is damaged" in app.refusal("cards/1/clips/0/pin", {"pin": unseen | {"text": "XY2"}})
