"""The files that cameras really make. Each must give the tracks of a clean copy, or say what is wrong."""

import re
import shutil
from pathlib import Path

import cv2
import pytest
from helpers import agreement, decode, ffmpeg, frame_times, ids_of, probe, rows_of, shared_data, with_rotation_tag

from dashcam_lpd import cli


@pytest.fixture(scope="module")
def clean(clip, tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "clean.csv"
    assert cli.run(["track", str(clip), "--csv", str(path)]) == 0
    return rows_of(path)


@pytest.fixture
def track(lpd):
    def run(path, *options):
        said = lpd("track", path, "--csv", "out.csv", *options)
        return rows_of("out.csv"), said.err

    return run


X265 = ["-c:v", "libx265", "-crf", "16", "-x265-params", "log-level=none"]
SAME_PICTURES = {
    "late.ts": ["-c", "copy", "-output_ts_offset", "3600"],
    "wrap.ts": ["-c", "copy", "-output_ts_offset", "95441.5"],
    "raw.h264": ["-c", "copy"],
    "ten_bit.mp4": [*X265, "-pix_fmt", "yuv420p10le"],
    "full_range.mp4": [*X265, "-pix_fmt", "yuvj420p"],
    "mjpeg.avi": ["-c:v", "mjpeg", "-q:v", "2", "-c:a", "pcm_s16le"],
    "b_frames.avi": ["-c:v", "libx264", "-bf", "3", "-crf", "16", "-c:a", "pcm_alaw", "-ar", "8000"],
    "tag.avi": ["-c:v", "mpeg4", "-q:v", "2", "-c:a", "ac3", "-metadata", "title=\udcff"],
    "odd.mp4": ["-vf", "format=yuv444p,pad=641:361", "-crf", "16"],
    "rgb.mkv": ["-c:v", "libx264rgb", "-preset", "ultrafast", "-crf", "12"],
    "packed.mkv": ["-c:v", "rawvideo", "-pix_fmt", "yuyv422"],
    "grey.mkv": ["-c:v", "ffv1", "-pix_fmt", "gray16le"],
    "vp9.webm": ["-deadline", "realtime", "-cpu-used", "8", "-b:v", "3M"],
    "12:30 Straße.mp4": ["-c", "copy"],
    "CLIP.MP4": ["-c", "copy"],
    "clip%d.mp4": ["-c", "copy"],
}


@pytest.mark.parametrize("name", SAME_PICTURES)
def test_any_codec_container_pixel_format_or_name_gives_the_same_tracks_and_a_playable_copy(track, clip, clean, name):
    rows, said = track(ffmpeg("-i", clip, *SAME_PICTURES[name], name), "--video", "copy.mp4")
    assert "warning" not in said
    assert agreement(rows, clean) > 0.97
    assert ids_of(rows) == {"1", "2"}
    assert {row["source"] for row in rows} == {name}
    assert all(float(row["time_s"]) == pytest.approx(int(row["frame"]) / 30, abs=0.04) for row in rows)
    video, *sound = probe("copy.mp4")["streams"]
    assert (video["pix_fmt"].replace("j", ""), video["nb_frames"]) == ("yuv420p", "60")
    assert [stream["codec_name"] for stream in sound] == ([] if name == "raw.h264" else ["aac"])
    assert all(float(stream["duration"]) == pytest.approx(2, abs=0.2) for stream in sound)
    assert (video.get("color_range") == "pc") == (name in ("full_range.mp4", "mjpeg.avi", "grey.mkv"))


def test_a_variable_frame_rate_keeps_its_times(track, clip):
    path = ffmpeg("-i", clip, "-vf", "select='lt(n,30)+not(mod(n,3))'", "-fps_mode", "vfr", "vfr.mp4")
    rows, said = track(path, "--video", "copy.mp4")
    assert "warning" not in said
    assert [float(row["time_s"]) for row in rows[::2]] == pytest.approx(frame_times(path), abs=1e-3)
    assert frame_times("copy.mp4") == pytest.approx(frame_times(path), abs=1e-3)


@pytest.mark.parametrize(
    ("degrees", "turn"), [(90, "transpose=clock"), (180, "hflip,vflip"), (270, "transpose=cclock")]
)
def test_a_rotation_tag_gives_upright_boxes_and_an_upright_copy(track, clip, clean, degrees, turn):
    path = with_rotation_tag(ffmpeg("-i", clip, "-vf", turn, "-crf", "16", "stored.mp4"), degrees, "tagged.mp4")
    assert agreement(track(path, "--video", "copy.mp4")[0], clean) > 0.97
    assert agreement(track(ffmpeg("-i", "copy.mp4", "-crf", "16", "as_played.mp4"))[0], clean, 0.4) > 0.9


def test_non_square_pixels_are_reported_as_stored_and_kept_in_the_copy(track, clip, clean):
    rows, _ = track(
        ffmpeg("-i", clip, "-vf", "scale=480:360", "-aspect", "16:9", "-crf", "16", "sar.mp4"), "--video", "copy.mp4"
    )
    assert agreement(rows, [row | {name: float(row[name]) * 0.75 for name in "xw"} for row in clean]) > 0.95
    assert probe("copy.mp4")["streams"][0]["display_aspect_ratio"] == "16:9"


def test_interlaced_video_is_deinterlaced(track, drive):
    moving = ["-i", drive, "-ss", "2.4", "-t", "2", "-crf", "14"]
    expected, _ = track(ffmpeg(*moving, "-vf", "framestep=2", "progressive.mp4"))
    rows, _ = track(ffmpeg(*moving, "-vf", "interlace=lowpass=off", "-flags", "+ildct", "interlaced.mp4"))
    assert agreement(rows, expected, 0.5) > 0.9
    assert rows[-1]["frame"] == expected[-1]["frame"]


def test_a_change_of_size_ends_the_tracks_and_the_copy_keeps_one_size(track, clip):
    parts = ffmpeg("-i", clip, "a.ts"), ffmpeg("-i", clip, "-s", "960x540", "-output_ts_offset", "2", "b.ts")
    Path("both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    rows, _ = track("both.ts", "--video", "copy.mp4")
    assert ids_of(row for row in rows if int(row["frame"]) >= 60) == {"3", "4"}
    assert len(frame_times("copy.mp4")) == len(frame_times("both.ts"))


def test_times_keep_rising_when_the_clock_restarts(track, clip):
    Path("twice.ts").write_bytes(ffmpeg("-i", clip, "-c", "copy", "once.ts").read_bytes() * 2)
    rows, _ = track("twice.ts", "--video", "copy.mp4")
    assert float(rows[-1]["time_s"]) == pytest.approx(119 / 30, abs=0.01)
    assert float(probe("copy.mp4")["streams"][1]["duration"]) == pytest.approx(4, abs=0.15)


def test_a_second_video_stream_is_mentioned_and_can_be_chosen(track, clip, clean):
    path = ffmpeg("-i", clip, "-map", "0:v", "-map", "0:v", "-filter:v:1", "hflip", "-crf", "16", "two.mp4")
    rows, said = track(path)
    assert "stream 0 was used" in said
    assert agreement(rows, clean) > 0.97
    mirrored = [row | {"x": 640 - float(row["x"]) - float(row["w"])} for row in clean]
    assert agreement(track(path, "--stream", "1")[0], mirrored) > 0.95


def test_a_recording_with_no_index_names_the_likely_cause(refused, clip):
    Path("nomoov.mp4").write_bytes(clip.read_bytes()[:50000])
    refused("power cut leaves; a repair tool", "track", "nomoov.mp4")


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi"])
def test_a_cut_file_gives_what_there_is_and_says_where_it_ended(track, clip, name):
    whole = ffmpeg("-i", clip, "-c", "copy", "-movflags", "faststart", name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) // 2])
    rows, said = track(name)
    frames = int(re.search(r"cut short: it ends after (\d+) frames", said)[1])
    assert 20 < frames < 40
    assert int(rows[-1]["frame"]) >= frames - 2


def test_a_corrupt_packet_costs_only_itself_and_is_counted(track, clip):
    rows, said = track(ffmpeg("-i", clip, "-c", "copy", "-bsf:v", "noise=amount='if(eq(n,20),2,0)'", "bad.mp4"))
    assert re.search(r"damaged: (1 packets? w|.* [1-9]\d* frames? patched)", said)
    assert int(rows[-1]["frame"]) >= 58


@pytest.mark.parametrize("place", ["x=9:y=h-30", "x=200:y=20", "x=250:y=90"])
@pytest.mark.parametrize("style", ["box=1", "fontcolor=white:borderw=2", "fontcolor=white:box=1:boxcolor=black"])
def test_burnt_in_text_starts_no_track(track, clip, clean, place, style):
    drawn = f"drawtext=text='2024/05/01 88KM/H  VIOFO A129':{place}:fontsize=20:{style}"
    rows, _ = track(ffmpeg("-i", clip, "-vf", drawn, "-crf", "16", "osd.mp4"))
    assert len(ids_of(rows)) == 2


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nreal.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile real.ts\n",
    ],
)
@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4"])
def test_a_playlist_is_not_followed(refused, clip, monkeypatch, text, name):
    ffmpeg("-i", clip, "-c", "copy", "real.ts")
    Path(name).write_text(text)
    refused("playlist", "track", name)
    monkeypatch.setattr("dashcam_lpd.video.containers._PLAYLISTS", ())  # the guard must not rest on knowing the kind
    refused("not a video", "track", name)


def test_frames_past_the_limit_are_refused(refused):
    refused("limit", "track", ffmpeg("-f", "lavfi", "-i", "color=s=12800x32:d=0.1", "wide.mp4"))


def test_real_cameras_containers_are_read_and_copied(lpd):
    shutil.copytree(shared_data("containers"), "card")
    said, sources = lpd("track", "card", "--video", "copies").err, list(Path("card").iterdir())
    assert f"in {sum(len(frame_times(source)) for source in sources):,} frames of 4 clips" in said
    for source in sources:
        copy = Path("copies", source.name).with_suffix(".mp4")
        assert frame_times(copy) == pytest.approx(frame_times(source), abs=1e-3)
        assert min(cv2.PSNR(old, new) for old, new in zip(decode(source), decode(copy), strict=True)) > 25
