"""HDR footage looks as FFmpeg's own tone mapping makes it, and copies say what they hold."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SAMPLES, decode, ffmpeg, probe, with_rotation_tag

from dashcam_lpd.video.reader import VideoFile

PQ, HLG = "smpte2084", "arib-std-b67"
TONE_MAP = "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=mobius:desat=0:peak=5,zscale=t=bt709"


def hdr(transfer, white_nits=203, pixels="yuv420p10le", levels="tv"):
    """Three frames of the day sample, round its cars."""
    made = f"zscale=pin=bt709:tin=bt709:min=bt709:t={transfer}:p=bt2020:m=bt2020nc:r={levels}:npl={white_nits}"
    tags = "-color_primaries", "bt2020", "-color_trc", transfer, "-colorspace", "bt2020nc", "-color_range", levels
    coding = "-c:v", "libx265", "-x265-params", "log-level=none", "-crf", "8", "-frames:v", "3"
    return ffmpeg(
        "-i", SAMPLES / "day.mp4", "-vf", f"crop=640:360:400:200,{made},format={pixels}", *coding, *tags, "hdr.mp4"
    )


def as_ffmpeg_shows(path):
    return cv2.imread(
        ffmpeg("-i", path, "-vf", f"{TONE_MAP}:m=bt709:r=tv,format=yuv420p", "-frames:v", "1", "shown.png")
    )


def first_frame(path):
    with VideoFile(Path(path)) as video:
        return next(video.frames())


@pytest.mark.parametrize("coding", [(PQ,), (HLG,), (PQ, 700), (HLG, 203, "yuv420p"), (PQ, 203, "yuv422p10le", "pc")])
def test_a_frame_is_tone_mapped(coding):
    path = hdr(*coding)
    frame, expected = first_frame(path), as_ffmpeg_shows(path)
    # FFmpeg's curve bends a little sooner than ours.
    assert cv2.PSNR(frame.bgr(), expected) > max(28, cv2.PSNR(decode(path, "bgr24")[0], expected) + 5)
    assert np.median(np.abs((frame.luma - 16.0) * 255 / 219 - expected @ [0.0722, 0.7152, 0.2126])) < 6


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_copies_and_crops_look_right_and_are_tagged_as_they_are(lpd, transfer):
    path = hdr(transfer)
    expected = first_frame(path).bgr()
    lpd("redact", path, "--output", "safe.mp4")
    lpd("track", path, "--csv", "tracks.csv", "--video", "drawn.mp4", "--crops", "crops")
    for copy in ("safe.mp4", "drawn.mp4"):
        [stream] = probe(copy)["streams"]
        tags = [stream[name] for name in ("pix_fmt", "color_range", "color_space", "color_transfer", "color_primaries")]
        assert tags == ["yuv420p", "tv", "bt709", "bt709", "bt709"]
        assert cv2.PSNR(decode(copy, "bgr24")[0][:100], expected[:100]) > 31
    crop = cv2.imread(max(Path("crops").glob("*vehicle*")))
    x, y = cv2.minMaxLoc(cv2.matchTemplate(expected, crop, cv2.TM_SQDIFF))[2]
    assert np.abs(crop.mean((0, 1)) - expected[y : y + crop.shape[0], x : x + crop.shape[1]].mean((0, 1))).max() < 5


def test_a_phone_s_upright_clip_stays_upright(lpd):
    path = hdr(HLG)
    turned, expected = with_rotation_tag(path, 90, "turned.mp4"), np.rot90(first_frame(path).bgr())
    lpd("redact", turned, "--output", "safe.mp4")
    assert np.array_equal(first_frame(turned).bgr(), expected)
    assert cv2.PSNR(first_frame("safe.mp4").bgr()[:, :100], expected[:, :100].copy()) > 33
