import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import COMMAND, probe, rows_of

from dashcam_lpd.batch.resume import resume_folder_beside

_WITH_A_LOOP = [
    *(f"{command} LOOP" for command in ("track", "detect", "live --no-show", "evaluate", "bench", "train haar")),
    "redact -o safe.mp4 LOOP",
    "report -o page LOOP",
    *(f"track CLIP --{name} LOOP" for name in ("csv", "video", "summary", "crops", "config", "detector", "reader")),
    *(f"redact CLIP -o safe.mp4 --{name} LOOP" for name in ("output", "csv", "sheet", "tracks")),
    *(f"live CLIP --no-show --{name} LOOP" for name in ("csv", "video")),
    *(f"evaluate CLIP --{name} LOOP" for name in ("labels", "output")),
    *(f"train reader . --{name} LOOP" for name in ("output", "fonts", "teacher")),
    "report CLIP -o LOOP",
]


@pytest.mark.parametrize("path", ["loop.mp4", "loop.mp4/inside.mp4"])
@pytest.mark.parametrize("arguments", _WITH_A_LOOP)
def test_a_link_to_itself_is_named_wherever_a_path_is_taken(refused, clip, arguments, path):
    Path("loop.mp4").symlink_to("loop.mp4")
    words = [{"LOOP": path, "CLIP": clip}.get(word, word) for word in arguments.split()]
    if arguments.endswith(("evaluate LOOP", "--reader LOOP", "--teacher LOOP")):  # the parser looks for these
        refused(f"'{path}' does not exist", *words, status=2)
    else:
        refused(f"{path}: a loop of symbolic links", *words)
    assert [path.name for path in Path().iterdir()] == ["loop.mp4"]


@pytest.mark.parametrize(
    "arguments", ["track card --csv out.csv --video out", "redact card -o out", "report card -o out"]
)
def test_a_link_to_itself_in_a_folder_fails_alone(lpd, clip, arguments):
    Path("card").mkdir()
    Path("card/a.mp4").symlink_to("a.mp4")
    shutil.copy(clip, "card/b.mp4")
    said = lpd(*arguments.split(), "--jobs", "1", status=1).err
    assert "error: card/a.mp4" in said or f"error: {Path('card/a.mp4').absolute()}" in said
    assert "1 file failed" in said


def test_piped_text_is_utf_8_whatever_the_code_page(clip):
    shutil.copy(clip, "запись.mp4")
    command = [*COMMAND, "report", "запись.mp4", "--find", "*", "--output", "отчёт"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert "запись.mp4" in done.stdout.decode()
    assert "отчёт" in done.stderr.decode()


@pytest.mark.parametrize("held", ["out.csv", "out.mp4"])
def test_finished_work_is_kept_when_its_name_cannot_be_taken(refused, clip, monkeypatch, held):
    """Only Windows locks an open file, so its refusal is played here. CI meets the real one under Wine."""
    replace = Path.replace

    def locked(draft, path):
        if path.name == held:
            raise PermissionError(errno.EACCES, "Access is denied", str(draft))
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", locked)
    Path(held).write_text("older")
    kept = Path(held).with_stem("out-2").absolute()
    words = f"{held}: not replaced (it is open in another program); the finished file is {kept}"
    refused(words, "track", clip, "--csv", "out.csv", "--video", "out.mp4")
    assert Path(held).read_text() == "older"
    assert len(rows_of(kept)) == 120 if held == "out.csv" else probe(kept)["streams"][0]["nb_frames"] == "60"


def test_progress_is_kept_beside_a_folder_but_not_beside_a_root(tmp_path):
    assert resume_folder_beside(Path("safe")) == tmp_path / "safe.resume"
    assert resume_folder_beside(Path(tmp_path.anchor)) is None


@pytest.mark.filterwarnings("error::av.UnusedOptionWarning")
@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
@pytest.mark.parametrize("command", ["track", "live --no-show --seconds 0.3"])
def test_each_container_gets_only_options_that_it_knows(lpd, clip, command, suffix):
    lpd(*command.split(), clip, "--video", f"out{suffix}")
    assert probe(f"out{suffix}")["streams"][0]["codec_name"] == "h264"
