"""What a user changes of a redaction: boxes of their own, a part of the clip, the sound, and regions left alone."""

import shutil
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from helpers import box_of, by_frame, decode, detail_left, ffmpeg, frame_times, probe, readable_ids, rows_of

from dashcam_lpd import Box, cli
from dashcam_lpd.base.packing import pack
from dashcam_lpd.commands.redaction.choices import RedactionChoices
from dashcam_lpd.commands.redaction.job import RedactionJob
from dashcam_lpd.commands.redaction.plan import Plan
from dashcam_lpd.commands.redaction.review import ReviewSheet
from dashcam_lpd.core import Mark
from dashcam_lpd.loop.drawn import DrawnBox, follow_drawn
from dashcam_lpd.loop.recipe import Recipe
from dashcam_lpd.video.frames import frame_from_array
from dashcam_lpd.video.reader import VideoFile
from dashcam_lpd.video.shuttle import Shuttle

HEADER = "source,frame,time_s,track_id,x,y,w,h\n"


@pytest.fixture(scope="module")
def tracked(clip, tmp_path_factory):
    path = tmp_path_factory.mktemp("tracked") / "tracks.csv"
    assert cli.run(["track", str(clip), "--csv", str(path)]) == 0
    return path


@pytest.fixture
def redact(lpd):
    """With no search for faces, which these clips lack."""
    return partial(lpd, "redact", "--no-faces")


def blotches(seed, size, grain):
    coarse = np.random.default_rng(seed).integers(0, 256, (size[1] // grain, size[0] // grain), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def place(index):
    """Of a thing that swerves, doubles in size, and leaves at the right."""
    side = 30 * 2 ** (index / 70)
    return Box.around(30 + 4.5 * index, 90 + 45 * np.sin(index / 9), 1.4 * side, side)


def scene(index):
    """No detector knows the thing. A wiper hides it for a few frames."""
    box, picture = place(index), np.roll(blotches(1, (320, 180), 20) // 2 + 60, -2 * index, 1)
    to_place = np.array([[box.w / 84, 0, box.x], [0, box.h / 60, box.y]])
    cv2.warpAffine(blotches(2, (84, 60), 7), to_place, (320, 180), picture, borderMode=cv2.BORDER_TRANSPARENT)
    return np.full_like(picture, 30) if 12 <= index < 15 else picture


@pytest.fixture(scope="module")
def swerve(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swerve")
    np.stack([scene(index) for index in range(100)]).tofile(folder / "raw")
    raw = "-f", "rawvideo", "-pix_fmt", "gray", "-s", "320x180", "-r", "30", "-i", folder / "raw"
    return ffmpeg(*raw, "-pix_fmt", "yuv420p", "-crf", "14", "-g", "12", "-bf", "2", folder / "swerve.mp4")


def row(frame, time_s, box):
    return f"swerve.mp4,{frame},{time_s},7,{','.join(f'{value:.1f}' for value in box)}\n"


def frames_left_clear(clip, copy):
    pairs = list(zip(decode(clip), decode(copy), strict=True))
    seen = {index: place(index).clipped(320, 180) for index in range(68)}
    return [index for index, box in seen.items() if detail_left(*pairs[index], box) > 0.2]


@pytest.mark.parametrize(("frame", "time_s"), [(30, ""), ("", "1.0"), ("", "0:01")])
def test_a_box_at_one_frame_is_followed_both_ways_until_it_leaves(redact, swerve, frame, time_s):
    Path("boxes.csv").write_text(HEADER + row(frame, time_s, place(30)))
    redact(swerve, "--output", "out.mp4", "--tracks", "boxes.csv", "--csv", "covered.csv")
    assert frames_left_clear(swerve, "out.mp4") == []
    rows = rows_of("covered.csv")
    assert [own["frame"] for own in rows if own["state"] == "added"] == ["30"]
    assert min(box_of(rows[index]).iou(place(index)) for index in (0, 8, 20, 45, 58)) > 0.7
    assert int(rows[-1]["frame"]) < 85


def test_between_two_boxes_both_the_line_and_the_path_are_covered(redact, swerve):
    Path("boxes.csv").write_text(HEADER + row(28, "", place(28)) + row(56, "", place(56)))
    redact(swerve, "--output", "out.mp4", "--tracks", "boxes.csv", "--style", "fill", "--csv", "covered.csv")
    assert frames_left_clear(swerve, "out.mp4") == []
    assert decode("out.mp4")[42][place(28).towards(place(56), 0.5).slices(320, 180)].max() < 35
    redact(swerve, "--output", "again.mp4", "--tracks", "covered.csv", "--csv", "again.csv")
    assert rows_of("again.csv") == rows_of("covered.csv")


def test_a_fixed_box_is_not_followed(redact, swerve):
    Path("boxes.csv").write_text("source,time_s,track_id,x,y,w,h,state\nswerve.mp4,1,7,150,60,50,40,Fixed\n")
    redact(swerve, "--output", "out.mp4", "--tracks", "boxes.csv", "--csv", "covered.csv")
    assert [own["frame"] for own in rows_of("covered.csv")] == ["30"]


@pytest.mark.parametrize(
    ("time_s", "words"), [("", "needs a frame"), ("soon", "needs a frame"), ("9", "no frame at 9")]
)
def test_a_box_with_no_usable_time_is_refused(refused, swerve, time_s, words):
    Path("boxes.csv").write_text(HEADER + row("", time_s, place(30)))
    refused(words, "redact", swerve, "--output", "out.mp4", "--tracks", "boxes.csv")


def test_a_plate_is_followed_with_the_detector_s_help(clip, tracked):
    plates = {int(own["frame"]): box_of(own) for own in rows_of(tracked) if own["track_id"] == "1"}
    drawn = DrawnBox(30, plates[30].grown(1.2, 1.5))
    traces = list(follow_drawn(Shuttle(clip).frames_from, [drawn], [Recipe().target()]))
    assert [trace.frame.index for trace in traces] == [*range(30, 60), *range(29, -1, -1)]
    assert sum(bool(t.hit and t.hit.box.iou(plates[t.frame.index]) > 0.6) for t in traces) > 50
    assert all(t.mark.box.overlap(plates[t.frame.index]) > 0.85 * plates[t.frame.index].area for t in traces)


def test_only_the_frames_near_a_thing_are_asked_for():
    asked = []

    def frames_from(first, step):
        for index in range(100_000)[first::step]:
            asked.append(index)
            yield frame_from_array(scene(index % 50_000) if index % 50_000 < 100 else scene(99), index, index / 30)

    boxes = [DrawnBox(30, place(30), 1), DrawnBox(50_030, place(30), 2), DrawnBox(200_000, place(30), 3)]
    assert {trace.drawn.track_id for trace in follow_drawn(frames_from, boxes, [])} == {1, 2}
    assert len(asked) < 300


@pytest.mark.parametrize("name", ["uneven.mp4", "late.ts", "bare.h264", "frames.avi"])
def test_a_shuttle_gives_the_clip_s_own_frames_either_way(swerve, name):
    uneven = ["-vf", "select='lt(n,30)+not(mod(n,3))'", "-fps_mode", "vfr"] if name == "uneven.mp4" else []
    path = ffmpeg("-i", swerve, *uneven, "-c:v", "libx264", "-g", "12", "-bf", "2", "-preset", "veryfast", name)
    with VideoFile(path) as video:
        whole = [(frame.index, frame.time_s, frame.luma.tobytes()) for frame in video.frames()]
    shuttle = Shuttle(path)
    assert shuttle.times == [time_s for _, time_s, _ in whole]
    for step in (1, -1):
        assert [(f.index, f.time_s, f.luma.tobytes()) for f in shuttle.frames_from(40, step)] == whole[40::step]


def sound_of(path):
    with av.open(str(path), options={"ignore_editlist": "1"}) as container:
        sounds = list(container.decode(audio=0))
    return np.hstack([sound.to_ndarray()[0] for sound in sounds]), sounds[0].rate


@pytest.mark.parametrize(("name", "sound"), [("in.mp4", ["aac"]), ("in.mkv", ["flac", "-frame_size", "20000"])])
def test_a_part_is_copied_with_its_own_sound_and_nothing_else(redact, clip, tracked, name, sound):
    tones = "aevalsrc='0.5*sin(2*PI*t*if(between(t,0.5,1.5),440,3000))':d=2"
    path = ffmpeg(
        "-i", clip, "-f", "lavfi", "-i", tones, "-map", "0:v", "-map", "1", "-c:v", "copy", "-c:a", *sound, name
    )
    said = redact(path, "--output", "out.mp4", "--from", "0.6", "--to", "1.4", "--csv", "boxes.csv").err
    assert "the sound is kept" in said
    before, after, plates = decode(clip), decode("out.mp4"), by_frame(rows_of(tracked))
    assert len(after) == int(probe("out.mp4")["streams"][0]["nb_frames"]) == 24
    assert frame_times("out.mp4") == pytest.approx(np.arange(24) / 30, abs=2e-3)
    for index, new in enumerate(after, 18):
        assert np.argmax([cv2.PSNR(old, new) for old in before]) == index
        assert max(detail_left(before[index], new, box_of(own)) for own in plates[index]) < 0.25
    assert {int(own["frame"]) for own in rows_of("boxes.csv")} == set(range(18, 42))
    samples, rate = sound_of("out.mp4")
    spectrum = np.abs(np.fft.rfft(samples, 2 * rate))
    assert len(samples) / rate == pytest.approx(0.8, abs=0.06)
    assert spectrum[5900:6100].max() < 0.002 * spectrum[880]


def test_the_boxes_of_a_part_serve_for_no_more_than_that_part(redact, refused, clip, tracked):
    redact(clip, "--output", "first.mp4", "--from", "1.2", "--to", "1.8", "--csv", "boxes.csv")
    again = clip, "--output", "out.mp4", "--tracks", "boxes.csv"
    for longer in ([], ["--from", "1.2"], ["--from", "1", "--to", "1.8"]):
        refused("give --from +1.2 --to +1.8", "redact", *again, *longer)
    redact(*again, "--from", "+1.2", "--to", "+1.8")
    assert cv2.PSNR(decode("first.mp4")[9], decode("out.mp4")[9]) > 40
    refused("--keep needs --tracks", "redact", clip, "--output", "out.mp4", "--from", "1", "--keep", "1")
    redact(clip, "--output", "out.mp4", "--to", "1", "--keep", "1", "--tracks", tracked, "--csv", "kept.csv")
    assert {(own["track_id"], int(own["frame"])) for own in rows_of("kept.csv")} == {("2", i) for i in range(30)}


def test_a_box_from_outside_a_part_is_followed_into_it(redact, swerve):
    Path("boxes.csv").write_text(HEADER + row(45, "", place(45)))
    redact(swerve, "-o", "out.mp4", "--tracks", "boxes.csv", "--from", "0.6", "--to", "1", "--csv", "covered.csv")
    rows = rows_of("covered.csv")
    assert [int(own["frame"]) for own in rows if box_of(own).iou(place(int(own["frame"]))) > 0.7] == [*range(18, 30)]


@pytest.mark.parametrize(
    ("change", "words"), [("hflip,vflip", "another video"), ("select='not(eq(n,20))'", "not at the times")]
)
def test_a_part_refuses_tracks_that_do_not_fit_it(refused, clip, tracked, change, words):
    other = ffmpeg("-stream_loop", "1", "-i", clip, "-an", "-vf", change, "-fps_mode", "vfr", "-t", "2.5", "clip.mp4")
    refused(words, "redact", other, "-o", "out.mp4", "--tracks", tracked, "--from", "1", "--to", "1.2", "--no-faces")


def test_a_time_of_day_takes_those_parts_of_a_card_and_no_photo(redact, refused, swerve, still):
    Path("card").mkdir()
    for time in ("120000", "120010", "120020"):
        shutil.copy(swerve, f"card/20250601_{time}_NF.mp4")
    shutil.copy(still, "card/photo.png")
    said = redact("card", "--output", "safe", "--from", "12:00:03", "--to", "12:00:10.5", "--jobs", "1").err
    assert "photo.png: it is a photo" in said
    assert {path.name[9:15]: len(decode(path)) for path in Path("safe").glob("[!.]*")} == {"120000": 10, "120010": 15}
    refused("it is a photo", "redact", still, "--output", "out.png", "--to", "1")
    refused("no footage for", "redact", swerve, "--output", "out.mp4", "--from", "+9")


def test_mute_drops_the_sound_and_quality_sets_the_size(redact, clip, tracked):
    sizes, likeness = [], []
    for quality in ("low", "normal", "high"):
        said = redact(clip, "-o", "out.mp4", "--tracks", tracked, "--to", "0.5", "--mute", "--quality", quality)
        assert "dropped the sound" in said.err
        assert "is kept" not in said.err
        assert [stream["codec_type"] for stream in probe("out.mp4")["streams"]] == ["video"]
        sizes.append(Path("out.mp4").stat().st_size)
        likeness.append(cv2.PSNR(decode(clip)[9][:130], decode("out.mp4")[9][:130]))
    assert (sizes, likeness) == (sorted(set(sizes)), sorted(set(likeness)))


@pytest.mark.parametrize("how", ["typed", "[redact]"])
def test_an_ignored_region_is_left_alone_and_what_leaves_it_is_covered(redact, clip, tracked, how):
    Path("own.toml").write_text('[redact]\nignore = "left:50%"')
    option = ["--ignore", "left:50%"] if how == "typed" else ["--config", "own.toml"]
    assert "1 ignored region" in redact(clip, "-o", "out.mp4", "--style", "fill", "--tracks", tracked, *option).err
    before, after = np.stack(decode(clip)), np.stack(decode("out.mp4"))
    assert np.abs(before.astype(int) - after)[..., :316].max() < 60
    assert readable_ids(clip, "out.mp4", tracked) == {
        own["track_id"] for own in rows_of(tracked) if box_of(own).x < 320
    }


def test_the_sheet_shows_doubtful_places_after_the_covered_with_the_likeliest_first(swerve):
    def track(first, confidence):
        return {index: Mark(place(index), confidence, "detected") for index in range(first, first + 3)}

    plan = Plan({1: track(50, 1.0)}, doubts=[track(2, 0.3), track(30, 0.6)])
    result = RedactionJob(swerve, Path("out.mp4").absolute(), RedactionChoices(with_tiles=True), pack(plan))()
    assert {2, 30} < set(frames_left_clear(swerve, "out.mp4"))
    assert [tile.caption.split()[0] for tile in result.tiles] == ["#1", "f4", "f32"]
    assert result.tiles[2].caption.endswith(",".join(str(round(value)) for value in place(32)))
    sheet = ReviewSheet()
    sheet.add(result.tiles, "swerve.mp4")
    sheet.write(Path("sheet.png"))
    shown = [part[2:122, 2:202] for part in np.hsplit(cv2.imread("sheet.png"), 3)]
    tiles = [cv2.imdecode(np.frombuffer(result.tiles[i].jpeg, np.uint8), cv2.IMREAD_COLOR) for i in (0, 2, 1)]
    assert np.array_equal(shown, tiles)
    assert [int(tile[8, 2, 2]) - int(tile[8, 2, 0]) > 150 for tile in shown] == [False, True, True]
