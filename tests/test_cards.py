import json
import resource
import shutil
import signal
import subprocess
import zipfile
from functools import partial
from pathlib import Path

import cv2
import pytest
from helpers import COMMAND, box_of, dask_cluster, ffmpeg, ids_of, line_count, rows_of, running, wait_for
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd.footage.clips import find_clips
from dashcam_lpd.footage.output_names import output_names
from dashcam_lpd.footage.sources import Source


def test_a_card_is_searched_in_recording_order_without_hidden_files_or_small_twins():
    names = [
        "DCIM/Movie/2024_0501_123000_1F.MP4",
        "DCIM/Movie/RO/2024_0501_123100_2F.MP4",
        "DCIM/Movie/2024_0501_123200_3F.MP4",
        "DCIM/Movie/2024_0501_123000_1R.MP4",
        "other/240501_123000_001_FH.MP4",
        "other/clip2.mov",
        "other/clip10.mov",
    ]
    for name in [*names, "other/240501_123000_001_FL.MP4", ".thumbs/a.mp4", "other/._clip2.mov", "gps.txt"]:
        Path("card", name).parent.mkdir(parents=True, exist_ok=True)
        Path("card", name).touch()
    assert [clip.source.name.as_posix() for clip in find_clips([Path("card"), Path("card/other/clip2.mov")])] == names


@given(st.lists(st.sampled_from(["a.mp4", "A.MP4", "a.avi", "a-2.mp4", "a-3.ts", "b/a.mp4"]), max_size=9))
def test_no_two_outputs_share_a_name(names):
    outputs = output_names([Source(Path(name), Path(name)) for name in names], [".mp4"] * len(names))
    assert len({str(name).lower() for name in outputs}) == len(names)


def cut(drive, first, last, name, *options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return ffmpeg(
        "-i",
        drive,
        "-vf",
        f"trim=start_frame={first}:end_frame={last},setpts=PTS-STARTPTS",
        "-crf",
        "16",
        *options,
        name,
    )


def viofo(second, channel="F", folder="card/DCIM/Movie"):
    return f"{folder}/2024_0501_1230{second:02}_{second:04}{channel}.MP4"


@pytest.mark.parametrize("second", [1, 2, 3])
def test_plates_keep_their_ids_over_a_seam_though_the_name_is_a_second_off(lpd, drive, second):
    cut(drive, 0, 60, viofo(0))
    cut(drive, 60, 90, viofo(second))
    lpd("track", "card", "--csv", "out.csv", "--summary", "summary.csv", "--jobs", "1")
    rows = rows_of("out.csv")
    assert (len(rows), ids_of(rows)) == (180, {"1", "2"})
    assert (rows[2]["camera"], rows[2]["captured_at"]) == ("front", "2024-05-01T12:30:00.033")
    for plate in rows_of("summary.csv"):
        assert (plate["first_source"], plate["last_source"], plate["frames"]) == (viofo(0), viofo(second), "90")
        assert float(plate["duration_s"]) == pytest.approx(89 / 30, abs=0.01)


@pytest.mark.parametrize(("first", "second"), [(30, 1), (38, 1), (55, 2), (15, 1)])
def test_an_overlap_counts_once(lpd, drive, first, second):
    cut(drive, 0, 60, viofo(0))
    cut(drive, first, 90, viofo(second))
    said = lpd("track", "card", "--csv", "out.csv", "--jobs", "1")
    rows = rows_of("out.csv")
    assert (len(rows), ids_of(rows)) == (180, {"1", "2"})
    assert f"{60 - first} repeated frames counted once" in said.err


def test_where_a_time_came_from_follows_the_columns_of_the_first_release(lpd, clip):
    shutil.copy(clip, "2024_0501_123000_F.MP4")
    lpd("track", "2024_0501_123000_F.MP4", *EVERYTHING)
    row, plate = rows_of("out.csv")[0], rows_of("summary.csv")[0]
    assert list(row)[11:15] == ["captured_at", "text", "text_confidence", "captured_at_from"]
    origins = [f"{which}_captured_at_from" for which in ("first", "last", "best")]
    assert list(plate)[23:27] == ["vehicle_crop", *origins]
    assert {row["captured_at_from"], *(plate[column] for column in origins)} == {"name"}


def test_an_event_clip_that_repeats_normal_footage_adds_nothing(lpd, drive):
    cut(drive, 0, 60, viofo(0))
    cut(drive, 30, 50, viofo(1, folder="card/DCIM/Movie/RO"))
    cut(drive, 60, 90, viofo(2))
    lpd("track", "card", "--csv", "out.csv", "--jobs", "1")
    assert (len(rows_of("out.csv")), ids_of(rows_of("out.csv"))) == (180, {"1", "2"})


@pytest.mark.parametrize("name", [viofo(30), viofo(2, "R"), viofo(2, folder="card/other_car"), viofo(0, "R")])
def test_a_gap_or_another_camera_starts_new_ids(lpd, drive, name):
    cut(drive, 0, 60, viofo(0))
    cut(drive, 60, 90, name)
    lpd("track", "card", "--csv", "out.csv", "--jobs", "1")
    assert ids_of(row for row in rows_of("out.csv") if row["source"] == name) == {"3", "4"}


def test_other_footage_is_never_dropped_for_having_the_same_time(lpd, drive):
    cut(drive, 0, 90, viofo(0))
    ffmpeg("-i", cut(drive, 0, 30, "part.mp4"), "-vf", "hflip", "-crf", "16", viofo(1))
    lpd("track", "card", "--csv", "out.csv", "--jobs", "1")
    assert len([row for row in rows_of("out.csv") if row["source"] == viofo(1)]) == 60


def test_garmin_clips_are_joined_by_their_headers(lpd, drive):
    cut(drive, 60, 90, "card/DCIM/100EVENT/GRMN0002.MP4", "-metadata", "creation_time=2024-05-01T12:30:02Z")
    cut(drive, 0, 60, "card/DCIM/105UNSVD/GRMN0001.MP4", "-metadata", "creation_time=2024-05-01T12:30:00Z")
    lpd("track", "card", "--csv", "out.csv", "--jobs", "1")
    rows = rows_of("out.csv")
    assert (ids_of(rows), rows[-1]["captured_at"]) == ({"1", "2"}, "2024-05-01T12:30:02.966")


@pytest.mark.parametrize(
    ("name", "marks", "cameras"),
    [
        ("20240501_12300{0}_0000{0}_N_{1}", "AB", {"front", "B"}),
        ("Normal/{1}/NO20240501-12300{0}", ["Front", "Back"], {"front", "rear"}),
        ("2024050112300{0}_{1}", "12", {""}),
    ],
)
def test_each_camera_of_a_drive_is_joined_alone_even_if_they_show_the_same(lpd, drive, name, marks, cameras):
    for second in (0, 2):
        part = cut(drive, 30 * second, 60 + 6 * second, f"{second}.mp4")
        for mark in marks:
            (path := Path("card", name.format(second, mark) + ".MP4")).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(part, path)
    lpd("track", "card", "--summary", "summary.csv", "--jobs", "1")
    assert [plate["frames"] for plate in rows_of("summary.csv")] == ["72"] * 4
    assert {plate["camera"] for plate in rows_of("summary.csv")} == cameras


def test_clips_stamped_at_their_end_are_joined_and_reported_from_their_start(lpd, drive):
    cut(drive, 0, 90, "card/MOV_0001.MP4", "-metadata", "creation_time=2024-05-01T12:30:03Z")
    cut(drive, 90, 120, "card/MOV_0002.MP4", "-metadata", "creation_time=2024-05-01T12:30:04Z")
    lpd("track", "card", "--csv", "out.csv", "--read", "--jobs", "1")
    rows = rows_of("out.csv")
    assert (ids_of(rows), rows[0]["captured_at"]) == ({"1", "2"}, "2024-05-01T12:30:00.000")
    assert {row["captured_at_from"] for row in rows} == {"header_end"}
    Path("card/MOV_0002.MP4").unlink()  # the run's own times stand, though the neighbour that settled them is gone
    found = lpd("report", "out.csv", "--find", "EN853KV").out
    assert "2024-05-01 12:30:00" in found
    assert "which marks its end" in found


@pytest.fixture(scope="module")
def card(tmp_path_factory, drive):
    """Twelve clips: four drives of three loop clips each."""
    folder = tmp_path_factory.mktemp("card")
    for part in range(3):
        first = cut(drive, 60 * part, 60 * part + 60, viofo(2 * part, folder=folder))
        for start in (15, 30, 45):
            shutil.copy(first, viofo(start + 2 * part, folder=folder))
    return folder


EVERYTHING = ["--csv", "out.csv", "--summary", "summary.csv", "--crops", "crops", "--read"]


def outputs_in(folder):
    files = [Path(folder, "out.csv"), Path(folder, "summary.csv"), *Path(folder, "crops").glob("*.jpg")]
    return {path.name: path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def unbroken(card, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    subprocess.run([*COMMAND, "track", card, *EVERYTHING, "--jobs", "1"], cwd=folder, check=True)
    return outputs_in(folder)


def start_and_kill(card, signal_number=signal.SIGKILL):
    with running(*COMMAND, "track", card, *EVERYTHING, start_new_session=True) as process:
        wait_for(lambda: len(list(Path("out.csv.resume").glob("*.result"))) >= 2)
        process.send_signal(signal_number)
        _, said = process.communicate(timeout=30)  # it returns only once every worker has gone too
    for words in ("out.csv.partial", "the same command resumes"):
        assert (words in str(said)) == (signal_number == signal.SIGINT)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_parallel_run_resumes_to_the_output_of_an_unbroken_serial_one(lpd, card, unbroken, signal_number):
    before = sorted(card.rglob("*"))
    start_and_kill(card, signal_number)
    assert "files resumed" in lpd("track", card, *EVERYTHING, "--jobs", "2").err
    assert outputs_in(".") == unbroken
    assert {path.name for path in Path().iterdir()} == {"out.csv", "summary.csv", "crops"}
    assert sorted(card.rglob("*")) == before


@pytest.mark.parametrize("change", ["clip", "setting", "model", "state"])
def test_a_change_since_the_run_stopped_is_noticed(lpd, clip, monkeypatch, change):
    Path("card").mkdir()
    for name in "ab":
        shutil.copy(clip, f"card/{name}.mp4")
    shutil.copy(Path(__file__).parent.parent / "models/conv.npz", "mine.npz")
    command = ["track", "card", "--csv", "out.csv", "--jobs", "1", "--detector", "mine.npz"]
    with monkeypatch.context() as patch:
        patch.setattr("dashcam_lpd.batch.resume.ResumeStore.clear", lambda self: None)
        lpd(*command)
        assert "2 files resumed" in lpd(*command).err
    if change == "clip":
        ffmpeg("-i", clip, "-t", "1", "card/b.mp4")
    elif change == "model":
        with zipfile.ZipFile("mine.npz", "a") as archive:
            archive.comment = b"retrained"
    elif change == "state":
        next(Path("out.csv.resume").glob("*.result")).write_bytes(b"damaged")
    said = lpd(*command, *(["--every", "5"] if change == "setting" else [])).err
    assert ("1 file resumed" in said) if change in ("clip", "state") else ("resumed" not in said)
    assert len(rows_of("out.csv")) == (180 if change == "clip" else 240)


def test_a_full_disk_loses_nothing_finished(lpd, card, unbroken):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (len(unbroken["out.csv"]) // 2,) * 2)
    failed = subprocess.run([*COMMAND, "track", card, *EVERYTHING], preexec_fn=limit, capture_output=True, text=True)
    assert (failed.returncode, failed.stderr.count("\n"), Path("out.csv").exists()) == (1, 1, False)
    assert "disk is full" in failed.stderr
    assert "files resumed" in lpd("track", card, *EVERYTHING).err
    assert outputs_in(".") == unbroken


def test_a_cluster_that_loses_a_worker_gives_the_same_output(card, unbroken):
    with (
        dask_cluster(2, card.parent) as (address, [doomed, _]),
        running(*COMMAND, "track", card, *EVERYTHING, "--scheduler", address) as process,
    ):
        wait_for(lambda: line_count("out.csv.partial") > 100)
        doomed.kill()
        said = process.communicate(timeout=120)[1]
    assert process.returncode == 0, said
    assert outputs_in(".") == unbroken


def test_bad_clips_are_named_and_the_rest_are_tracked(lpd, clip):
    Path("card").mkdir()
    Path("card/1.mp4").touch()
    shutil.copy(clip, "card/2.mp4")
    Path("card/3.mp4").write_bytes(clip.read_bytes()[:5000])
    said = lpd("track", "card", "--csv", "out.csv", status=1).err
    assert "error: card/1.mp4: the file is empty" in said
    assert "error: card/3.mp4: an unfinished recording" in said
    assert "2 files failed" in said
    assert len(rows_of("out.csv")) == 120


def test_nothing_is_written_to_the_card_by_default(refused, clip, monkeypatch):
    Path("card/DCIM").mkdir(parents=True)
    shutil.copy(clip, "card/DCIM/a.mp4")
    monkeypatch.chdir("card")
    for given_input in (".", "DCIM", "DCIM/a.mp4"):
        refused("name an output", "track", given_input)
    assert len(list(Path().rglob("*"))) == 2


def test_each_plate_has_a_summary_row_and_crops_from_its_best_frame(lpd, clip):
    lpd("track", clip, *EVERYTHING)
    rows = {(row["frame"], row["track_id"]): row for row in rows_of("out.csv")}
    assert len(rows_of("summary.csv")) == 2
    for plate in rows_of("summary.csv"):
        assert (plate["first_frame"], plate["last_frame"]) == ("0", "59")
        assert box_of(plate) == box_of(rows[plate["best_frame"], plate["track_id"]])
        assert cv2.imread(plate["plate_crop"]).shape[1] == pytest.approx(1.2 * float(plate["w"]), abs=2.5)
        assert cv2.imread(plate["vehicle_crop"]).shape[1] > 3 * float(plate["w"])
        assert cv2.imread(plate["stacked_crop"]).shape[1] > 3 * float(plate["w"])


def test_a_users_file_in_an_output_folder_is_not_replaced(lpd, refused, clip):
    Path("copies").mkdir()
    Path("copies/clip.mp4").write_text("an original from another card")
    refused("there already", "track", clip, "--video", "copies")
    assert Path("copies/clip.mp4").read_text() == "an original from another card"
    for _ in range(2):  # what an earlier run wrote may be replaced
        lpd("track", clip, "--crops", "crops")


def test_a_file_name_stays_text_in_a_spreadsheet_and_exact_in_json(lpd, clip):
    shutil.copy(clip, "=1+1.mp4")
    lpd("track", "=1+1.mp4", "--csv", "out.csv", "--summary", "summary.csv")
    assert rows_of("out.csv")[0]["source"] == rows_of("summary.csv")[0]["best_source"] == "'=1+1.mp4"
    first = json.loads(lpd("track", "=1+1.mp4", "--csv", "-", "--format", "jsonl").out.splitlines()[0])
    assert (first["source"], first["frame"], first["x"]) == ("=1+1.mp4", 0, float(rows_of("out.csv")[0]["x"]))


def test_cvat_counts_frames_from_one_but_not_coordinates(lpd, clip):
    lpd("track", clip, "--csv", "out.csv")
    lpd("track", clip, "--csv", "out.zip", "--format", "cvat")
    row = rows_of("out.csv")[0]
    with zipfile.ZipFile("out.zip") as archive:
        assert archive.read("gt/labels.txt") == b"licence_plate\n"
        assert (
            archive.read("gt/gt.txt").decode().splitlines()[0]
            == f"1,1,{row['x']},{row['y']},{row['w']},{row['h']},1,1,1"
        )


def test_mot_text_is_read_back_by_trackeval(lpd, clip):
    import trackeval

    lpd("track", clip, "--csv", "out.csv")
    lpd("track", clip, "--csv", "trackers/ours/data", "--format", "mot")
    Path("gt/clip/gt").mkdir(parents=True)
    truth = [(int(r["frame"]) + 1, r["track_id"], *box_of(r).moved(1, 1), 1, 1, 1) for r in rows_of("out.csv")]
    Path("gt/clip/gt/gt.txt").write_text("".join(",".join(map(str, row)) + "\n" for row in truth))
    dataset = trackeval.datasets.MotChallenge2DBox(
        {"GT_FOLDER": "gt", "TRACKERS_FOLDER": "trackers", "SKIP_SPLIT_FOL": True, "SEQ_INFO": {"clip": 60}}
    )
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", "clip"), "pedestrian")
    scores = trackeval.metrics.CLEAR().eval_sequence(data)
    assert (scores["CLR_TP"], scores["MOTA"], scores["MOTP"]) == (120, 1, pytest.approx(1))


def test_earlier_outputs_are_not_taken_for_footage_but_footage_beside_them_is(lpd, clip):
    lpd("track", clip, "--video", "all/mixed")
    shutil.copy(clip, "all/mixed/mine.mp4")
    assert [found.path.name for found in find_clips([Path("all")])] == ["mine.mp4"]
    assert [found.path.name for found in find_clips([Path("all/mixed")])] == ["clip.mp4", "mine.mp4"]
