import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import ROOT, SAMPLES, ffmpeg, rows_of

from dashcam_lpd import Box, detect_plates
from dashcam_lpd.results.colours import COLOURS, body_colour, body_view, scene_view
from dashcam_lpd.vision.modelfile import load_model
from dashcam_lpd.vision.networks import Network

PLATE = Box(290, 200, 60, 14)
RED = (35, 30, 170)
PAINTS = {
    "black": (25, 22, 22),
    "grey": (130, 128, 128),
    "white": (245, 245, 245),
    "red": RED,
    "orange": (20, 120, 235),
    "yellow": (30, 205, 230),
    "green": (60, 120, 40),
    "blue": (170, 80, 30),
    "": (130, 30, 120),
}


def street(paint):
    picture = np.full((360, 640, 3), 95, np.uint8)
    picture[:120] = 230, 190, 150
    picture[235:262, 215:425] = 25  # its shadow
    picture[95:240, 215:425] = paint
    picture[102:145, 235:405] = 45  # its window
    picture[160:180, 215:250] = picture[160:180, 390:425] = 20, 20, 220  # its lamps
    picture[PLATE.slices(640, 360)] = 205
    return picture


@pytest.mark.parametrize("name", PAINTS)
def test_paint_is_named_by_day_only(name):
    day = street(PAINTS[name])
    assert body_colour(day, PLATE) == name
    assert body_colour(day // 4, PLATE) == ""
    assert body_colour((day * [0.5, 0.8, 1]).astype(np.uint8), PLATE) == ""
    assert body_colour(np.dstack([cv2.cvtColor(day, cv2.COLOR_BGR2GRAY)] * 3), PLATE) == ""


def test_a_body_that_is_out_of_the_picture_has_no_colour():
    assert body_colour(street(RED)[190:], PLATE.moved(0, -190)) == ""
    assert body_colour(street(RED), Box(5, 5, 0.1, 0.1)) == ""


def test_a_bright_street_under_warm_lamps_is_night_but_a_green_windscreen_is_not():
    assert body_colour((street(RED) * [0.85, 0.95, 1]).astype(np.uint8), PLATE) == ""
    assert body_colour((street(RED) * [1, 1, 0.8]).astype(np.uint8), PLATE) == "red"


def test_the_trainer_learns_the_names_that_it_is_given(tmp_path):
    pytest.importorskip("torch", reason="needs the train extra")
    taught = {"green": street(RED), "black": street(PAINTS["white"])}
    train = runpy.run_path(str(ROOT / "scripts/colour_model.py"))["train"]
    train([(picture, PLATE, name) for name, picture in taught.items()], tmp_path / "mine.npz", steps=40)
    network = Network(load_model(tmp_path / "mine.npz").arrays["namer"].tobytes())
    for name, picture in taught.items():
        views = np.dstack([body_view(picture, PLATE), scene_view(picture)])
        assert COLOURS[network(views.transpose(2, 0, 1)[None]).argmax()] == name


def test_a_colour_is_in_the_summary_and_the_page_and_can_be_searched_for(lpd, refused):
    day = cv2.imread(str(ffmpeg("-ss", 1, "-i", SAMPLES / "day.mp4", "-frames:v", 1, "first.png")))
    plate = max((hit.box for hit in detect_plates(day)), key=lambda box: box.w)
    body, face = (plate.grown(*by).slices(*day.shape[1::-1]) for by in ((3.5, 12), (1.05, 1.1)))
    painted = day.copy()
    painted[body] = day[body] // 4 + RED
    painted[face] = day[face]
    day = painted[plate.grown(10, 30).slices(*day.shape[1::-1])]
    cv2.imwrite("day.png", day)
    ffmpeg(
        "-loop", 1, "-i", "day.png", "-frames:v", 5, "-crf", 12, "-vf", "crop=floor(iw/2)*2:floor(ih/2)*2", "day.mp4"
    )
    lpd("track", "day.mp4", "--read", "--csv", "day.csv", "--summary", "summary.csv")
    assert "red" in [row["colour"] for row in rows_of("summary.csv")]
    assert "day.mp4" in lpd("report", "day.csv", "--colour", " Red", "--output", "page").out
    assert '"colour":"red"' in Path("page/index.html").read_text("utf-8")
    assert "day.mp4" in lpd("report", "day.csv", "--colour", "red", "--find", "*").out
    assert lpd("report", "day.csv", "--colour", "Green", "--find", "*").out == ""
    refused("choose from black, grey", "report", "day.csv", "--colour", "mauve")
