"""Big photos and long tables."""

import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SAMPLES, box_of, rows_of

from dashcam_lpd import Box, Detection, detect_plates
from dashcam_lpd.card.finished import FinishedRun
from dashcam_lpd.commands.redaction.boxes import read_plans
from dashcam_lpd.footage.sources import Source
from dashcam_lpd.loop.tiles import MAX_WHOLE_PIXELS
from dashcam_lpd.vision.preprocess import resample

BIG = (5600, 3200)


class Blobs:
    """Finds whatever is bright, with corners that lean, and notes the most pixels that it was given."""

    most_pixels = 0

    def detect(self, scene):
        self.most_pixels = max(self.most_pixels, scene.luma.size)
        outlines, _ = cv2.findContours((scene.luma > 127).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return [Detection(box := Box(*cv2.boundingRect(outline)), 0.9, leaning(box)) for outline in outlines]


def leaning(box):
    left, top, right, bottom = box.edges
    return (left, box.cy), (right, top), (right, box.cy), (left, bottom)


@pytest.mark.parametrize("width", [30, 240, 480, 483, 900, 4500])
def test_a_thing_of_any_size_on_the_seams_of_a_big_picture_is_found_once_whole_and_with_its_corners(width):
    picture, detector = np.zeros(BIG[::-1], np.uint8), Blobs()
    boxes = [Box(0, 0, 30, 12), Box(5570, 3188, 30, 12), Box(2400 - width // 2, 2385, width, 90)]
    for box in boxes:
        picture[box.slices(*BIG)] = 255
    hits = sorted(detect_plates(picture, detector=detector))
    assert np.array([hit.box for hit in hits]) == pytest.approx(np.array(sorted(boxes)), abs=3)
    assert np.array([hit.corners for hit in hits]) == pytest.approx(np.array(list(map(leaning, sorted(boxes)))), abs=3)
    assert detector.most_pixels < MAX_WHOLE_PIXELS / 2 < picture.size / 2


@pytest.mark.parametrize("width", [60, 5000])
def test_a_plate_is_found_whole_in_a_big_photo_even_if_it_fills_it(still, width):
    rows = (row for row in rows_of(SAMPLES / "labels.csv") if (row["source"], row["frame"]) == ("night.mp4", "90"))
    plate = max(map(box_of, rows), key=lambda box: box.w)
    scale, (x, y) = width / plate.w, (2400 + width / 15, 2400 - width / 6)
    view = Box(plate.cx - x / scale, plate.cy - y / scale, BIG[0] / scale, BIG[1] / scale)
    hits = detect_plates(resample(cv2.imread(str(still), cv2.IMREAD_GRAYSCALE), view, BIG))
    truth = Box.around(x, y, width, plate.h * scale)
    found = max((hit.box for hit in hits), key=truth.iou)
    assert found.overlap(truth) > 0.9 * truth.area
    assert (found.w, found.h) == (pytest.approx(truth.w, rel=0.25), pytest.approx(truth.h, abs=0.2 * truth.w))


@pytest.mark.parametrize("command", ["report", "redact"])
def test_a_card_s_table_is_not_held_as_rows(command):
    """Rows as objects take over ten times the room that they do in the file."""

    def peak(clips):
        names, table = [Path(f"2024_0501_12{number:02}00_F.MP4") for number in range(clips)], Path("run.csv")
        rows = (
            f"{n},{i},{i / 30:.4f},1,{i / 7:.1f},20.5,60.0,20.0,0.953,detected\n" for n in names for i in range(400)
        )
        table.write_text("source,frame,time_s,track_id,x,y,w,h,confidence,state\n" + "".join(rows))
        for name in names:
            name.touch()
        tracemalloc.start()
        if command == "report":
            assert [vehicle.frames for vehicle in FinishedRun(table).vehicles().close()] == [400] * clips
        else:
            assert len(read_plans(table, [Source(name, name) for name in names], 0)) == clips
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([most, table.stat().st_size])

    memory, size = -peak(6) + peak(18)
    assert memory < 2 * size
