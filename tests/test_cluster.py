"""`redact` and `report` on a real Dask cluster. `track`, which also loses a worker, is in test_cards."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, dask_cluster, decode, ffmpeg, rows_of


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with dask_cluster(1, tmp_path_factory.mktemp("dask")) as (address, _):
        yield address


@pytest.fixture(autouse=True)
def _card(_own_folder, clip):
    Path("card").mkdir()
    shutil.copy(ffmpeg("-i", clip, "-t", "0.5", "-crf", "16", "card/a.mp4"), "card/b.mp4")


def on_cluster(scheduler, *arguments):
    done = subprocess.run([*COMMAND, *arguments, "--scheduler", scheduler], capture_output=True, text=True, timeout=120)
    return done.returncode, done.stderr


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*") if path.is_file()}


def test_redact_gives_the_same_copies_and_boxes_and_names_a_bad_clip(scheduler):
    Path("card/bad.mp4").touch()
    # Both sheets are drawn by fresh processes, as this one's OpenCV has state from other tests.
    here = [*COMMAND, "redact", "card", "--output", "here", "--csv", "here.csv", "--sheet", "here.png", "--jobs", "1"]
    assert subprocess.run(here, capture_output=True, timeout=120).returncode == 1
    status, said = on_cluster(scheduler, "redact", "card", "-o", "there", "--csv", "there.csv", "--sheet", "there.png")
    assert (status, "error: card/bad.mp4: the file is empty" in said) == (1, True)
    for suffix in (".csv", ".png"):
        assert Path(f"there{suffix}").read_bytes() == Path(f"here{suffix}").read_bytes()
    assert len(rows_of("there.csv")) >= 60
    for name in ("a.mp4", "b.mp4"):
        assert np.array_equal(decode(f"there/{name}"), decode(f"here/{name}"))


@pytest.mark.parametrize("source", ["card", "tracks.csv"])
def test_report_gives_the_same_page_from_recordings_and_from_a_run(lpd, scheduler, source):
    if source == "tracks.csv":
        lpd("track", "card", "--csv", source, "--jobs", "1")
    lpd("report", source, "--output", "here", "--jobs", "1")
    assert on_cluster(scheduler, "report", source, "--output", "there")[0] == 0
    assert files_in("there") == files_in("here")
    assert Path("there/index.html").read_text("utf-8").count('"text":"EN853KV"') == 2
