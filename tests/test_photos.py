from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from helpers import box_of, decode, rows_of
from PIL import Image, ImageSequence
from test_redact import detail_left

from dashcam_lpd import detect_plates
from dashcam_lpd.photos.images import read_image

pillow_heif.register_heif_opener()
SECRET = "51.5007N"


@pytest.fixture
def scenes(clip):
    return [Image.fromarray(frame) for frame in decode(clip, "rgb24")[::20]]


def assert_covered(scene, copy):
    before, after = (np.asarray(picture.convert("L")) for picture in (scene, copy))
    boxes = [hit.box for hit in detect_plates(before, 0.8)]
    assert boxes
    assert max(detail_left(before, after, box) for box in boxes) < 0.25
    assert np.median(np.abs(before.astype(int) - after)) < 5


@pytest.mark.parametrize(
    ("name", "kind"), [("a.HEIC", "HEIF"), ("a.avif", "AVIF"), ("a.jfif", "JPEG"), ("heic.jpg", "HEIF")]
)
def test_a_phone_photo_is_read_upright_and_copied_with_nothing_but_its_pixels(lpd, scenes, name, kind):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, SECRET
    Path("photos").mkdir()
    path = Path("photos", name)
    sideways = scenes[0].transpose(Image.Transpose.ROTATE_90)
    sideways.save(path, kind, exif=exif.tobytes(), xmp=SECRET.encode(), quality=90, thumbnails=[128])
    with path.open("ab") as file:  # a motion photo's video follows its picture
        file.write(b"\0\0\0\x10mpvd" + SECRET.encode())
    lpd("detect", "photos", "--csv", "found.csv")
    best = detect_plates(np.asarray(scenes[0].convert("L")))[0].box
    assert max(box_of(row).iou(best) for row in rows_of("found.csv")) > 0.7
    assert read_image(path, grey=True).shape == (360, 640)
    lpd("redact", "photos", "--output", "safe")
    assert SECRET.encode() not in Path("safe", name).read_bytes()
    with Image.open(Path("safe", name)) as copy:
        assert not copy.info.get("thumbnails")
        assert_covered(scenes[0], copy)


def test_the_second_picture_of_a_jpeg_is_dropped(lpd, scenes):
    scenes[0].save("hdr.jpg", "MPO", save_all=True, append_images=scenes[1:2], quality=90)
    lpd("redact", "hdr.jpg", "--output", "safe.jpg")
    assert Path("safe.jpg").read_bytes().count(b"\xff\xd8\xff") == 1


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif"])
def test_every_frame_of_an_animation_is_covered_and_keeps_its_timing(lpd, scenes, suffix):
    scenes[0].save(f"a.{suffix}", save_all=True, append_images=scenes[1:], duration=[100, 250, 40], loop=0, quality=90)
    lpd("redact", f"a.{suffix}", "--output", f"safe.{suffix}")
    with Image.open(f"safe.{suffix}") as copy:
        durations = []
        for scene, frame in zip(scenes, ImageSequence.Iterator(copy), strict=True):
            assert_covered(scene, frame)
            durations.append(frame.info["duration"])
    assert durations == [100, 250, 40]


@pytest.mark.parametrize("suffix", ["tiff", "heic"])
def test_every_page_is_covered_and_none_is_lost_to_another_format(lpd, refused, scenes, suffix):
    pages = [scenes[0], scenes[1].resize((800, 450)), scenes[2].convert("L")]
    pages[0].save(f"a.{suffix}", save_all=True, append_images=pages[1:])
    lpd("redact", f"a.{suffix}", "--output", f"first.{suffix}", "--csv", "boxes.csv")
    lpd("redact", f"a.{suffix}", "--output", f"again.{suffix}", "--tracks", "boxes.csv")
    for name in ("first", "again"):
        with Image.open(f"{name}.{suffix}") as copy:
            for page, frame in zip(pages, ImageSequence.Iterator(copy), strict=True):
                assert_covered(page, frame)
    refused("for 3 pictures its name must end in .tif", "redact", f"a.{suffix}", "--output", "safe.jpg")
    assert "3 pictures, and only one was searched" in lpd("detect", f"a.{suffix}", "--csv", "found.csv").err


@pytest.mark.parametrize("suffix", ["heic", "avif", "gif", "tiff"])
def test_a_photo_that_is_cut_short_gets_a_plain_error(refused, scenes, suffix):
    path = Path(f"a.{suffix}")
    scenes[0].save(path, save_all=True, append_images=scenes[1:2])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    refused("damaged", "redact", path, "--output", f"safe.{suffix}")
    assert list(Path().iterdir()) == [path]


def test_whatever_gets_no_copy_is_named(lpd, scenes):
    Path("photos/raw").mkdir(parents=True)
    scenes[0].save("photos/a.jpg")
    others = ["photos/raw/a.dng", "photos/notes.txt", "photos/.trashed-b.jpg"]
    for name in others:
        Path(name).write_text("?")
    for _ in range(2):
        warnings = lpd("redact", "photos", "--output", "photos/safe").err.splitlines()[:-1]
        assert sorted(warnings) == [f"warning: not redacted and not copied: {name}" for name in sorted(others)]
