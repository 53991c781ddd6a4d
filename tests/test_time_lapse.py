"""In a time-lapse a plate may be in one frame only, so every frame is scanned."""

from pathlib import Path

import pytest
from helpers import ffmpeg, rows_of

from dashcam_lpd import track_video
from dashcam_lpd.detection.targets import Target

TAGS = ["-movflags", "use_metadata_tags", "-metadata", "creation_time=2024-05-01T12:30:00Z", "-metadata"]
CLIPS = {
    "LA20240501-123000-000001F.MP4": ([], True),
    "Lapse/clip.mp4": ([], True),
    "iphone.mp4": ([*TAGS, "com.apple.photos.captureMode=Time-lapse"], True),
    "android.mp4": ([*TAGS, "com.android.capture.fps=2.0"], True),
    "slow-motion.mp4": ([*TAGS, "com.android.capture.fps=240"], False),
    "NO20240501-123000-000001F.MP4": ([], False),
}


@pytest.fixture(scope="module")
def short(clip, tmp_path_factory):
    return ffmpeg("-i", clip, "-an", "-frames:v", "9", "-crf", "16", tmp_path_factory.mktemp("short") / "short.mp4")


@pytest.fixture
def scanned(monkeypatch):
    """The frames that have had a full scan."""
    frames, scan = set(), Target.scan
    monkeypatch.setattr(Target, "scan", lambda self, frame, *rest: frames.add(frame.index) or scan(self, frame, *rest))
    return frames


@pytest.mark.parametrize("name", CLIPS)
def test_a_name_a_folder_or_a_tag_has_every_frame_scanned_by_every_command(lpd, short, scanned, name):
    options, is_time_lapse = CLIPS[name]
    Path(name).parent.mkdir(exist_ok=True)
    ffmpeg("-i", short, "-c", "copy", *options, name)
    for command in ("track --csv out.csv", "report --find *", "redact --output safe.mp4", None):
        scanned.clear()
        lpd(*command.split(), name) if command else list(track_video(name))
        assert (scanned == set(range(9))) == is_time_lapse, command
    if options:
        assert {row["frame"] for row in rows_of("out.csv") if row["captured_at"]} == set(
            "0" if is_time_lapse else "012345678"
        )
