import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SAMPLES, box_of, decode, ffmpeg, rows_of, shared_data

from dashcam_lpd import (
    Box,
    Detection,
    FrameResult,
    Plate,
    PlateReader,
    PlateTracker,
    Reading,
    UserError,
    detect_plates,
    read_plates,
    track_video,
)
from dashcam_lpd.core import Frame
from dashcam_lpd.reading.outline import Outline
from dashcam_lpd.reading.straighten import straighten
from dashcam_lpd.reading.tracks import TrackReader


@pytest.mark.parametrize("rise", [-14, 0, 10])
def test_a_tilted_row_is_levelled(rise):
    picture = np.full((120, 200), 220, np.uint8)
    for x in range(44, 160, 10):
        top = 50 + round(rise * (x - 100) / 120)
        picture[top : top + 20, x : x + 4] = 0
    rows = [
        np.nonzero(half < 100)[0].mean()
        for half in np.hsplit(straighten(picture, Outline.of(Box.around(100, 60, 120, 28 + abs(rise)))), 2)
    ]
    assert rows[0] == pytest.approx(rows[1], abs=1.5)


def test_one_and_two_row_plates_are_read_in_a_still(lpd, still):
    lpd("detect", still, "--read", "--csv", "out.csv")
    assert (
        {"MC264TA", "PL367425"} <= {row["text"] for row in rows_of("out.csv")} <= {"MC264TA", "PL367425", "RJ917XN", ""}
    )


def test_real_plates_are_read_at_the_first_guess_and_seldom_wrongly(lpd):
    figures = json.loads(lpd("evaluate", shared_data("dev_stills"), "--read", "--json", "--output", "out").out)
    assert figures["first_right"] >= 0.93
    assert figures["sure_wrong"] <= 0.02


@pytest.fixture(scope="module")
def plate(still):
    """The still's widest plate: the grey picture, its box and its text."""
    luma = cv2.imread(str(still), cv2.IMREAD_GRAYSCALE)
    hit, reading = max(read_plates(luma), key=lambda pair: pair[0].box.w)
    assert reading.text in ("MC264TA", "PL367425", "RJ917XN")
    return luma, hit.box, reading.text


def turned(luma, box, angle, mirror=False):
    """A picture with the plate in its middle at this angle, its box, and its corners as a detector gives them."""
    linear = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2] * (-1 if mirror else 1, 1)
    picture = cv2.warpAffine(luma, np.column_stack([linear, 200 - linear @ (box.cx, box.cy)]), (400, 400))
    halves = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (box.w / 2, box.h / 2)
    corners = 200 + halves @ cv2.getRotationMatrix2D((0, 0), (angle + 90) % 180 - 90, 1)[:, :2].T
    return picture, Box(*corners.min(0), *np.ptp(corners, axis=0)), corners


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("angle", [0, 35, -48, 90, 180, 270])
def test_a_plate_is_read_at_any_angle_and_in_a_mirror(plate, angle, mirror):
    luma, box, text = plate
    assert PlateReader().read(*turned(luma, box, angle, mirror)).text == text


@pytest.mark.parametrize("angle", [25, -40, 90, 270])
def test_a_box_alone_is_enough_for_a_first_guess_at_a_turned_plate(plate, angle):
    luma, box, text = plate
    assert PlateReader().read(*turned(luma, box, angle)[:2]).candidates[0].text == text


@pytest.mark.parametrize("has_tilt", [True, False])
def test_a_detection_is_read_by_its_corners_and_is_levelled_if_they_have_no_tilt(plate, has_tilt):
    luma, box, text = plate
    picture, bounds, corners = turned(luma, box, 62 if has_tilt else 25)
    hit = Detection(Box(*map(float, bounds)), 1.0, tuple(map(tuple, corners)) if has_tilt else None)
    assert PlateReader().read_hit(picture, hit).best.text == text


@pytest.mark.parametrize("lean", [-0.7, 0.7])
def test_a_plate_seen_from_above_and_aside_is_read(plate, lean):
    luma, box, text = plate
    oblique = cv2.warpAffine(luma, np.array([[1, lean, -lean * box.cy], [0, 1, 0]]), luma.shape[::-1])
    assert PlateReader().read(oblique, box.grown(1 + abs(lean) * box.h / box.w, 1)).text == text


@pytest.mark.parametrize(
    ("shift", "length"), [(-0.17, 0.66), (0.17, 0.66), (0.07, 0.86), (-0.07, 0.86), (0, 0.6), (0, 1.7)]
)
def test_a_box_that_is_too_short_or_too_long_still_gives_the_whole_text(plate, shift, length):
    luma, box, text = plate
    assert PlateReader().read(luma, box.moved(shift * box.w, 0).grown(length, 1)).best.text == text


@pytest.mark.parametrize("shade", [20, 120, 240])
@pytest.mark.parametrize(("start", "end"), [(-1, 0.3), (0.7, 2), (0.6, 2), (0.4, 0.6)])
def test_a_partly_hidden_plate_has_no_text(plate, start, end, shade):
    luma, box, _ = plate
    hidden = luma.copy()
    hidden[:, max(0, round(box.x + start * box.w)) : round(box.x + end * box.w)] = shade
    assert PlateReader().read(hidden, box).text == ""


@pytest.mark.parametrize(("paint", "ink"), [(40, 230), (110, 250), (210, 30)])
@pytest.mark.parametrize("word", ["HYBRID", "E 220", "RAV4", "GLC 300"])
def test_a_badge_has_no_text(word, paint, ink):
    bodywork, font = np.full((200, 400), paint, np.uint8), cv2.FONT_HERSHEY_DUPLEX
    cv2.putText(bodywork, word, (120, 110), font, 1, ink, 2, cv2.LINE_AA)
    letters = Box(*cv2.boundingRect(cv2.absdiff(bodywork, np.full_like(bodywork, paint))))
    assert PlateReader().read(bodywork, letters.grown(1.12, 1.6)).text == ""


def test_a_mirrored_track_is_read_as_it_goes(plate):
    luma, box, text = plate
    shown, final = followed([(luma[:, ::-1].copy(), box._replace(x=luma.shape[1] - box.x - box.w))] * 6)
    assert set(shown) - {""} == {final.text} == {text}


def test_a_picture_that_is_only_the_plate_is_read(plate):
    luma, box, text = plate
    crop = cv2.resize(luma[box.slices(*luma.shape[::-1])], None, fx=3, fy=3)
    assert PlateReader().read(crop, Box(0, 0, *crop.shape[::-1])).text == text


def test_frames_that_are_each_too_noisy_are_read_together(plate):
    luma, box, text = plate
    reader, rng = PlateReader(), np.random.default_rng(0)
    small = cv2.resize(luma, None, fx=55 / box.w, fy=55 / box.w, interpolation=cv2.INTER_AREA)
    box = box.scaled(55 / box.w, 55 / box.w)
    looks = [((small + rng.normal(0, 34, small.shape)).clip(0, 255).astype(np.uint8), box) for _ in range(24)]
    assert np.mean([reader.read(*look).text == text for look in looks]) < 0.5
    assert reader.read_track(iter(looks)).candidates[0].text == text
    assert reader.read_track([]) == Reading()


def followed(frames, fps=10, is_prompt=False):
    """One track's text in each of the frames, given as picture and box; and its final reading."""
    texts = TrackReader(PlateReader(), is_prompt=is_prompt)
    results = (
        FrameResult(Frame(index, index / fps, luma, None), (Plate(1, box, 1.0, "detected"),))
        for index, (luma, box) in enumerate(frames)
    )
    return [texts.annotate(result).plates[0].text for result in results], texts.end(1)


def test_a_plate_that_is_entering_the_picture_has_no_text_until_it_is_whole(plate):
    luma, box, text = plate
    lefts = np.linspace(box.x + 0.6 * box.w, box.x - 30, 20).astype(int)
    frames = [(luma[:, left:], box.moved(-left, 0).clipped(*luma.shape[::-1])) for left in lefts]
    shown, final = followed(frames)
    assert {own for own, left in zip(shown, lefts, strict=True) if left > box.x} == {""}
    assert shown[-1] == final.text == text
    _, partial = followed(frames[7:10])
    assert partial.candidates
    assert not partial.text


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """The start of a sample, in which one plate enters from the side and another comes nearer: by text, its sights."""
    start = ffmpeg("-i", SAMPLES / "day.mp4", "-frames:v", 90, "-c", "copy", tmp_path_factory.mktemp("day") / "day.mp4")
    pictures, sights = decode(start), {}
    for row in rows_of(SAMPLES / "labels.csv"):
        if row["source"] == "day.mp4" and (index := int(row["frame"])) < len(pictures):
            sights.setdefault(row["text"], {})[index] = pictures[index], box_of(row)
    return sights


@pytest.mark.parametrize("gap", [2, 4, 6])
def test_a_cut_plate_whose_box_stops_short_of_the_edge_has_no_text(day, gap):
    luma, box = day["HF59LPD"][43]
    shown, final = followed([(luma, Box(gap, box.y, box.x + box.w + 2 - gap, box.h))] * 10)
    assert (set(shown), final.text, final.best.text) == ({""}, "", "F59LPD")


def test_a_plate_that_is_nearly_read_gets_its_text_sooner_where_someone_waits(day):
    sights = [day["AW735EX"][index] for index in range(30, 80)]
    patient, prompt = (followed(sights, 30, is_prompt)[0] for is_prompt in (False, True))
    assert set(prompt) == {"", "AW735EX"}
    assert prompt.count("") <= patient.count("") - 3


def test_a_shown_text_does_not_flicker_as_the_plate_blurs(plate):
    luma, box, text = plate
    shown, _ = followed([(cv2.GaussianBlur(luma, (0, 0), 0.1 + index % 7), box) for index in range(40)])
    assert set(shown[shown.index(text) :]) == {text}


@pytest.mark.parametrize(
    "looks", [[None], [(np.zeros((90, 90), np.uint8),)], [(np.zeros((90, 90), np.uint8), (1, 1, 50, 20), [1, 2])]]
)
def test_wrong_looks_are_explained(looks):
    with pytest.raises(UserError, match="must be"):
        PlateReader().read_track(looks)


def test_a_crowd_shares_a_fixed_rate_of_looks_and_every_plate_is_still_read(still):
    class Counting(PlateReader):
        looks = 0

        def _recognised(self, *arguments):
            self.looks += 1
            return super()._recognised(*arguments)

    luma, reader = cv2.imread(str(still), cv2.IMREAD_GRAYSCALE), Counting()
    box = max((hit.box for hit in detect_plates(luma)), key=lambda box: box.w)
    texts, plates = TrackReader(reader), tuple(Plate(number, box, 1.0, "detected") for number in range(50))
    for index in range(90):
        result = texts.annotate(FrameResult(Frame(index, index / 30, luma, None), plates, ()))
    assert 80 <= reader.looks <= 100
    assert {plate.text for plate in result.plates} == {reader.read(luma, box).text} != {""}


def test_every_row_of_a_track_has_its_final_text(lpd):
    lpd("track", SAMPLES / "night.mp4", "--read", "--csv", "out.csv", "--summary", "summary.csv")
    texts = {(row["track_id"], row["text"]) for row in rows_of("out.csv")}
    assert texts == {(row["track_id"], row["text"]) for row in rows_of("summary.csv")}
    assert sorted(text for _, text in texts) == ["MC264TA", "PL367425", "RJ917XN"]
    for row in rows_of("out.csv") + rows_of("summary.csv"):
        assert row["candidates"].split()[0] == f"{row['text']}:{float(row['text_confidence']):.3f}"


def test_the_api_gives_the_final_readings_of_the_command(lpd, clip):
    lpd("track", clip, "--read", "--format", "jsonl", "--csv", "out.jsonl")
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    results = list(track_video(clip, reader=PlateReader()))
    final = {plate.track_id: plate.candidates for result in results for plate in result.ended}
    listed = {number: " ".join(f"{text}:{share:.3f}" for text, share in own) for number, own in final.items()}
    assert listed == {row["track_id"]: row["candidates"] or "" for row in rows}
    tracker = PlateTracker(reader=PlateReader())
    ended = [plate for result in results for plate in tracker.update(result.frame.luma).ended]
    assert "EN853KV" in {plate.text for plate in (*ended, *tracker.finish())}


def test_evaluate_scores_the_text(lpd, refused, plate):
    luma, box, text = plate
    Path("data").mkdir()
    for name in "abc":
        cv2.imwrite(f"data/{name}.png", luma)
    place = ",".join(map(str, box))
    Path("data/labels.csv").write_text(f"source,x,y,w,h\na,{place}\n")
    refused("no label has a text", "evaluate", "data", "--read")
    rows = f"a,{place},{text[:2].lower()}-{text[2:]}\nb,{place},XX999\nc,{place},\nc,1,1,60,20,MISSED\n"
    Path("data/labels.csv").write_text(f"source,x,y,w,h,text\n{rows}")
    figures = json.loads(lpd("evaluate", "data", "--read", "--json", "--output", "out").out)
    shares = [figures[name] for name in ("first_right", "among_candidates", "sure_right", "sure_wrong")]
    assert (figures["texts"], shares) == (3, [0.333] * 4)
    assert cv2.imread("out/calibration.png").std() > 0


@pytest.mark.parametrize("spoil", ["scale=224:126", "gblur=sigma=3.5"])
def test_a_plate_too_small_or_blurred_gets_no_text(lpd, clip, spoil):
    def texts(change):
        lpd("track", ffmpeg("-i", clip, "-t", "1", "-vf", change, "-crf", "16", "in.mp4"), "--read", "--csv", "out.csv")
        return {row["text"] for row in rows_of("out.csv")}

    assert "EN853KV" in texts("null")
    assert texts(spoil) == {""}


def test_read_takes_the_pictures_that_detect_plates_takes_and_any_four_numbers(still):
    picture, reader = cv2.imread(str(still)), PlateReader()
    box = max((hit.box for hit in detect_plates(picture)), key=lambda box: box.w)
    text = reader.read(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), box).text
    assert text in ("MC264TA", "PL367425", "RJ917XN")
    for form in (picture, np.asfortranarray(picture), picture[:, :, 1]):
        assert {reader.read(form, place).text for place in (box, list(box), np.float32(box))} == {text}
    for place in (box._replace(h=0), box.moved(1e9, 0), box._replace(w=1e12)):
        assert reader.read(picture, place).text == ""


@pytest.mark.parametrize("box", [None, "1234", (1, 2, 3), (5, 5, 60, -20), (np.nan, 5, 60, 20), (Box(5, 5, 60, 20), 1)])
def test_a_wrong_box_is_explained(box):
    with pytest.raises(UserError, match="a box must be four numbers"):
        PlateReader().read(np.zeros((90, 90), np.uint8), box)


def test_what_is_not_a_plate_gets_no_text(still):
    luma, reader = cv2.imread(str(still), cv2.IMREAD_GRAYSCALE), PlateReader()
    assert reader.read(luma, max((hit.box for hit in detect_plates(luma)), key=lambda box: box.w)).text
    assert {reader.read(luma, Box(x, y, 90, 30)).text for x in range(20, 1150, 100) for y in range(20, 330, 60)} == {""}
