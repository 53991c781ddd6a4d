import cv2
import pytest
from helpers import SAMPLES, box_of, by_frame, decode, rows_of

from dashcam_lpd.synthetic import samples
from dashcam_lpd.synthetic.filming import Film


@pytest.mark.parametrize("name", samples.SAMPLES)
def test_the_shipped_samples_and_labels_are_what_the_generator_renders(name):
    picture, plates = Film(samples.SAMPLES[name]).frame(2.0)
    assert cv2.PSNR(picture, decode(SAMPLES / f"{name}.mp4", "bgr24")[60]) > 28
    labels = by_frame(row for row in rows_of(SAMPLES / "labels.csv") if row["source"] == f"{name}.mp4")[60]
    assert [(row["text"], box_of(row)) for row in labels] == [(p.text, pytest.approx(p.box, abs=0.06)) for p in plates]
