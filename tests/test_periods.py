import os
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from helpers import agreement, ffmpeg, frame_times, ids_of, probe, rows_of
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd.base.errors import UserError
from dashcam_lpd.core.spans import WHOLE, Span
from dashcam_lpd.footage.selection import Selection
from dashcam_lpd.footage.typed_times import TypedTime, clock_shift
from dashcam_lpd.video.reader import VideoFile

PATTERN = ("-f", "lavfi", "-i", "testsrc2=96x64:10:duration=6")
OPEN_GOP = ("-preset", "veryfast", "-x264-params", "keyint=5:open-gop=1:scenecut=0:bframes=3:b-adapt=0")


def read(path, span=WHOLE):
    with VideoFile(path, span=span) as video:
        frames = {(frame.index, round(frame.time_s, 4)): frame.luma.copy() for frame in video.frames()}
        assert not video.notes
        return frames, video.decoder.pictures


def joined(name):
    Path(name).write_bytes(2 * ffmpeg(*PATTERN, "-t", 3, "-g", 5, "part.ts").read_bytes())
    return Path(name)


SKIPPABLE = {
    "plain.mp4": lambda name: ffmpeg(*PATTERN, "-g", 5, name),
    "open.mp4": lambda name: ffmpeg(*PATTERN, *OPEN_GOP, name),
    "open.ts": lambda name: ffmpeg(*PATTERN, *OPEN_GOP, name),
    "uneven.mkv": lambda name: ffmpeg(*PATTERN, "-vf", "select='mod(n,7)'", "-fps_mode", "vfr", "-g", 5, name),
    "hevc.mp4": lambda name: ffmpeg(*PATTERN, "-c:v", "libx265", "-x265-params", "keyint=5:log-level=none", name),
    "trimmed.mp4": lambda name: ffmpeg("-ss", 0.25, "-i", ffmpeg(*PATTERN, *OPEN_GOP, "all.mp4"), "-c", "copy", name),
    "intra.avi": lambda name: ffmpeg(*PATTERN, "-c:v", "mjpeg", name),
    "joined.ts": joined,
}
OTHERS = {
    "bare.h264": lambda name: ffmpeg(*PATTERN, *OPEN_GOP, name),
    "interlaced.mp4": lambda name: ffmpeg(*PATTERN, "-g", 5, "-flags", "+ildct", name),
}


@pytest.mark.parametrize("name", SKIPPABLE | OTHERS)
def test_a_span_has_the_pictures_numbers_and_times_of_the_whole_clip_and_little_else_is_decoded(name):
    path = (SKIPPABLE | OTHERS)[name](name)
    whole, _ = read(path)
    for start_s, end_s in [(0, 0.5), (0.2, 1), (2, 2.5), (3.85, 4.6), (5.4, 99), (50, 60)]:
        frames, decoded = read(path, Span(start_s, end_s))
        assert list(frames) == [place for place in whole if start_s <= place[1] < end_s]
        assert all(np.array_equal(luma, whole[place]) for place, luma in frames.items())
        assert decoded <= len(frames) + 16 or name in OTHERS


@pytest.fixture(scope="module")
def minute(tmp_path_factory):
    return ffmpeg("-f", "lavfi", "-i", "color=size=32x32:rate=1:duration=60", tmp_path_factory.mktemp("c") / "a.mp4")


def card_of(clip, *starts):
    Path("card").mkdir()
    for start in starts:
        os.link(clip, f"card/{start:%Y_%m%d_%H%M%S}_F.MP4")
    return Path("card")


def minutes(first, count):
    return [datetime.fromisoformat(first) + timedelta(minutes=number) for number in range(count)]


def chosen(path, start=None, end=None, offset="0"):
    typed = start and TypedTime("--from", start), end and TypedTime("--to", end, is_end=True)
    clips = Selection(*typed, clock_shift(offset)).clips([path], print)
    return [(clip.path.stem[7:16], clip.span.start_s, min(clip.span.end_s, 60)) for clip in clips]


@pytest.mark.parametrize(
    "start",
    [
        *("2026-05-13 14:30", "2026-05-13T14:30:00.000", "2026/05/13 14:30", "13/05/2026 14:30", "5/13/2026 2:30 PM"),
        *("13.05.2026 14.30", "13 May 2026 14:30", "May 13th, 2026 at 2:30pm", "13 may 14:30", "14:30 2026-05-13"),
        *("2026_0513_143000", "20260513143000", " 14:30 ", "14:30:00", "14.30", "14h30", "2.30 pm", "Wed 14:30"),
        *("2:30 p.m.", "14:30h", "14.30 Uhr", "13.5. 14:30", "13.05 14.30", "2026-05-13 14.30.00", "260513_143000"),
        *("2026-05-13_14-30-00-front.mp4", "NO20260513-143000-000042B.MP4"),
    ],
)
def test_a_time_is_the_same_however_it_is_typed(minute, start):
    card = card_of(minute, *minutes("2026-05-13 14:27:20", 8))
    assert chosen(card, start, "14:31") == [("13_142920", 40, 60), ("13_143020", 0, 40)]


def test_a_day_and_month_with_dots_keep_their_month(minute):
    with pytest.raises(UserError, match="there is no footage"):
        chosen(card_of(minute, datetime(2026, 6, 13, 14, 30)), "13.05 14:30", "14:31")


def test_a_day_is_needed_only_where_several_have_footage_then(minute):
    card = card_of(minute, *minutes("2026-05-01 23:58", 4), *minutes("2026-05-03 23:59", 1))
    assert chosen(card, "23:58:30", "23:59") == [("01_235800", 30, 60)]
    assert chosen(card, "2026-05-01 23:59:30", "0:00:10") == [("01_235900", 30, 60), ("02_000000", 0, 10)]
    assert chosen(card, "02.05.2026", "2026-05-02") == [("02_000000", 0, 60), ("02_000100", 0, 60)]
    assert chosen(card, "2026-05-04 00:59:30", offset="+1h") == [("03_235900", 30, 60)]
    with pytest.raises(UserError, match="ambiguous: it may be on 2026-05-01, 2026-05-03"):
        chosen(card, "23:59", "23:59:30")


def test_a_drive_over_midnight_needs_no_date(minute):
    card = card_of(minute, *minutes("2026-05-01 23:59", 2))
    assert chosen(card, "00:00:30") == [("02_000000", 30, 60)]
    assert chosen(card, None, "23:59:30") == [("01_235900", 0, 30)]
    assert chosen(card, "23:59:50", "00:00:10") == [("01_235900", 50, 60), ("02_000000", 0, 10)]


@pytest.mark.parametrize("start", ["20", "20.00", "20,0", "20s", "0:20", "+0:20", "00:00:20", "0m20s", "14:30:20"])
def test_one_clip_takes_an_offset_or_a_time(minute, start):
    [clip] = card_of(minute, datetime(2026, 5, 1, 14, 30)).iterdir()
    assert chosen(clip, start) == [("01_143000", 20, 60)]


def test_what_may_be_an_offset_or_a_time_in_one_clip_is_refused(minute):
    [clip] = card_of(minute, datetime(2026, 5, 1, 0, 19, 30)).iterdir()
    with pytest.raises(UserError, match="ambiguous: write \\+"):
        chosen(clip, "0:20")


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("may be 1 May or 5 January", ["--from", "01/05/2026 14:30"]),
        ("is ambiguous", ["--from", "26-05-13 14:30"]),
        ("has a time zone", ["--from", "2026-05-01T14:30+02:00"]),
        ("has a time zone", ["--from", "20260501T143000Z"]),
        ("is not understood", ["--to", "teatime"]),
        ("is not understood", ["--to", ""]),
        ("is not understood", ["--from", "2026-02-30 14:30"]),
        ("an offset into one clip, and there are 2", ["--from", "90"]),
        ("the footage runs from 2026-05-01 14:30:00 to 2026-05-01 14:32:00", ["--from", "15:00", "--to", "15:05"]),
        ("no footage for --from '14:31' --to '14:30'", ["--from", "14:31", "--to", "14:30"]),
        ("give its units", ["--clock-offset", "1:30"]),
        ("limit of 100 years", ["--clock-offset", "-999999d"]),
    ],
)
def test_a_bad_time_is_named(refused, minute, words, options):
    refused(words, "track", card_of(minute, *minutes("2026-05-01 14:30", 2)), *options)


@given(st.text("0123456789:./-+ ,hmsTZpa", max_size=24))
def test_any_text_is_a_time_or_is_refused(text):
    try:
        typed = TypedTime("--from", text)
    except UserError as error:
        assert str(error).startswith("--from")
    else:
        assert typed.is_on_clock or typed.offset_s >= 0


def test_a_period_over_a_seam_keeps_its_ids_and_the_rows_of_a_whole_run(lpd, drive):
    Path("card").mkdir()
    for second in (0, 1):
        ffmpeg("-ss", second, "-i", drive, "-t", 1, "-c", "copy", f"card/2026_0501_14300{second}_F.MP4")
    Path("card/2026_0501_150000_F.MP4").write_text("never tracked")
    Path("card/undated.mp4").write_text("nor this")
    lpd("track", *sorted(Path("card").glob("*_1430*")), "--csv", "all.csv", "--jobs", 1, "--video", "whole")
    period = "--clock-offset", "-1h", "--from", "13:30:00.6", "--to", "13:30:01.5"
    said = lpd("track", "card", *period, "--csv", "part.csv", "--video", "part").err
    assert "in 27 frames of 2 clips" in said
    assert "undated.mp4: its time is not known" in said
    rows = rows_of("part.csv")
    expected = [row for row in rows_of("all.csv") if "00.600" <= row["captured_at"][17:] < "01.500"]
    assert agreement(rows, expected) > 0.9
    assert len(ids_of(rows)) == len(ids_of(expected)) > 0
    assert (rows[0]["frame"], rows[0]["time_s"]) == ("18", "0.6")
    assert (rows[0]["captured_at"], rows[0]["captured_at_from"]) == ("2026-05-01T13:30:00.600", "corrected")


def test_the_copy_of_a_period_holds_only_its_pictures_and_sound(lpd, clip):
    lpd("track", clip, "--from", "1", "--to", "1.5", "--video", "part.mp4")
    assert len(frame_times("part.mp4")) == 15
    assert [float(stream["duration"]) for stream in probe("part.mp4")["streams"]] == pytest.approx([0.5, 0.5], abs=0.06)


def test_a_report_takes_a_period_of_recordings_only(lpd, refused, clip):
    assert " at 0:01.5 " in lpd("report", clip, "--from", "1.5", "--find", "*").out
    Path("run.csv").touch()
    refused("are for recordings", "report", "run.csv", "--find", "A", "--from", "1")
