"""The camera and start of a clip, from its name, its folders and its neighbours."""

from datetime import datetime, timedelta
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd.footage.clips import as_clips, find_clips
from dashcam_lpd.footage.clock import starts_in_series
from dashcam_lpd.footage.names import parse_name
from dashcam_lpd.footage.sources import Source
from dashcam_lpd.video.containers import Header

NOON = datetime(2024, 5, 1, 12, 30)


def clips_of(*names):
    return as_clips([Source(Path("card", f"{name}.MP4"), Path(name)) for name in names])


def later(seconds):
    return NOON + timedelta(seconds=seconds)


NAMES = {
    "front": "2024_0501_123000_0042F 20240501_123000_NF 240501_123000_001_FH NO20240501-123000-000042F "
    "20240501123000_000000F 20240501_123000_0000F 20240501_123000_00000_N_A NO20240501-123000F "
    "NO20240501-123000-000042-20240501123642F REC_2024_05_01_12_30_00_F 2024_05_01_123000_00_F FILE240501-123000F "
    "2024-05-01_12_30_00_f INF20240501-123000-7-F Normal/Front/NO20240501-123000 front_20240501T123000 "
    "000123_240501_123000_F 0042_20240501_123000F 20240501_123000_BF",
    "rear": "2024_0501_123000_R 20240501_123000_ERS pa20240501-123000-000042b REC_20240501_123000_R "
    "240501_123000_001_BH "
    "2024-05-01_12-30-00-back NO20240501-123000-000195R-20240501123642 20240501_123000_INF_R_P PAK_20240501_123000_R "
    "FILE240501-123000-000429R Movie_E/20240501123000_000123A Back/2024-05-01/20240501123000 20240501_123000_R",
    "interior": "2024_0501_123000_0042PI 20240501_123000_NI extra_emer/2024_05_01_123000_02_I",
    "tele": "2024_0501_123000_0042PT 2024_0501_123000_0042T",
    "optional": "20240501_123000_NO",
    "left_repeater": "2024-05-01_12-30-00-left_repeater",
    "B": "20240501_123000_00000_E_B",
    "CH2": "Normal/CH2/CH2-20240501-123000",
    "": "20240501123000_000123 2024_0501_123000_050 FILE240501-123000 20240501_123000_N VID_20240501_123000_4k "
    "20240501_123000_to_work Front/holiday/20240501_123000",
}


@pytest.mark.parametrize(("name", "camera"), [(name, key) for key, names in NAMES.items() for name in names.split()])
def test_makers_names_give_the_camera_and_time(name, camera):
    [clip] = clips_of(name)
    assert (clip.camera, clip.started_at, clip.started_at_from, clip.time_lapse) == (camera, NOON, "name", False)


@given(
    st.datetimes(datetime(2010, 1, 1), datetime(2069, 1, 1)),
    st.sampled_from(["", "REC_", "NO", "FILE", "newmake-"]),
    st.sampled_from(["%Y%m%d", "%Y_%m%d", "%Y-%m-%d", "%Y.%m.%d", "%y%m%d"]),
    st.sampled_from(["", "_", "-", " ", "T"]),
    st.sampled_from(["%H%M%S", "%H-%M-%S", "%H_%M_%S", "%H.%M.%S"]),
    st.from_regex(r"([-_][0-9]{1,7})?[-_]?", fullmatch=True),
    st.sampled_from([("F", "front"), ("r", "rear"), ("PI", "interior"), ("Back", "rear"), ("X", "X"), ("", "")]),
)
def test_any_date_time_counter_and_mark_is_understood(at, mode, date, gap, time, counter, mark):
    name = parse_name(f"{mode}{at:{date}{gap}{time}}{counter}{mark[0]}")
    assert (name.started_at, name.camera) == (at.replace(microsecond=0), mark[1])


@given(st.text() | st.text("0129_-frbhlnc²٣", max_size=30))
def test_a_name_means_the_same_in_any_letter_case(stem):
    assert parse_name(stem) == parse_name("".join(c.upper() if c.isascii() else c for c in stem))


@pytest.mark.parametrize(
    "stem", ["holiday", "back to school", "GRMN0218", "2024_1350_123000", "2020_1125_1455_07", "01-05-2024_12-30-00"]
)
def test_unknown_names_and_impossible_or_ambiguous_dates_give_nothing(stem):
    assert (parse_name(stem).started_at, parse_name(stem).camera) == (None, "")


def test_time_lapse_is_known_by_its_mark_or_folder():
    names = "LA20240501-123000-000042F", "TIM_20240501_123000_F", "Lapse/Front/NO20240501-123000F", "104TLPSE/GRMN0001"
    assert all(clip.time_lapse for clip in clips_of(*names, "S_20240501123000_120_30"))
    assert not clips_of("motion_timelapse_rec/MOT_20240501_123000_F")[0].time_lapse


@pytest.mark.parametrize(
    "names",
    [
        ("Normal/Front/NO20240501-123000F", "Event/Front/EV20240501-123100F", "Manual/NO20240501-123200F"),
        ("cont_rec/REC_20240501_123000_F", "evt_rec/EVT_20240501_123100_F", "parking_rec/PAK_20240501_123200_F"),
        ("20240501_123000_NF", "20240501_123100_EF", "20240501_123200_BFS"),
        ("20240501_123000_00001_N_B", "20240501_123100_00002_E_B"),
        ("front_norm/2024_05_01_123000_00_F", "front_emer/2024_05_01_123000_02_F"),
        ("RecentClips/2024-05-01/2024-05-01_23-59-30-front", "RecentClips/2024-05-02/2024-05-02_00-00-30-front"),
        ("Movie/20240501123000_000001", "Movie/RO/20240501123001_000002", "Movie/20240501123100_000003"),
    ],
)
def test_one_cameras_clips_go_together_across_modes_and_folders(names):
    assert len({clip.recorder for clip in clips_of(*names)}) == 1


@pytest.mark.parametrize(
    "pair",
    [
        "{t}_{n}X {t}_{n}Y",
        "{t}_{n}_wide {t}_{n}_zoom",
        "{t}_{n}_1 {t}_{n}_2",
        "{t}_R1 {t}_R2",
        "{t}_{n}_RH {t}_{n}_BH",
        "{t}_FR {t}_RR",
        "{t}_{n} {t}_{next}",
        "{t}_{n} {t}_{n}_A",
        "cam1_{t} cam2_{t}",
        "1_{t} 2_{t}",
        "Front/DCIM/{t} Rear/DCIM/{t}",
        "Front/trip/{t} Rear/trip/{t}",
        "Normal/A/{t} Normal/B/{t}",
        "Movie/{t}_{n}A Movie_E/{t}_{n}A",
    ],
)
@given(st.lists(st.tuples(st.integers(3, 600), st.integers(0, 1)), min_size=2, max_size=5))
def test_two_cameras_are_kept_apart_whatever_their_marks(pair, steps):
    starts = list(accumulate(step for step, _ in steps))
    names = [
        form.format(t=f"{later(start + lag * which):%Y%m%d_%H%M%S}", n=f"{2 * i:04}", next=f"{2 * i + 1:04}")
        for which, form in enumerate(pair.split())
        for i, (start, (_, lag)) in enumerate(zip(starts, steps, strict=True))
    ]
    recorders = [clip.recorder for clip in clips_of(*names)]
    assert recorders == [recorders[0]] * len(steps) + [recorders[-1]] * len(steps)
    assert recorders[0] != recorders[-1]


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(5, 55)), min_size=1, max_size=4), st.booleans())
def test_the_short_clip_that_ends_a_drive_shows_which_end_is_stamped(drives, at_end):
    clips = [
        (later(3600 * number + 60 * i), timedelta(seconds=60 if i < whole else last))
        for number, (whole, last) in enumerate(drives)
        for i in range(whole + 1)
    ]
    starts = starts_in_series([Header(at + length * at_end, length) for at, length in clips], range(len(clips)))
    assert starts == [(at, "header_end" if at_end else "header_start") for at, _ in clips]


def record(name, stamp, seconds=60, size=32):
    """A clip of one frame a second."""
    Path("card").mkdir(exist_ok=True)
    with av.open(f"card/{name}.MP4", "w") as container:
        container.metadata["creation_time"] = f"{later(stamp).isoformat()}Z"
        stream = container.add_stream("libx264", rate=1, width=size, height=size)
        for index in range(seconds):
            frame = av.VideoFrame(size, size, "yuv420p")
            frame.pts, frame.time_base = index, Fraction(1)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def starts_on_card():
    return {clip.path.stem: (clip.started_at, clip.started_at_from) for clip in find_clips([Path("card")])}


def test_clips_of_one_length_settle_nothing_and_say_so():
    for number in range(3):
        record(f"GRMN000{number}", 60 * number)
    assert list(starts_on_card().values()) == [(later(60 * number), "header") for number in range(3)]


@pytest.mark.parametrize(("seconds", "expected"), [(60, (later(60), "neighbours")), (20, (None, ""))])
def test_the_time_of_an_edit_is_not_taken_for_the_recordings(seconds, expected):
    record("GRMN0001", 0)
    record("GRMN0002", 86_400, seconds)
    record("GRMN0003", 120)
    starts = starts_on_card()
    assert (starts["GRMN0002"], starts["GRMN0003"][0]) == (expected, later(120))


def test_a_clock_that_was_set_back_is_no_edit():
    stamps = [0, 60, -86_400, -86_340]
    for number, stamp in enumerate(stamps):
        record(f"GRMN000{number}", stamp)
    assert [at for _, (at, _) in sorted(starts_on_card().items())] == list(map(later, stamps))


def test_clips_converted_in_a_batch_have_no_time():
    for number in range(3):
        record(f"GRMN000{number}", 4 * number)
    assert set(starts_on_card().values()) == {(None, "")}


@pytest.mark.parametrize("zone", [0, -7200, 5.75 * 3600])
@pytest.mark.parametrize("at_end", [False, True])
def test_named_neighbours_correct_a_renamed_clip_but_not_a_stranger(zone, at_end):
    for start in (0, 60):
        record(f"{later(start):%Y%m%d_%H%M%S}_F", start + zone + 60 * at_end)
    record("crash", 120 + zone + 25 * at_end, 25)
    record("phone", 120 + zone, size=64)
    record("edited", 86_400)
    starts = starts_on_card()
    assert starts["20240501_123100_F"] == (later(60), "name")
    assert starts["crash"] == (later(120), "neighbours")
    assert (starts["phone"], starts["edited"]) == ((later(120 + zone), "header"), (later(86_400), "header"))


def test_a_card_of_dated_names_is_listed_without_opening_a_clip(monkeypatch):
    record("20240501_123000_F", 0, 1)
    monkeypatch.delattr("av.open")
    assert starts_on_card() == {"20240501_123000_F": (NOON, "name")}
