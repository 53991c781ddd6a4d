"""One vehicle's folder of evidence."""

import hashlib
import re
import shutil
from datetime import datetime
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from browsers import visit
from helpers import box_of, decode, detail_left, ffmpeg, frame_times, probe, rows_of, with_rotation_tag, write_nmea
from playwright.sync_api import expect

from dashcam_lpd import Reading, cli
from dashcam_lpd.commands.export.episodes import find_reels
from dashcam_lpd.footage.clips import find_clips
from dashcam_lpd.results.sightings import Sighting
from dashcam_lpd.video.excerpts import Cut, excerpt_suffix, write_excerpt

PLATE, OTHER = "EN853KV", "TX649AH"
FRONT = ["card/20240501_120000_NF.mp4", "card/20240501_120001_NF.mp4"]
PATTERN = "-f", "lavfi", "-i", "testsrc2=s=64x48:r=10:d=4", "-f", "lavfi", "-i", "sine=d=4"


@pytest.fixture(scope="module")
def run(tmp_path_factory, clip):
    """Two cars over a seam, and a rear camera that sees neither."""
    folder = tmp_path_factory.mktemp("private")
    (folder / "card").mkdir()
    for second, name in enumerate(FRONT):
        ffmpeg("-ss", second, "-i", clip, "-t", "1", "-crf", "16", "-g", "15", folder / name)
    ffmpeg(*PATTERN, "-t", "2", folder / "card/20240501_120000_NR.mp4")
    write_nmea(folder / "card/20240501_120000_N.gps", datetime(2024, 5, 1, 12), range(2))
    write_nmea(folder / "card/20240501_120001_N.gps", datetime(2024, 5, 1, 12), range(1, 3))
    assert cli.run(["track", str(folder / "card"), "--csv", str(folder / "run.csv"), "--read", "--jobs", "1"]) == 0
    return folder


def packets(*paths):
    found = []
    for path in paths:
        with av.open(str(path)) as container:
            found += [bytes(packet) for packet in container.demux(video=0) if packet.size]
    return found


def rows_in_excerpt(run, text):
    """Each row with its frame's number over both clips."""
    rows = [row for row in rows_of(run / "run.csv") if row["text"] == text]
    return [(int(row["frame"]) + 30 * row["source"].endswith(FRONT[1]), box_of(row)) for row in rows]


def test_the_folder_has_every_camera_untouched_and_a_page_that_accounts_for_it(lpd, page, run):
    said = lpd("export", run / "run.csv", "--find", "en 853", "--output", "out", "--jobs", "1").err
    assert f"1 sighting of {PLATE} in 2 excerpts" in said
    assert packets("out/excerpt_1_front.mp4") == packets(*(run / name for name in FRONT))
    assert packets("out/excerpt_2_rear.mp4") == packets(run / "card/20240501_120000_NR.mp4")
    assert frame_times("out/excerpt_1_front.mp4") == pytest.approx(np.arange(60) / 30, abs=1e-3)
    for name in ("excerpt_1_front.mp4", "excerpt_1_front_boxed.mp4"):
        assert [stream["codec_name"] for stream in probe(f"out/{name}")["streams"]] == ["h264", "aac"]
    boxed = decode("out/excerpt_1_front_boxed.mp4", "bgr24")
    for text, is_boxed in (PLATE, True), (OTHER, False):
        for index, box in rows_in_excerpt(run, text):
            around = boxed[index][box.grown(1.4, 1.9).slices(640, 360)].astype(int)
            assert ((np.abs(around - (0, 212, 255)).max(2) < 70).sum() > box.w) == is_boxed
    index = max(index for index, _ in rows_in_excerpt(run, PLATE))
    last = decode("out/excerpt_1_front.mp4", "bgr24")[index]
    assert cv2.PSNR(cv2.imread("out/sighting_1_last.jpg"), last) > 38
    visit(page, "out/index.html")
    for picture in page.locator("img").all():
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    text, files = page.inner_text("body"), set(Path("out").glob("[!.]*")) - {Path("out/index.html")}
    for path in (*files, *run.glob("card/*.mp4")):
        assert f"{path.name}\t{hashlib.sha256(path.read_bytes()).hexdigest()}" in text
    for words in ("2024-05-01 12:00:00, in 20240501_120000_NF.mp4", "from the file's name", ", -70.50000", "37 km/h"):
        assert words in text
    assert not re.search(f"{OTHER}|{run.name}", Path("out/index.html").read_text("utf-8"))
    assert all(Path("out", link.get_attribute("href")) in files for link in page.locator("a").all())


def test_others_are_covered_in_every_picture_and_no_untouched_copy_is_left(lpd, run):
    shutil.copy(run / FRONT[0], "<i>a.mp4")
    lpd("export", "<i>a.mp4", "--find", PLATE, "--output", "out", "--cover-others")
    assert [path.name for path in Path("out").glob("*.m*")] == ["excerpt_1_boxed.mp4"]
    assert "<i>" not in Path("out/index.html").read_text("utf-8")
    before, after = decode("<i>a.mp4"), decode("out/excerpt_1_boxed.mp4")
    for text, is_readable in (PLATE, True), (OTHER, False):
        rows = [(index, box) for index, box in rows_in_excerpt(run, text) if 3 < index < 27]
        assert {detail_left(before[index], after[index], box) > 0.25 for index, box in rows} == {is_readable}
        for still in Path("out").glob("sighting_1_[fbl]*.jpg"):
            picture = cv2.imread(str(still), cv2.IMREAD_GRAYSCALE)
            index = max(range(30), key=lambda index: cv2.PSNR(before[index], picture))
            _, box = min(rows_in_excerpt(run, text), key=lambda row: abs(row[0] - index))
            assert (detail_left(before[index], picture, box) > 0.25) == is_readable


def test_it_never_guesses_the_vehicle_or_writes_among_other_files(lpd, refused):
    cells = ["AB123,0.99,AB123:0.99", "AB124,0.99,AB124:0.99", ",,XY999:0.6"]
    header = "source,frame,time_s,track_id,x,y,w,h,text,text_confidence,candidates\n"
    Path("run.csv").write_text(header + "".join(f"a.mp4,1,1,{n},9,9,40,10,{own}\n" for n, own in enumerate(cells, 1)))
    command = "export", "run.csv", "--output", "out"
    assert re.search(r"more than one.*\n.*#1.*\n.*#2", lpd(*command, "--find", "AB12", status=1).err)
    assert re.search(r"no plate is sure.*\n.*#3", lpd(*command, "--find", "XY999", status=1).err)
    refused("no plate fits", *command, "--find", "ZZ7")
    refused("no vehicle has the id 4", *command, "--id", "4")
    refused("different plates, AB123 and AB124", *command, "--id", "1", "--id", "2")
    refused("either --id or --find", *command)
    refused("a.mp4: no such file", *command, "--id", "1")
    assert not Path("out").exists()
    refused("not empty", "export", "run.csv", "--id", "1", "--output", ".")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b_frames.mp4", "-preset fast"),
        ("b_frames.mkv", "-c:v libx264 -c:a aac"),
        ("late.ts", "-c:v libx264 -preset fast -output_ts_offset 3600"),
        ("open_gop.mp4", "-c:v libx265 -preset fast"),
        ("pcm.avi", "-c:v mjpeg -c:a pcm_s16le"),
        ("turned.mp4", ""),
    ],
)
def test_an_excerpt_decodes_to_the_very_frames_of_its_clips(name, options):
    clip = ffmpeg(*PATTERN, "-g", "10", *options.split(), name)
    if name == "turned.mp4":
        clip = with_rotation_tag(clip, 90, Path("tagged.mp4"))
    path = Path("excerpt").with_suffix(excerpt_suffix(clip, 0))
    first, second = write_excerpt(path, [Cut(clip, 2.5, np.inf), Cut(clip, 0, 1.25)], 0)
    whole, skipped = decode(clip), round(first.start_s * 10)
    assert 15 <= skipped <= 25
    expected = whole[skipped:] + whole[:13]
    assert np.array_equal(decode(path)[: len(expected)], expected)
    assert frame_times(path)[: len(expected)] == pytest.approx(np.arange(len(expected)) / 10, abs=2e-3)
    assert second.shift_s == pytest.approx(4 - first.start_s, abs=2e-3)
    with av.open(path) as container:
        assert next(container.decode(video=0)).rotation == 90 * (name == "turned.mp4")


def test_a_recording_that_was_cut_short_gives_what_it_has():
    whole = ffmpeg(*PATTERN, "-g", "10", "-movflags", "faststart", "whole.mp4").read_bytes()
    Path("cut.mp4").write_bytes(whole[: len(whole) * 3 // 4])
    [cut] = write_excerpt(Path("excerpt.mp4"), [Cut(Path("cut.mp4"), 1, 9)], 0)
    assert 2 < cut.end_s < 3.5
    assert packets("excerpt.mp4")[:10] == packets("whole.mp4")[10:20]


def test_footage_is_joined_over_seams_and_overlaps_but_not_over_gaps():
    clip, card = ffmpeg(*PATTERN, "four_seconds.mp4"), Path("card")
    names = ["Normal/00_NF", "Normal/04_NF", "Event/04_EF", "Normal/06_NF", "Normal/12_NF", "Normal/30_NF"]
    for folder, name in (name.split("/") for name in [*names, "Normal/05_NR", "holiday/05_NF"]):
        (card / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, card / folder / f"20240501_1200{name}.mp4")
    [own] = find_clips([card / "Normal/20240501_120004_NF.mp4"])
    seen = Sighting(1, Reading(), own.place(0, 0.5), own.place(0, 1.5), 1)
    (card / "Normal/20240501_120009_NR.mp4").write_bytes(clip.read_bytes()[:900])
    reels = list(find_reels([(seen, [own])], 8, 0, notes := []))
    assert [Path(note).name[:23] for note in notes] == ["20240501_120009_NR.mp4:"]
    assert [[(cut.path.stem[-5:], cut.start_s, cut.end_s) for cut in reel.cuts] for reel in reels] == [
        [("00_NF", 0, np.inf), ("04_NF", 0, np.inf), ("06_NF", 0.75, 7.5)],
        [("12_NF", 0, 1.5)],
        [("05_NR", 0, 8.5)],
    ]


def footage_of(own, *others):
    """The clips of each excerpt of a sighting in `own`, and the notes."""
    clip = ffmpeg(*PATTERN, "four_seconds.mp4")
    Path("card").mkdir(exist_ok=True)
    for name in (own, *others):
        shutil.copy(clip, Path("card", name))
    [found] = find_clips([Path("card", own)])
    seen = Sighting(1, Reading(), found.place(0, 0.5), found.place(0, 1.5), 1)
    reels = list(find_reels([(seen, [found])], 4, 0, notes := []))
    return [[cut.path.name for cut in reel.cuts] for reel in reels], notes


def test_cameras_that_only_a_number_tells_apart_each_get_an_excerpt():
    names = [[f"20240501_12000{second}_{camera}.mp4" for second in (0, 4)] for camera in (2, 1)]
    assert footage_of(*names[0], *names[1]) == (names, [])


@pytest.mark.parametrize("added", ["-blurred", " - Copy", ".annotated"])
def test_an_edited_copy_is_not_handed_over_as_the_camera_s_own(added):
    front, later, rear = (f"20240501_12000{name}" for name in ("0_NF", "4_NF", "0_NR"))
    names = (f"{stem}.mp4" for stem in (front, rear, rear + added, later + added))
    assert footage_of(*names) == ([[f"{front}.mp4"], [f"{rear}.mp4"]], [])


def test_another_camera_s_clip_with_a_sound_index_and_no_pictures_is_left_out():
    whole = ffmpeg(*PATTERN, "-movflags", "faststart", "whole.mp4").read_bytes()
    Path("card").mkdir()
    Path("card/20240501_120000_NR.mp4").write_bytes(whole[: whole.index(b"mdat") + 4].ljust(len(whole), b"\0"))
    reels, [note] = footage_of("20240501_120000_NF.mp4")
    assert (reels, "NR.mp4: it is from that time but cannot be read" in note) == ([["20240501_120000_NF.mp4"]], True)
