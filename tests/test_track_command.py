import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    COMMAND,
    ROOT,
    box_of,
    by_frame,
    decode,
    ffmpeg,
    frame_times,
    ids_of,
    line_count,
    probe,
    rows_of,
    running,
    wait_for,
)

COLUMNS = "source,frame,time_s,track_id,x,y,w,h,confidence,state,camera,captured_at,captured_at_from,angle"
COLUMNS += ",latitude,longitude,speed_kmh"


def test_the_csv_has_a_row_for_each_plate_in_each_frame(lpd, clip):
    said = lpd("track", clip, "--csv", "out.csv")
    rows = rows_of("out.csv")
    assert Path("out.csv").read_text().splitlines()[0] == COLUMNS
    assert [(row["frame"], row["track_id"]) for row in rows] == [(str(i), n) for i in range(60) for n in "12"]
    assert float(rows[-1]["time_s"]) == pytest.approx(59 / 30, abs=1e-3)
    assert said.err.startswith("2 plates in 60 frames of 1 clip")
    assert os.listdir() == ["out.csv"]  # noqa: PTH208


def test_the_same_file_gives_the_same_csv_whatever_else_is_written(lpd, clip):
    lpd("track", clip, "--csv", "out.csv", "--video", "out.mp4", "--summary", "summary.csv")
    assert lpd("track", clip, "--csv", "-").out == Path("out.csv").read_text()


def test_with_no_output_named_a_new_csv_is_made_and_named(lpd, clip):
    Path("clip.tracks.csv").write_text("mine")
    assert "wrote clip.tracks-2.csv" in lpd("track", clip).err
    assert Path("clip.tracks.csv").read_text() == "mine"
    assert ids_of(rows_of("clip.tracks-2.csv")) == {"1", "2"}


def test_the_annotated_copy_has_boxes_and_the_source_s_timing_and_sound(lpd, clip):
    lpd("track", clip, "--csv", "out.csv", "--video", "out.mp4")
    video, audio = probe("out.mp4")["streams"]
    assert (video["codec_name"], video["pix_fmt"], audio["codec_name"]) == ("h264", "yuv420p", "aac")
    assert float(audio["duration"]) == pytest.approx(2, abs=0.05)
    assert float(video["duration"]) == pytest.approx(2, abs=0.001)
    assert frame_times("out.mp4") == pytest.approx(frame_times(clip), abs=1e-4)
    changed = np.abs(decode("out.mp4", "bgr24")[30].astype(int) - decode(clip, "bgr24")[30]).max(2) > 40
    assert changed.mean() < 0.02
    for row in by_frame(rows_of("out.csv"))[30]:
        box = box_of(row)
        assert (
            changed[round(box.y + box.h) : round(box.y + box.h) + 2, round(box.x) : round(box.x + box.w)].mean() > 0.8
        )


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "no such file"), (b"", "empty"), (b"just some words\n" * 50, "not a video"), (b"\1" * 9000, "not a video")],
)
def test_a_bad_input_is_one_line_and_costs_no_older_output(refused, content, words):
    if content is not None:
        Path("bad.mp4").write_bytes(content)
    Path("out.csv").write_text("older")
    refused(words, "track", "bad.mp4", "--csv", "out.csv", "--video", "out.mp4")
    assert {path.name for path in Path().iterdir()} - {"bad.mp4"} == {"out.csv"}
    assert Path("out.csv").read_text() == "older"


def test_text_and_sound_files_are_not_videos(refused):
    Path("notes.txt").write_text("some words\n" * 900)
    refused("video", "track", "notes.txt", "--csv", "out.csv")
    refused("holds no video", "track", ffmpeg("-f", "lavfi", "-i", "sine=d=1", "sound.wav"), "--csv", "out.csv")


@pytest.mark.parametrize(
    ("options", "words", "status"),
    [
        (["--every", "0"], "--every", 2),
        (["--min-confidence", "nan"], "--min-confidence", 2),
        (["--format", "pdf"], "--format", 2),
        (["--nonsense"], "--nonsense", 2),
        (["--detector", "yolo"], "unknown detector 'yolo'", 1),
        (["--ignore", "1,2,3"], "region '1,2,3'", 1),
        (["--pattern", "AB12"], "pattern", 1),
        (["--stream", "3"], "no video stream 3", 1),
        (["--csv", "nowhere/out.csv"], "no folder nowhere", 1),
        (["--csv", "."], "it is a folder", 1),
        (["--video", "out.gif"], "must end in", 1),
        (["--csv", "same.mp4", "--video", "same.mp4"], "two outputs", 1),
    ],
)
def test_a_bad_option_is_one_line(refused, clip, options, words, status):
    refused(words, "track", clip, *options, status=status)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("option", ["--csv", "--video", "--summary"])
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_is_never_written_over(refused, clip, option, link):
    shutil.copy(clip, "in.mp4")
    if link:
        link("in.mp4", "link.mp4")
    refused("it is the input", "track", "in.mp4", option, "link.mp4" if link else "./in.mp4")
    assert Path("in.mp4").read_bytes() == clip.read_bytes()


def test_ctrl_c_keeps_the_rows_so_far_under_a_name_that_says_partial(drive):
    long = ffmpeg("-stream_loop", "100", "-i", drive, "-c", "copy", "long.mkv")
    Path("out.csv").write_text("older")
    with running(*COMMAND, "track", long, "--csv", "out.csv", "--video", "out.mp4") as process:
        wait_for(lambda: line_count("out.csv.partial") > 30)
        process.send_signal(signal.SIGINT)
        [line] = process.communicate(timeout=30)[1].splitlines()
    assert process.returncode == 130
    assert "out.csv.partial, which is partial" in line
    assert all(row["state"] in ("detected", "tracked") for row in rows_of("out.csv.partial"))
    assert Path("out.csv").read_text() == "older"
    assert not list(Path().glob("out.mp4*"))


def test_a_full_disk_is_named(refused, clip):
    refused("disk is full", "track", clip, "--csv", "/dev/full")


def test_settings_come_from_a_toml_file_and_the_command_line_wins(lpd, clip):
    Path("my.toml").write_text(
        'ignore = ["left:50%"]\nstyle = "fill"\n[track]\nformat = "jsonl"\ncsv = "-"\n[live]\nevery = 2'
    )
    rows = [json.loads(line) for line in lpd("track", clip, "--config", "my.toml").out.splitlines()]
    assert len(rows) == 60
    assert all(row["x"] > 320 for row in rows)
    assert lpd("track", clip, "--config", "my.toml", "--format", "csv").out.startswith(COLUMNS)


@pytest.mark.parametrize("command", ["track", "detect", "live", "redact"])
def test_the_settings_file_is_safe_from_the_output(refused, clip, still, command):
    Path("my.toml").write_text("every = 5")
    arguments = {"detect": [still], "redact": [clip, "-o", "copy.mp4"]}.get(command, [clip])
    refused("it is the input", command, *arguments, "--config", "my.toml", "--csv", "my.toml")
    assert Path("my.toml").read_text() == "every = 5"


@pytest.mark.parametrize(
    ("text", "words", "status"),
    [
        ("evry = 3", "unknown key 'evry'; did you mean 'every'?", 1),
        ("[track]\nstyle = 'fill'", "unknown key 'style'", 1),
        ("[trak]\nevery = 3", "unknown table [trak]", 1),
        ("every = ", "not TOML", 1),
        ("every = [1, 2]", "single value", 1),
        ("every = 2.5", "--every", 2),
    ],
)
def test_a_bad_settings_file_is_named(refused, clip, text, words, status):
    Path("my.toml").write_text(text)
    refused(words, "track", clip, "--config", "my.toml", status=status)


def test_run_py_alone_tracks_a_sample_and_says_where_the_results_are():
    said = subprocess.run([sys.executable, ROOT / "run.py"], capture_output=True, text=True, check=True).stderr
    assert str(Path("output/day.csv").absolute()) in said
    assert len(frame_times("output/day.mp4")) == 180
    assert ids_of(rows_of("output/day.csv")) == {"1", "2", "3"}


def test_help_and_tracking_load_no_more_than_they_need(clip):
    def loaded(*arguments):
        code = "import sys; from dashcam_lpd.cli import run; run(sys.argv[1:]); print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).split())

    assert not loaded("--help") & {"cv2", "numpy", "av", "onnxruntime"}
    Path("run.csv").write_text("source,frame,time_s,track_id,x,y,w,h,text\na.mp4,0,0,1,5,5,50,20,AB12CDE")
    searched = loaded("report", "run.csv", "--find", "AB12")
    assert "AB12CDE" in searched
    assert not searched & {"cv2", "onnxruntime", "PIL", "numba", "rich"}
    assert not loaded("track", clip) & {"numba", "torch", "dashcam_lpd.training"}
    assert not loaded("track", clip, "--detector", "mct") & {"onnxruntime", "torch"}
