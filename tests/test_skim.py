from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from browsers import visit
from helpers import SAMPLES, box_of, by_frame, ffmpeg, ids_of, rows_of
from playwright.sync_api import expect
from test_periods import OTHERS, PATTERN, SKIPPABLE, read

from dashcam_lpd.batch.resume import ResumeStore
from dashcam_lpd.batch.runner import Runner
from dashcam_lpd.batch.tasks import Task
from dashcam_lpd.batch.threaded import ThreadExecutor
from dashcam_lpd.card.records import ClipRecord
from dashcam_lpd.core.spans import Span
from dashcam_lpd.video.reader import VideoFile


@pytest.mark.parametrize("name", SKIPPABLE | OTHERS)
def test_a_skim_decodes_about_a_frame_a_second_with_its_number_in_the_whole_clip(name):
    path = (SKIPPABLE | OTHERS)[name](name)
    whole, _ = read(path)
    frames, decoded = read(path, Span(is_skim=True))
    assert 5 <= len(frames) <= 9
    assert all(np.array_equal(luma, whole[place]) for place, luma in frames.items())
    assert decoded <= len(frames) + 4 or name in OTHERS
    times = [time_s for _, time_s in read(path, Span(2.1, 4.1, is_skim=True))[0]]
    assert len(times) >= 2
    assert all(2.1 <= time_s < 4.1 for time_s in times)


@pytest.mark.parametrize("span", [Span(is_skim=True), Span(1), Span(5)])
def test_a_clip_that_is_cut_short_is_noted_as_in_a_whole_run(span):
    data = ffmpeg(*PATTERN, "-g", 5, "whole.mkv").read_bytes()
    Path("cut.mkv").write_bytes(data[: len(data) // 2])
    with VideoFile(Path("cut.mkv")) as whole, VideoFile(Path("cut.mkv"), span=span) as part:
        assert len(list(whole.frames())) > len(list(part.frames()))
    assert part.notes[0] == whole.notes[0]
    assert part.notes[0].startswith("cut short")


def test_a_skim_finds_and_reads_what_a_full_run_does_and_says_what_it_is(lpd, clip):
    lpd("track", clip, "--read", "--csv", "all.csv")
    said = lpd("track", clip, "--read", "--skim", "--csv", "skim.csv").err
    assert "in 2 key frames of 1 clip; this was a skim, which can miss" in said
    rows, expected = rows_of("skim.csv"), by_frame(rows_of("all.csv"))
    assert {row["frame"] for row in rows} == {"0", "30"}
    twins = [(a, b) for a in rows for b in expected[int(a["frame"])] if box_of(a).iou(box_of(b)) > 0.6]
    assert len(twins) > len(rows) / 2
    assert any(b["text"] and b["text"] in a["candidates"] for a, b in twins)


def test_a_report_of_a_skim_says_so_from_recordings_and_from_its_csv(lpd, refused, clip, page):
    caveat = "a skim, which can miss a plate that is under 28 px wide"
    lpd("track", clip, "--read", "--skim", "--csv", "skim.csv")
    text = max(rows_of("skim.csv"), key=lambda row: float(row["w"]))["candidates"].partition(":")[0]
    direct = lpd("report", clip, "--skim", "--find", text, "-o", "direct")
    stored = lpd("report", "skim.csv", "--find", text)
    assert direct.out == stored.out != ""
    for said in (direct, stored, lpd("report", "skim.csv", "-o", "stored")):
        [summary] = said.err.splitlines()
        assert caveat in summary
    for folder in ("direct", "stored"):
        visit(page, f"{folder}/index.html")
        expect(page.get_by_role("note")).to_contain_text(caveat)
        expect(page.locator("article img.plate")).to_have_count(len(ids_of(rows_of("skim.csv"))))
    assert caveat not in lpd("report", clip, "--to", "+0.2", "-o", "direct").err
    assert caveat not in Path("direct/index.html").read_text("utf-8")
    refused("--skim is for recordings", "report", "skim.csv", "--skim", "--find", text)
    refused("skim.csv is a skim, and evidence needs", "export", "skim.csv", "--id", 1, "-o", "evidence")


def test_a_skim_of_4k_gives_boxes_in_its_own_pixels(lpd):
    ffmpeg("-i", SAMPLES / "day.mp4", "-ss", 1, "-frames:v", 1, "-an", "small.mp4")
    ffmpeg("-i", "small.mp4", "-vf", "scale=iw*2:ih*2", "large.mp4")
    lpd("track", "small.mp4", "--csv", "small.csv")
    lpd("track", "large.mp4", "--skim", "--csv", "large.csv")
    pairs = product(map(box_of, rows_of("small.csv")), map(box_of, rows_of("large.csv")))
    assert any(small.scaled(2, 2).iou(large) > 0.6 for small, large in pairs)


def test_a_skim_warns_of_sparse_key_frames_and_makes_no_video(lpd, refused):
    ffmpeg(*PATTERN, "-g", 30, "sparse.mp4")
    assert "key frames are about 3 s apart" in lpd("track", "sparse.mp4", "--skim").err
    refused("too few frames for --video", "track", "sparse.mp4", "--skim", "--video", "seen.mp4")


def test_a_skim_is_not_taken_for_all_that_must_be_covered(lpd, refused, clip):
    lpd("track", clip, "--skim", "--csv", "skim.csv")
    refused("it is a skim's", "redact", clip, "--tracks", "skim.csv", "--output", "safe.mp4")


def test_a_search_tells_of_matches_from_a_skim_and_ends_with_the_answer_of_a_full_run(lpd, clip):
    Path("card").mkdir()
    ffmpeg(*PATTERN, "-t", 1, "card/a.mp4")
    Path("card/b.mp4").write_text("damaged")
    ffmpeg("-i", clip, "-t", 1.1, "-c", "copy", "card/c.mp4")
    lpd("track", "card/c.mp4", "--read", "--csv", "all.csv")
    text = max(rows_of("all.csv"), key=lambda row: float(row["w"]))["candidates"].partition(":")[0]
    said = lpd("report", "card", "--find", text, "--jobs", 1, status=1)
    assert said.out == lpd("report", "all.csv", "--find", text).out != ""
    stages = [line.partition(":")[0].partition(";")[0] for line in said.err.splitlines()[:-1]]
    assert list(dict.fromkeys(stages)) == ["skim", "The skim is done", "full pass", "error"]
    assert said.err.count("b.mp4") == 1
    assert f"skim: {text}" in lpd("report", "card/c.mp4", "--find", text).err


def test_the_first_files_are_done_first_and_once_and_taken_in_their_turn():
    done, taken = [], []

    def job(name):
        done.append(name)
        return ClipRecord(notes=[name])

    tasks = [Task(Path(name), partial(job, name), lambda record: taken.extend(record.notes)) for name in "abc"]
    first = {Path("c"): lambda record: taken.append(f"saw {record.notes[0]} after {done}")}
    Runner(tasks, ThreadExecutor(), ResumeStore(None, ClipRecord), "testing").run(first)
    assert taken == ["saw c after ['c']", "a", "b", "c"]
    assert sorted(done) == ["a", "b", "c"]
