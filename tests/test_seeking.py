"""A player's frames are those of a plain decoding, in whatever order they are asked for."""

from contextlib import closing
from random import Random

import numpy as np
import pytest
from helpers import ffmpeg

from dashcam_lpd.video import seeking
from dashcam_lpd.video.reader import VideoFile

KINDS = {
    "plain.mp4": "-g 15 -bf 0",
    "b_frames.mp4": "-preset veryfast -g 15 -bf 3",
    "open_gop.mp4": "-preset veryfast -g 15 -bf 3 -x264-params open-gop=1",
    "hevc.mkv": "-c:v libx265 -preset ultrafast -g 15 -pix_fmt yuv420p10le",
    "variable.mp4": "-vf select='lt(n,30)+not(mod(n,3))' -fps_mode vfr -g 15",
    "late.ts": "-c:v libx264 -g 15 -output_ts_offset 3600",
    "hevc.ts": "-c:v libx265 -preset ultrafast -g 45",
    "open_gop.ts": "-c:v libx264 -preset veryfast -g 15 -bf 3 -x264-params open-gop=1",
    "joined.ts": "-c:v libx264 -preset ultrafast -g 15",
    "late.mp4": "-g 15 -output_ts_offset 7",
    "mjpeg.avi": "-c:v mjpeg",
    "bare.h264": "-preset ultrafast -g 15",
}


@pytest.mark.parametrize("name", KINDS)
def test_any_frame_is_found_by_its_time(name, monkeypatch):
    monkeypatch.setattr(seeking, "_KEPT_PIXELS", 4 * 160 * 90)
    path = ffmpeg("-f", "lavfi", "-i", "testsrc2=s=160x90:r=30:d=3", *KINDS[name].split(), name)
    if name == "joined.ts":
        path.write_bytes(2 * path.read_bytes())
    with VideoFile(path, exact=True) as video:
        frames = list(video.frames())
    times = [frame.time_s for frame in frames]
    with closing(seeking.Seeker(path)) as seeker:
        for index in [*Random(0).sample(range(len(frames)), 25), *range(32, 10, -1), *range(len(frames))]:
            frame, next_s = seeker.at(round(times[index], 4) + 0.01 * (index % 2))
            assert np.array_equal(frame.luma, frames[index].luma)
            assert [frame.time_s, next_s] == pytest.approx([*times, None][index : index + 2], abs=1e-6)
        seeker.at(0)
        assert seeker.at(1000)[0].time_s == pytest.approx(times[-1])


def test_a_transport_stream_is_not_read_from_its_start_for_a_seek(monkeypatch):
    path = ffmpeg("-f", "lavfi", "-i", "testsrc2=s=160x90:r=30:d=9", "-c:v", "libx264", "-g", "60", "clip.ts")
    with closing(seeking.Seeker(path)) as seeker:
        monkeypatch.delattr(seeking, "VideoFile")
        assert [seeker.at(time_s)[0].time_s for time_s in (7.5, 3.9, 6)] == pytest.approx([7.5, 3.9, 6])
