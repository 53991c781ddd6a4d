import shutil
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import (
    COMMAND,
    SAMPLES,
    box_of,
    by_frame,
    decode,
    detail_left,
    ffmpeg,
    frame_times,
    probe,
    readable_ids,
    rows_of,
    running,
    shared_data,
    wait_for,
    with_rotation_tag,
)
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd.commands.redaction.cover import STYLES, cover
from dashcam_lpd.commands.redaction.shapes import Shape
from dashcam_lpd.video.canvas import Canvas


@pytest.fixture(scope="module")
def tracked(clip, tmp_path_factory):
    from dashcam_lpd import cli

    path = tmp_path_factory.mktemp("tracked") / "tracks.csv"
    assert cli.run(["track", str(clip), "--csv", str(path)]) == 0
    return path


@pytest.mark.parametrize(("name", "style"), [("day", "blur"), ("night", "mosaic"), ("tunnel", "fill")])
def test_every_plate_is_covered_in_every_frame_even_half_outside_or_half_hidden(lpd, name, style):
    said = lpd("redact", SAMPLES / f"{name}.mp4", "--output", "out.mp4", "--style", style, "--keep-overlay")
    before, after = decode(SAMPLES / f"{name}.mp4"), decode("out.mp4")
    rows = [row for row in rows_of(SAMPLES / "labels.csv") if row["source"] == f"{name}.mp4" and float(row["w"]) > 8]
    clear = [r for r in rows if detail_left(before[int(r["frame"])], after[int(r["frame"])], box_of(r)) > 0.25]
    # A nearer car's own detail stays in the box of a plate that it half hides.
    assert [row for row in clear if row["required"] == "1" or not 0 < box_of(row).x < 1279 - box_of(row).w] == []
    assert np.mean([(cv2.absdiff(old, new) > 20).mean() for old, new in zip(before, after, strict=True)]) < 0.025
    assert "0 faces" in said.err


def test_a_plate_that_stops_half_outside_stays_covered(lpd, still):
    slide = "crop=640:360:'min(300+n*8,640)':240"
    path = ffmpeg(
        "-loop", "1", "-r", "30", "-i", still, "-t", "5", "-vf", slide, "-pix_fmt", "yuv420p", "-crf", "16", "edge.mp4"
    )
    lpd("redact", path, "--output", "out.mp4")
    [plate] = [
        box_of(r)
        for r in rows_of(SAMPLES / "labels.csv")
        if (r["source"], r["frame"], r["track_id"]) == ("night.mp4", "90", "1")
    ]
    visible = plate.moved(-640, -240).clipped(640, 360)
    assert 0.3 < visible.w / plate.w < 0.9
    assert (
        max(detail_left(old, new, visible) for old, new in list(zip(decode(path), decode("out.mp4"), strict=True))[45:])
        < 0.25
    )


@given(st.integers(12, 600), st.integers(6, 300), st.sampled_from(STYLES))
def test_a_cover_keeps_nothing_but_a_few_averages_at_any_size(width, height, style):
    width, height = 6 * (width // 6), 2 * (height // 2)
    height = min(width, height)
    picture = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)
    # Mirroring each third changes every character, and no average.
    other = np.hstack([third[:, ::-1] for third in np.hsplit(picture, 3)])
    for pixels in (picture, other):
        cover(Canvas([pixels]), Shape(width / 2, height / 2, width, height), style)
    assert np.abs(picture.astype(int) - other).max() <= 4


def test_the_copy_keeps_timing_sound_and_quality_and_drops_all_else(lpd, clip, still):
    Path("gps.srt").write_text("1\n00:00:00,000 --> 00:00:02,000\nN51.5007 W0.1246\n")
    path = ffmpeg(
        *(
            "-i",
            clip,
            "-i",
            "gps.srt",
            "-i",
            still,
            "-map",
            "0:v",
            "-map",
            "0:a",
            "-map",
            "0:v",
            "-map",
            "1",
            "-map",
            "2",
        ),
        *(
            "-filter:v:0",
            "select='lt(n,30)+not(mod(n,3))'",
            "-fps_mode",
            "vfr",
            "-crf",
            "16",
            "-c:v:2",
            "png",
            "-c:s",
            "mov_text",
        ),
        *(
            "-disposition:v:2",
            "attached_pic",
            "-metadata",
            "location=+51.5007-000.1246/",
            "-metadata:s:a",
            "handler_name=N51.5007",
        ),
        "in.mp4",
    )
    said = lpd("redact", path, "--output", "out.mp4").err
    assert all(words in said for words in ("other video streams", "subtitles", "thumbnails", "location"))
    assert [stream["codec_type"] for stream in probe("out.mp4")["streams"]] == ["video", "audio"]
    assert b"51.5007" in path.read_bytes()
    assert b"51.5007" not in Path("out.mp4").read_bytes()
    assert frame_times("out.mp4") == pytest.approx(frame_times(path), abs=1e-3)
    assert probe("out.mp4")["streams"][1]["nb_frames"] == probe(path)["streams"][1]["nb_frames"]
    assert cv2.PSNR(decode(path)[20][:130], decode("out.mp4")[20][:130]) > 38


def test_a_gopro_clip_loses_its_data_tracks(lpd):
    source = shared_data("containers") / "hero5-trimmed.mp4"
    assert "data streams such as GPS" in lpd("redact", source, "--output", "out.mp4").err
    old, new = probe(source), probe("out.mp4")
    assert [stream["codec_type"] for stream in new["streams"]] == ["video", "audio"]
    assert frame_times("out.mp4") == pytest.approx(frame_times(source), abs=1e-3)
    assert float(new["streams"][1]["duration"]) == pytest.approx(float(old["streams"][1]["duration"]), abs=0.05)
    assert b"GPS5" not in Path("out.mp4").read_bytes()


def test_keep_takes_the_ids_that_track_gives(lpd, refused, clip, tracked):
    lpd("redact", clip, "--output", "out.mp4", "--keep", "2")
    assert readable_ids(clip, "out.mp4", tracked) == {"2"}
    refused("no plate 99 to keep", "redact", clip, "--output", "other.mp4", "--keep", "99")


def test_keep_leaves_each_plate_that_is_named_and_no_other_as_cars_come_and_go(lpd, clip):
    """The left half is dark at first, so the plate that is kept comes late, and ids cannot go by place."""
    late = "split[a][b];[b]vflip,hflip,vflip,drawbox=c=black:t=fill:enable='lt(n,12)'[c];[c][a]hstack"
    path = ffmpeg("-i", clip, "-filter_complex", late, "-frames:v", "30", "-crf", "16", "four.mp4")
    lpd("track", path, "--csv", "tracks.csv")
    assert {row["track_id"] for row in rows_of("tracks.csv") if box_of(row).x < 640} == {"3", "4"}
    for kept in ({"3"}, {"1", "4"}):
        lpd("redact", path, "--output", "out.mp4", *(f"--keep={track_id}" for track_id in kept))
        assert readable_ids(path, "out.mp4", "tracks.csv") == kept
    lpd("redact", path, "--output", "out.mp4", "--keep", "4", "--tracks", "tracks.csv")
    assert readable_ids(path, "out.mp4", "tracks.csv") == {"4"}


def as_played(path):
    """By FFmpeg, which turns and stretches it as a player does."""
    return ffmpeg("-i", path, "-vf", "scale=iw*sar:ih,setsar=1", "-crf", "10", f"played-{path}")


@pytest.mark.parametrize(
    ("stored", "degrees"),
    [("transpose=clock", 90), ("hflip,vflip", 180), ("transpose=cclock", 270), ("scale=480:360,setsar=4/3", 0)],
)
def test_plates_and_masks_are_covered_where_a_player_shows_them(lpd, clip, tracked, stored, degrees):
    path = with_rotation_tag(ffmpeg("-i", clip, "-vf", stored, "-crf", "16", "stored.mp4"), degrees, "in.mp4")
    lpd("redact", path, "--output", "out.mp4", "--mask", "top:20%")
    assert readable_ids(clip, as_played(path), tracked) == {"1", "2"}
    played = as_played("out.mp4")
    assert readable_ids(clip, played, tracked) == set()
    old, new = decode(clip)[30], decode(played)[30]
    assert (np.ptp(new[:64]) < 8, cv2.PSNR(old[300:], new[300:]) > 28) == (True, True)


@pytest.mark.parametrize("damage", ["cut short", "damaged"])
def test_all_that_decodes_of_a_damaged_clip_is_covered_and_the_damage_is_named(lpd, clip, tracked, damage):
    noise = ["-bsf:v", "noise=amount='if(eq(n,20),40,0)'"] if damage == "damaged" else []
    whole = ffmpeg("-i", clip, "-c", "copy", *noise, "-movflags", "faststart", "bad.mp4").read_bytes()
    Path("bad.mp4").write_bytes(whole if noise else whole[: len(whole) // 2])
    assert f"warning: bad.mp4: {damage}" in lpd("redact", "bad.mp4", "--output", "out.mp4").err
    before, after = decode(clip), decode("out.mp4")
    frames, rows = [round(30 * time_s) for time_s in frame_times("out.mp4")], by_frame(rows_of(tracked))
    assert len(frames) >= (59 if noise else 20)
    for index, new in zip(frames, after, strict=True):
        assert max(detail_left(before[index], new, box_of(row)) for row in rows[index]) < 0.25
    assert cv2.PSNR(before[10][:130], after[10][:130]) > 35


def test_a_mask_fills_its_region(lpd, refused, clip):
    lpd("redact", clip, "--output", "out.mp4", "--mask", "bottom:20%")
    assert all(np.ptp(frame[292:]) < 8 for frame in decode("out.mp4"))
    refused("outside its 640×360", "redact", clip, "--output", "other.mp4", "--mask", "0,1000,500,80")


def test_boxes_edited_in_a_spreadsheet_are_rendered_and_interpolated(lpd, clip, tracked):
    lpd("redact", clip, "--output", "first.mp4", "--csv", "boxes.csv", "--sheet", "sheet.jpg")
    assert cv2.imread("sheet.jpg").std() > 20
    kept = [list(row.values()) for row in rows_of("boxes.csv") if row["track_id"] != "1"]
    added = [["", "10", "", "50", "100", "20", "60", "20"], ["", "50", "", "50", "300", "60", "60", "20"]]
    lines = [["Plates to hide"], [name.upper() for name in rows_of("boxes.csv")[0]], *kept, [], *added]
    text = "\r\n".join(";".join(c if c.endswith(".mp4") else c.replace(".", ",") for c in line) for line in lines)
    Path("edited.csv").write_text(text, encoding="utf-8-sig")
    lpd("redact", shutil.copy(clip, "renamed.mp4"), "--output", "out.mp4", "--tracks", "edited.csv", "--style", "fill")
    assert readable_ids(clip, "out.mp4", tracked) == {"1"}
    frames = decode("out.mp4")
    assert frames[30][40:60, 200:260].max() < 35
    assert frames[30][300:320, 200:260].max() > 35


def test_the_csv_of_track_can_be_rendered(lpd, clip, tracked):
    lpd("redact", clip, "--output", "out.mp4", "--tracks", tracked)
    assert readable_ids(clip, "out.mp4", tracked) == set()


@pytest.mark.parametrize("options", [[], ["--no-faces"]])
def test_the_csv_of_a_period_leaves_no_plate_clear_outside_it(lpd, clip, tracked, options):
    lpd("track", clip, "--from", "+0.6", "--to", "+1.2", "--csv", "part.csv")
    assert 15 < len(by_frame(rows_of("part.csv"))) < 25
    lpd("redact", clip, "--output", "out.mp4", "--tracks", "part.csv", "--keep", "2", *options)
    assert readable_ids(clip, "out.mp4", tracked) == {"2"}


@pytest.mark.parametrize("change", [["-vf", "hflip,vflip"], ["-t", "1"], ["-s", "160x90"]])
def test_tracks_of_another_video_are_refused_even_under_the_same_name(lpd, refused, clip, tracked, change):
    lpd("redact", clip, "--output", "first.mp4", "--tracks", tracked, "--csv", "boxes.csv")
    other = ffmpeg("-i", clip, *change, "clip.mp4")
    for table in (tracked, "boxes.csv"):
        refused("another video", "redact", other, "--output", "out.mp4", "--tracks", table)
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("", "another video"),
        ("clip.mp4,3,,1,1,40,10\n", "track_id is empty"),
        ("clip.mp4,3,1,1,1,40,10\nclpi.mp4,4,2,1,1,40,10\n", "line 3: the source 'clpi.mp4'"),
    ],
)
def test_a_doubtful_tracks_file_is_refused(refused, clip, rows, words):
    Path("boxes.csv").write_text(f"source,frame,track_id,x,y,w,h\n{rows}")
    refused(words, "redact", clip, "--output", "out.mp4", "--tracks", "boxes.csv")


def test_a_frame_that_was_not_analysed_is_never_written(refused, clip, monkeypatch):
    from dashcam_lpd.commands.redaction import search

    def stops_early(*arguments, survey=search.survey, **options):
        plan = survey(*arguments, **options)
        del plan.times[59]
        plan.frames = 59
        return plan

    monkeypatch.setattr(search, "survey", stops_early)
    refused("decoded differently", "redact", clip, "--output", "out.mp4")
    assert not list(Path().iterdir())


def test_the_boxes_are_whole_even_if_the_sheet_cannot_be_written(refused, still):
    Path("sheet.png").symlink_to("/dev/full")
    refused("disk is full", "redact", still, "--output", "safe.png", "--csv", "boxes.csv", "--sheet", "sheet.png")
    assert rows_of("boxes.csv")


def test_inputs_are_safe_from_the_output(refused, clip):
    Path("card").mkdir()
    shutil.copy(clip, "card/a.mp4")
    refused("input", "redact", "card/a.mp4", "--output", "card/a.mp4")
    refused("input", "redact", "card", "--output", "card")
    assert [path.read_bytes() for path in Path("card").iterdir()] == [clip.read_bytes()]


def test_a_folder_of_clips_and_images_resumes_and_leaves_nothing_half_made(lpd, clip, still, tracked):
    Path("card/sub").mkdir(parents=True)
    for number in range(6):
        shutil.copy(clip, f"card/{number}.mp4")
    shutil.copy(still, "card/sub/photo.png")
    with running(*COMMAND, "redact", "card", "--output", "safe") as process:
        wait_for(lambda: list(Path("safe.resume").glob("*.result")) and list(Path("safe").glob("*.partial")))
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=30)
    assert not list(Path("safe").glob("*.partial"))
    assert {len(frame_times(path)) for path in Path("safe").glob("*.mp4")} == {60}
    assert "resumed" in lpd("redact", "card", "--output", "safe").err
    assert readable_ids(clip, "safe/5.mp4", tracked) == set()
    before, after = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in (str(still), "safe/sub/photo.png"))
    plates = by_frame(row for row in rows_of(SAMPLES / "labels.csv") if row["source"] == "night.mp4")[90]
    assert max(detail_left(before, after, box_of(row)) for row in plates) < 0.1


@pytest.mark.parametrize("table", ["", "[track]\n"])
def test_keep_follows_the_settings_of_track_and_ignored_plates_are_still_covered(lpd, clip, tracked, table):
    first = [box_of(row) for row in rows_of(tracked) if row["track_id"] == "1"]
    left, top = min(box.x for box in first), min(box.y for box in first)
    region = f"{left},{top},{max(b.cx for b in first) + 9 - left:.0f},{max(b.cy for b in first) + 9 - top:.0f}"
    Path("own.toml").write_text(f'{table}ignore = ["{region}"]')
    lpd("redact", clip, "--output", "out.mp4", "--keep", "1", "--config", "own.toml")
    assert readable_ids(clip, "out.mp4", tracked) == {"2"}
    lpd("redact", clip, "--output", "typed.mp4", "--keep", "1", "--ignore", region, "--csv", "boxes.csv")
    assert "2" in readable_ids(clip, "typed.mp4", tracked)
    assert "1" not in {row["track_id"] for row in rows_of("boxes.csv")}


def test_the_csv_of_a_card_covers_repeated_frames_and_clips_with_no_rows(lpd, drive):
    Path("card").mkdir()
    spans = {"120000": (0, 75), "120001": (30, 120), "120002": (60, 105)}  # the last lies within the second
    clips = [
        ffmpeg("-i", drive, "-vf", f"trim=start_frame={a}:end_frame={b},setpts=PTS-STARTPTS", "-crf", "12", name)
        for time, (a, b) in spans.items()
        for name in [f"card/20250601_{time}_NF.mp4"]
    ]
    empty = ffmpeg("-f", "lavfi", "-i", "color=gray:s=320x180", "-t", "0.3", "card/20250601_130000_NF.mp4")
    assert "90 repeated frames" in lpd("track", "card", "--csv", "card.csv", "--jobs", "1").err
    said = lpd("redact", "card", "--output", "safe", "--tracks", "card.csv", "--jobs", "1").err
    assert f"{empty}: card.csv has no rows for it, so it was searched" in said
    lpd("redact", clips[1], "--output", "alone.mp4", "--tracks", "card.csv")
    lpd("redact", empty, "--output", "empty.mp4", "--tracks", "card.csv")
    for source, copy in [(clips[1], "alone.mp4"), *((path, f"safe/{path.name}") for path in clips[1:])]:
        lpd("track", source, "--csv", "own.csv")
        assert rows_of("own.csv")[0]["frame"] == "0"
        assert readable_ids(source, copy, "own.csv") == set()


def test_the_empty_csv_of_a_clip_with_no_plates_is_taken(lpd):
    path = ffmpeg("-f", "lavfi", "-i", "color=gray:s=320x180", "-t", "0.3", "empty.mp4")
    lpd("track", path, "--csv", "tracks.csv")
    assert "Covered 0 plates" in lpd("redact", path, "--output", "out.mp4", "--tracks", "tracks.csv").err


def test_boxes_of_another_stream_are_refused(lpd, refused, clip):
    path = ffmpeg("-i", clip, "-map", "0:v", "-map", "0:v", "-filter:v:1", "hflip,vflip", "-crf", "16", "two.mp4")
    lpd("track", path, "--stream", "0", "--csv", "tracks.csv")
    lpd("redact", path, "--output", "first.mp4", "--csv", "boxes.csv")
    lines = Path("boxes.csv").read_text().splitlines()
    Path("no_stream.csv").write_text("\n".join(",".join(line.split(",")[:11]) for line in lines))  # as 0.2.0 wrote it
    for table in ("tracks.csv", "boxes.csv", "no_stream.csv"):
        refused("--stream", "redact", path, "--output", "out.mp4", "--tracks", table, "--stream", "1")
        assert not Path("out.mp4").exists()
        lpd("redact", path, "--output", "right.mp4", "--tracks", table)


@pytest.fixture
def crowd(still):
    """A picture of 300 plates, and their boxes."""
    rows = [r for r in rows_of(SAMPLES / "labels.csv") if (r["source"], r["frame"]) == ("night.mp4", "90")]
    box = max(map(box_of, rows), key=lambda box: box.w)
    x, y = round(box.cx) - 72, round(box.cy) - 48
    cv2.imwrite("crowd.png", np.tile(cv2.imread(still)[y : y + 96, x : x + 144], (20, 15, 1)))
    return [box.moved(144 * column - x, 96 * row - y) for row in range(20) for column in range(15)]


def test_hundreds_of_plates_are_all_covered(lpd, crowd):
    ffmpeg("-loop", "1", "-i", "crowd.png", "-frames:v", "3", "-pix_fmt", "yuv420p", "-crf", "14", "crowd.mp4")
    for name in ("crowd.png", "crowd.mp4"):
        lpd("redact", name, "--output", f"safe-{name}")
        for old, new in zip(decode(name), decode(f"safe-{name}"), strict=True):
            assert max(detail_left(old, new, box) for box in crowd) < 0.25


def test_more_plates_than_can_be_followed_is_a_failure(refused, crowd, monkeypatch):
    monkeypatch.setattr("dashcam_lpd.commands.redaction.survey.MAX_PLATES", 250)
    ffmpeg("-i", "crowd.png", "-pix_fmt", "yuv420p", "crowd.mp4")
    refused("past the limit of 250 plates", "redact", "crowd.mp4", "--output", "out.mp4")
    assert not Path("out.mp4").exists()


@pytest.mark.parametrize("sheet", ["safe/sheet.jpg", "safe/sub/sheet.jpg", "link/sheet.jpg", "SAFE/sheet.png"])
def test_the_sheet_is_kept_out_of_the_folder_for_sharing(refused, still, sheet):
    Path("link").symlink_to("safe")
    refused("is for sharing", "redact", still.parent, "--output", "safe", "--sheet", sheet)
    assert not Path("safe").exists()
