import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import box_of, rows_of

from dashcam_lpd import Box, PlateReader, UserError, detect_plates, load_detector
from dashcam_lpd.detection import model_path
from dashcam_lpd.reading.straighten import CROP
from dashcam_lpd.training.dataset import load_dataset
from dashcam_lpd.vision.modelfile import load_model
from dashcam_lpd.vision.networks import Network

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="the 'train' extra is not installed")


def toy_picture(seed):
    """A white tag with dark bars, on blotches."""
    rng = np.random.default_rng(seed)
    picture = cv2.resize(rng.integers(20, 200, (15, 20), np.uint8), (200, 150), interpolation=cv2.INTER_CUBIC)
    w = int(rng.integers(40, 64))
    box = Box(int(rng.integers(15, 120)), int(rng.integers(15, 110)), w, w // 3)
    picture[box.slices(200, 150)] = 240
    for bar in range(5):
        picture[Box(box.x + w * (0.1 + 0.17 * bar), box.y + 3, w * 0.08, box.h - 6).slices(200, 150)] = 20
    return picture, box


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("toy"), ["source,x,y,w,h"]
    for seed in range(30):
        picture, box = toy_picture(seed)
        cv2.imwrite(str(folder / f"{seed}.png"), picture)
        lines.append(",".join(map(str, [f"{seed}.png", *box])))
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


def share_found(model):
    tests = [toy_picture(seed) for seed in range(100, 110)]
    found = [(detect_plates(picture, 0, detector=load_detector(model))[:1], box) for picture, box in tests]
    return np.mean([any(hit.box.iou(box) > 0.4 for hit in best) for best, box in found])


@pytest.mark.parametrize(
    "choice", ["haar", "two-level", "mct", "sobel", "snow", "two-level --learner ffs", "mct --learner discrete"]
)
def test_each_cascade_learns_a_toy_plate(lpd, toy, choice):
    kind, *options = choice.split()
    assert "of plates" in lpd("train", kind, toy, "--stages", "3", "--window", "32x16", *options).err
    assert share_found(f"{kind}.npz") >= 0.9


def test_cascade_training_is_seeded_and_exports_xml(lpd, toy):
    for name in ("a", "b"):
        lpd("train", "haar", toy, "--stages", "2", "--output", f"{name}.npz", "--xml", f"{name}.xml")
    assert Path("a.xml").read_text() == Path("b.xml").read_text()
    assert cv2.CascadeClassifier("a.xml").getOriginalWindowSize() == (44, 22)


@needs_torch
def test_conv_learns_a_toy_plate(lpd, toy):
    lpd("train", "conv", toy, "--steps", "130")
    assert share_found("conv.npz") >= 0.8
    assert not Path("conv.npz.checkpoint").exists()


@needs_torch
def test_a_face_model_learns_a_toy_and_serves_only_to_cover(lpd, refused, toy):
    assert "30 faces" in lpd("train", "faces", toy, "--steps", "130", "--batch", "24").err
    picture, box = toy_picture(100)
    cv2.imwrite("toy.png", picture)
    lpd("redact", "toy.png", "--output", "safe.png", "--face-model", "faces.npz", "--csv", "boxes.csv")
    assert any(row["kind"] == "face" and box_of(row).iou(box) > 0.4 for row in rows_of("boxes.csv"))
    refused("a faces model, not a detector", "detect", "toy.png", "--detector", "faces.npz")
    refused("not one made by `train faces`", "redact", "toy.png", "-o", "b.png", "--face-model", model_path("conv"))
    refused("input", "redact", "toy.png", "-o", "c.png", "--face-model", "faces.npz", "--csv", "faces.npz")


@needs_torch
def test_conv_resumes_to_the_weights_of_an_unbroken_run(lpd, refused, toy, monkeypatch):
    from dashcam_lpd.training import fitting

    lpd("train", "conv", toy, "--steps", "4", "--output", "whole.npz")

    def stops_at_step_three(seed, random=fitting.Random):
        if seed.endswith("cascade2/3"):
            raise KeyboardInterrupt
        return random(seed)

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "_CHECKPOINT_EVERY_S", 0)
        patch.setattr(fitting, "Random", stops_at_step_three)
        assert "resumes" in lpd("train", "conv", toy, "--steps", "4", status=130).err
    refused("other data or settings", "train", "conv", toy, "--steps", "4", "--seed", "1")
    shutil.copytree("conv.npz.checkpoint", "upgraded.npz.checkpoint")
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "VERSION", "99")
        lpd("train", "conv", toy, "--steps", "2", "--output", "upgraded.npz")
    lpd("train", "conv", toy, "--steps", "4")
    with np.load("whole.npz") as whole, np.load("conv.npz") as resumed:
        assert all(np.array_equal(whole[name], resumed[name]) for name in ("coarse", "fine"))


@needs_torch
def test_the_reader_trains_to_a_model_that_loads(lpd, toy):
    import matplotlib

    Path("fonts").mkdir()
    Path("fonts/mono.ttf").symlink_to(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSansMono.ttf"))
    losses = [
        float(
            lpd("train", "reader", toy, "--fonts", "fonts", "--steps", steps, "-o", "r.npz")
            .err.split("loss ")[1]
            .split()[0]
        )
        for steps in (1, 30)
    ]
    assert losses[1] < losses[0] / 2
    assert PlateReader(model="r.npz").read(*toy_picture(0)).text == ""  # it is not yet sure of anything
    network = Network(load_model(Path("r.npz")).arrays["recogniser"].tobytes())
    first, second = (network(cv2.resize(toy_picture(seed)[0], CROP)[None, None]) for seed in (0, 1))
    assert 1e-3 < np.abs(first - second).max() < np.inf


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["mct", "--xml", "a.xml"], "--xml is for haar"),
        (["haar", "--window", "33x20"], "even"),
        (["haar", "--window", "128x64"], "smaller --window"),
        (["reader"], "--fonts"),
    ],
)
def test_bad_training_options_are_named(refused, toy, arguments, words):
    refused(words, "train", arguments[0], toy, *arguments[1:])


def test_training_never_writes_over_its_data(refused, toy):
    refused("it is the input", "train", "haar", toy, "--output", toy / "labels.csv")
    assert len(rows_of(toy / "labels.csv")) == 30


VOC = (
    "<annotation><filename>a.png</filename><size><width>200</width><height>150</height></size><object><name>plate</name>"
    "<bndbox><xmin>80</xmin><ymin>60</ymin><xmax>120</xmax><ymax>90</ymax></bndbox></object></annotation>"
)
COCO = {
    "images": [{"id": 1, "file_name": "a.png", "width": 200, "height": 150}],
    "categories": [{"id": 1, "name": "plate"}],
    "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [80, 60, 40, 30]}],
}


def dataset_with(name, text):
    for path in (Path("data/images/a.png"), Path("data", name)):
        path.parent.mkdir(parents=True, exist_ok=True)
    for picture in "ab":
        cv2.imwrite(f"data/images/{picture}.png", toy_picture(0)[0])
    Path("data", name).write_text(text)
    return load_dataset(Path("data"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Labels.CSV", "Source;X;Y;W;H\nimages\\A.png;80;60;40;30\n"),
        ("labels/a.txt", "0 0.5 0.5 0.2 0.2\n\n"),
        ("images/a.txt", "0 0.5 0.5 0.2 0.2"),
        ("Annotations/a.xml", VOC),
        ("annotations/train.json", json.dumps(COCO)),
    ],
)
def test_every_label_format_gives_the_same_boxes(name, text):
    first, second = dataset_with(name, text)
    assert (first.plates, second.plates) == ([pytest.approx(Box(80, 60, 40, 30))], [])


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("labels.csv", "source,x,y,w,h\nc.png,1,2,3,4\n", "line 2: no files are called 'c.png'"),
        ("labels/a.txt", "0 0.5 0.5 0.2 0.2\n0 80 60 40 30\n", "a.txt, line 2"),
        ("Annotations/a.xml", VOC[:90], "a.xml: not valid Pascal VOC"),
        ("train.json", json.dumps(COCO).replace("a.png", "c.png"), "'c.png'"),
        ("notes.md", "", "no plate is labelled"),
    ],
)
def test_bad_labels_are_named(name, text, words):
    with pytest.raises(UserError, match=words):
        dataset_with(name, text)
