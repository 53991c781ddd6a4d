"""A car that is hidden and seen again."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest
from helpers import SAMPLES, ffmpeg, ids_of, rows_of

from dashcam_lpd import Box, Place, Plate, Reading, UserError, track_clips
from dashcam_lpd.card.reunions import Reunions
from dashcam_lpd.results.schema import TrackRow

HIDE = "drawbox=color=black:thickness=fill:enable='between(t,1,3.5)'"


def ids_with(text, path):
    return ids_of(row for row in rows_of(path) if row["text"] == text)


@pytest.mark.parametrize("seam_s", [None, 2])
def test_it_has_one_id_one_summary_row_and_one_set_of_crops(lpd, drive, seam_s):
    Path("card").mkdir()
    for start_s, end_s in [(0, seam_s), (seam_s, 5)] if seam_s else [(0, 5)]:
        cut = f"{HIDE},trim={start_s}:{end_s},setpts=PTS-STARTPTS"
        ffmpeg("-i", drive, "-vf", cut, "-crf", "16", f"card/2024_0501_12300{start_s}_F.MP4")
    lpd("track", "card", "--csv", "unread.csv", "--jobs", "1")
    said = lpd(
        "track", "card", "--read", "--csv", "out.csv", "--summary", "cars.csv", "--crops", "crops", "--jobs", "1"
    )
    cars = rows_of("cars.csv")
    [car] = [car for car in cars if car["text"] == "EN853KV"]
    assert ids_with("EN853KV", "out.csv") == {car["track_id"]}
    assert car["first_captured_at"] < "2024-05-01T12:30:01" < "2024-05-01T12:30:04" < car["last_captured_at"]
    assert int(car["frames"]) == sum(row["track_id"] == car["track_id"] for row in rows_of("out.csv"))
    assert len(ids_of(rows_of("unread.csv"))) > len(ids_of(rows_of("out.csv"))) == len(cars)
    assert len(list(Path("crops").glob("*_plate.jpg"))) == len(cars)
    assert f"{len(cars)} plates in" in said.err


def test_the_api_takes_a_folder_as_the_command_does(lpd):
    Path("card").mkdir()
    for start_s in (0, 3):  # the red car is hidden at the seam
        ffmpeg("-ss", start_s, "-i", SAMPLES / "day.mp4", "-t", 3, "-crf", 16, f"card/2024_0501_12300{start_s}_F.MP4")
    lpd("track", "card", "--read", "--csv", "out.csv", "--jobs", "1")
    Path("card/broken.mp4").write_text("no video")
    rows = []
    with pytest.warns(UserWarning, match="broken.mp4"):
        cars = track_clips("card", read=True, on_plate=lambda at, plate: rows.append((at.source, at.frame, plate)))
    assert [(source, str(frame), str(plate.track_id), plate.text) for source, frame, plate in rows] == [
        (row["source"], row["frame"], row["track_id"], row["text"]) for row in rows_of("out.csv")
    ]
    [red] = [car for car in cars if car.reading.text == "KT482RM"]
    assert red.first.source != red.last.source
    with pytest.raises(UserError, match="nowhere"):
        track_clips([Path("nowhere")])


def place(start_s, time_s):
    return Place(f"{start_s}.mp4", 0, time_s, captured_at=datetime(2024, 5, 1) + timedelta(seconds=start_s + time_s))


def settled(reunions, start_s, tracks, open_ids=(), recorder="front"):
    """The vehicles of a minute's tracks, each given as its text and the times at which it is first and last seen."""
    seen = sorted((time_s, number) for number, (_, *times) in tracks.items() for time_s in times)
    rows = [TrackRow(place(start_s, time_s), Plate(number, Box(0, 0, 9, 9), 1, "detected")) for time_s, number in seen]
    ids = reunions.settle(recorder, rows, {number: Reading(text) for number, (text, *_) in tracks.items()})
    reunions.awaited(open_ids, place(start_s, 60))
    return [ids[number] for number in tracks]


@pytest.mark.parametrize(
    ("later", "vehicle"),
    [(("AB1O", 9, 12), 1), (("ABI0", 9, 12), 1), (("A81O", 9, 12), 2), (("AB1O", 4, 12), 2), (("AB1O", 40, 42), 2)],
)
def test_only_the_same_text_soon_after_and_never_at_once_is_the_same_car(later, vehicle):
    assert settled(Reunions(), 0, {1: ("AB1O", 0, 5), 2: later}) == [1, vehicle]


def test_plates_with_no_sure_text_stay_apart():
    assert settled(Reunions(), 0, {1: ("", 0, 5), 2: ("", 9, 12)}) == [1, 2]


def test_an_id_holds_over_seams_but_not_for_another_camera():
    reunions = Reunions()
    assert settled(reunions, 0, {1: ("AB12", 30, 40), 2: ("AB12", 50, 60)}, open_ids=[2]) == [1, 1]
    assert settled(reunions, 60, {2: ("", 0, 50)}) == [1]
    assert settled(reunions, 120, {3: ("AB12", 5, 55)}) == [1]
    assert settled(reunions, 180, {4: ("AB12", 5, 9)}, recorder="rear") == [4]
    assert reunions.awaited([], place(180, 60)) == set()
