import json
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import COMMAND, SAMPLES, decode, events_in, ffmpeg, rows_of, running, wait_for, write_nmea
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd import (
    Box,
    FrameResult,
    Guess,
    Place,
    Plate,
    PlateTracker,
    Reading,
    UserError,
    live_events,
    read_plates,
    track_clips,
)
from dashcam_lpd.core.settings import Settings
from dashcam_lpd.events.register import Register
from dashcam_lpd.events.spotter import Spotter
from dashcam_lpd.events.watch_list import WatchList
from dashcam_lpd.loop.chronicle import Chronicle
from dashcam_lpd.results.courses import Course
from dashcam_lpd.video.frames import frame_from_array

TEXTS = ["EN853KV", "TX649AH"]


def told(events, kind="vehicle"):
    return sorted(event["text"] or "" for event in events if event["event"] == kind)


class Yard:
    """A camera's spotter, shown scripted plates twice a second."""

    def __init__(self, watched="# none"):
        Path("watch.txt").write_text(watched)
        self.events, self._frames, self._chronicle = [], 0, Chronicle(Settings())
        register = Register(lambda event: self.events.append(event.fields()), WatchList(Path("watch.txt"), print))
        self._spotter = Spotter(register, ())

    def show(self, seconds, *plates):
        """Each plate is its id, text, first x, and pixels a frame."""
        for step in range(round(2 * seconds)):
            self._frames += 1
            frame = frame_from_array(np.zeros((32, 640), np.uint8), self._frames, self._frames / 2)
            shown = [
                Plate(own, Box(x + step * speed, 9, 24, 8), 1, "detected", text, 0.99 * bool(text), _guesses(text))
                for own, text, x, speed in plates
            ]
            update = self._chronicle.add([FrameResult(frame, tuple(shown))])
            for number, event in enumerate(update.events):
                update.events[number] = replace(event, reading=Reading.on(event.plate))
            self._spotter.see(update, Place("gate", frame.index, frame.time_s))
        return self

    @property
    def said(self):
        return [(event["event"], event["text"]) for event in self.events]


def _guesses(text):
    return (Guess(text, 0.99),) if text else ()


def test_a_passing_vehicle_is_matched_in_view_and_reported_as_it_leaves():
    yard = Yard("ab12 cde, Zoe\nXY34ZZY").show(0.5, (1, "AB12CDE", 10, 0), (2, "XY34ZZZ", 600, 0))
    assert yard.said == [("match", "AB12CDE")]
    assert len(yard.show(5, (1, "AB12CDE", 10, 20), (2, "XY34ZZZ", 600, -20)).events) == 1
    _, first, second = yard.show(3.5).events
    assert [first[key] for key in ("watch", "note", "direction", "standing")] == ["ab12 cde", "Zoe", "right", False]
    assert (first["duration_s"], second["watch"], second["direction"]) == (5, None, "left")


@pytest.mark.parametrize("hidden_s", [1, 2.5, 6, 25])
def test_a_vehicle_that_is_hidden_for_a_moment_has_one_match_and_one_event(hidden_s):
    yard = Yard("AB*").show(2, (1, "AB12CDE", 10, 20)).show(hidden_s).show(2, (2, "AB12CDE", 300, 20)).show(9)
    assert yard.said == [("match", "AB12CDE"), ("vehicle", "AB12CDE")]
    assert {event["track_id"] for event in yard.events} == {1}
    assert yard.show(30).show(1, (3, "AB12CDE", 10, 20)).show(4).said == yard.said[:2] * 2


@pytest.mark.parametrize(("watched", "hidden_s"), [("ZZ", 1), ("ZZ", 4), ("*", 1), ("*", 4)])
def test_an_unread_track_waits_for_the_next_to_bring_its_text(watched, hidden_s):
    yard = Yard(watched).show(2, (1, "", 10, 10)).show(hidden_s).show(8, (2, "AB12CDE", 50, 10)).show(9)
    assert (told(yard.events), yard.events[-1]["first_frame"]) == (["AB12CDE"], 1)
    assert len({event["track_id"] for event in yard.events}) == 1


def test_a_parked_car_is_reported_once_though_it_is_hidden_for_minutes():
    yard = Yard("*").show(3, (1, "AB12CDE", 10, 20)).show(9, (1, "AB12CDE", 130, 0))
    assert told(yard.events) == []
    assert yard.show(2, (1, "AB12CDE", 130, 0)).events[-1]["standing"]
    yard.show(400).show(1, (2, "XY34ZZZ", 400, 20)).show(35, (3, "", 131, 0)).show(60)
    yard.show(12, (4, "AB12CDE", 129, 0)).show(3, (4, "AB12CDE", 129, 20)).show(40)
    assert told(yard.events) == told(yard.events, "match") == ["AB12CDE", "XY34ZZZ"]
    assert told(yard.show(11, (5, "AB12CDE", 130, 0)).events).count("AB12CDE") == 2, "it has come back"


def test_a_parked_car_that_is_found_only_now_and_then_is_one_but_glimpses_at_one_spot_are_not():
    yard = Yard()
    for track_id in (1, 3, 5):
        yard.show(2, (track_id, "", 100, 0)).show(0.5, (track_id + 1, "", 400, 0)).show(40)
    assert sorted(event["x"] for event in yard.events) == [100, 400, 400, 400]


def test_another_car_in_a_parked_ones_place_is_matched_once_it_can_be_read():
    yard = Yard("XY*").show(11, (1, "AB12CDE", 100, 0)).show(40).show(31, (2, "", 100, 0))
    yard.show(1, (2, "XY34ZZZ", 100, 0)).show(4)
    assert yard.said == [("vehicle", "AB12CDE"), ("match", "XY34ZZZ"), ("vehicle", "XY34ZZZ")]


def test_a_text_is_not_lost_for_coming_after_the_event():
    yard = Yard().show(31, (1, "", 10, 0))
    assert yard.show(2, (1, "AB12CDE", 10, 30)).show(4).said == [("vehicle", None), ("vehicle", "AB12CDE")]


@given(st.lists(st.tuples(st.sampled_from(["AB12CDE", "AB12CDF", "XY34ZZZ"]), st.integers(0, 3)), max_size=3))
def test_a_queue_at_one_spot_gives_an_event_for_each_text(queue):
    yard = Yard()
    for track_id, (text, gap_s) in enumerate(queue, 1):
        yard.show(1, (track_id, text, 100, 0)).show(gap_s)
    assert told(yard.show(4).events) == sorted({text for text, _ in queue})


@pytest.mark.parametrize(
    ("last", "direction"),
    [((90, 99, 60, 15), "towards"), ((300, 99, 20, 5), "away"), ((0, 99, 21, 10), "left"), ((99, 9, 40, 10), "up")],
)
def test_a_direction_goes_by_size_first_and_allows_for_the_edge(last, direction):
    course = Course.at(Box(100, 100, 40, 10))
    assert (course.direction(640), course.then(Course.at(Box(*last)), 1).direction(640)) == ("", direction)


def test_live_track_and_the_api_give_the_same_events(lpd, clip):
    Path("watch.csv").write_text("Plate;Note\nen 853 kv;Zoë\nTX649AM;one character off\n")
    shutil.copy(clip, name := "2026_0501_120000_F.mp4")
    write_nmea(Path(name).with_suffix(".nmea"), datetime(2026, 5, 1, 12), range(4))
    said = lpd("live", f"gate={name}", "--no-show", "--events", "-", "--watch", "watch.csv", "--crops", "crops")
    live = list(map(json.loads, said.out.splitlines()))
    assert "match: EN853KV (Zoë) in gate" in said.err
    lpd("track", name, "--events", "track.jsonl", "--watch", "watch.csv", "--summary", "summary.csv")
    recorded, from_clips, from_frames = events_in("track.jsonl"), [], []
    track_clips(name, on_event=from_clips.append, watch="watch.csv")
    tracker = PlateTracker(on_event=from_frames.append, watch="watch.csv")
    for picture in decode(clip, "bgr24"):
        tracker.update(picture)
    assert told(from_frames, "match") == ["EN853KV"]
    tracker.finish()
    for events in (live, recorded, from_frames, list(live_events(name, watch="watch.csv"))):
        assert (told(events), told(events, "match")) == (TEXTS, ["EN853KV"])
        assert {event["note"] for event in events} == {"Zoë", None}
        assert {tuple(key for key in event if not key.endswith("_crop")) for event in events} == {tuple(recorded[0])}
    assert from_clips == recorded
    vehicles = [event for event in recorded if event["event"] == "vehicle"]
    for event, row in zip(vehicles, rows_of("summary.csv"), strict=True):
        assert (event["latitude"], event["candidates"][0][0]) == (float(row["latitude"]), row["text"])
    assert {event["camera"] for event in live} == {"gate"}
    assert {event[f"{kind}_crop"] for event in live for kind in ("plate", "vehicle")} == set(
        map(str, Path("crops").glob("*.jpg"))
    )
    assert not Path("live.csv").exists()


def test_a_plate_that_was_long_unreadable_is_matched_within_half_a_second_of_clearing(clip):
    Path("watch.txt").write_text("EN853KV")
    sharp = decode(clip)[0]
    [box] = [hit.box for hit, reading in read_plates(sharp) if reading.text == "EN853KV"]
    smeared, area = sharp.copy(), box.grown(0.85, 0.8).slices(640, 360)
    smeared[area] = cv2.blur(sharp[area], (25, 1))
    for unreadable in (33, 38):  # frames; one of them would fall early between two looks that are a second apart
        tracker = PlateTracker(10, on_event=(events := []).append, watch="watch.txt")
        for picture in [smeared] * unreadable + [sharp] * 5:
            tracker.update(picture)
        [match] = events
        assert match["first_frame"] < 5 and match["last_frame"] >= unreadable


def test_each_vehicle_of_a_sample_has_one_event_with_its_text():
    events, labels = [], [row for row in rows_of(SAMPLES / "labels.csv") if row["source"] == "day.mp4"]
    tracker = PlateTracker(15, on_event=events.append)
    for picture in decode(SAMPLES / "day.mp4")[::2]:
        tracker.update(picture)
    tracker.finish()
    assert told(events) == sorted({row["text"] for row in labels})


def test_a_plate_that_is_added_while_its_car_stands_there_matches_and_the_file_is_continued(long_clip):
    Path("watch.txt").write_text("AB12CDE")
    Path("events.jsonl").write_text('{"event": "match", "text": "OLD"}\n{"event": "veh')
    options = "--no-show", "--events", "events.jsonl", "--watch", "watch.txt", "--still-seconds", "1"
    with running(*COMMAND, "live", long_clip, *options) as process:
        wait_for(lambda: told(events_in("events.jsonl")) == TEXTS)
        Path("watch.txt").write_text("AB12CDE\nnot a plate at all")
        assert "line 2" in process.stderr.readline()
        Path("events.jsonl").rename("old.jsonl")
        Path("watch.txt").write_text("en853*")
        wait_for(lambda: events_in("events.jsonl"))
        process.terminate()
        assert process.wait() == 0
    assert [(event["event"], event["standing"]) for event in events_in("events.jsonl")] == [("match", True)]
    assert told(events_in("old.jsonl"), "match") == ["OLD"]


def test_a_recorded_car_that_is_covered_for_a_while_has_one_event(lpd, long_clip):
    ffmpeg(
        "-i", long_clip, "-t", 6, "-r", 10, "-vf", "drawbox=t=fill:enable='between(t,1,5)'", "-crf", 16, "hidden.mp4"
    )
    lpd("track", "hidden.mp4", "--events", "events.jsonl")
    assert told(events_in("events.jsonl")) == TEXTS


def test_what_cannot_work_is_refused_and_nothing_is_overwritten(refused, clip):
    Path("watch.txt").write_text("AB12CDE")
    live = "live", clip, "--no-show"
    refused("it is the input", *live, "--watch", "watch.txt", "--events", "watch.txt")
    refused("it is the input", "track", clip, "--watch", "watch.txt", "--events", "watch.txt")
    refused("not a file of events", *live, "--events", "watch.txt")
    refused("none.txt: no such file", *live, "--watch", "none.txt")
    refused("not both", *live, "--events", "-", "--csv", "-")
    refused("standard output can take one", "track", clip, "--events", "-", "--csv", "-")
    refused("needs --events", *live, "--embed-crops")
    assert Path("watch.txt").read_text() == "AB12CDE"
    with pytest.raises(UserError, match="need on_event"):
        PlateTracker(watch="watch.txt")
