"""The parts of the reader's trainer that a short run cannot show to be right."""

from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest

from dashcam_lpd import Box, PlateReader
from dashcam_lpd.reading.look import Flip, Subject
from dashcam_lpd.reading.text import ALPHABET
from dashcam_lpd.training.dataset import load_dataset
from dashcam_lpd.training.pictures import LabelledImage
from dashcam_lpd.vision.modelfile import save_model

torch = pytest.importorskip("torch", reason="needs the train extra")

from dashcam_lpd.training import fitting  # noqa: E402
from dashcam_lpd.training.muon import Muon  # noqa: E402
from dashcam_lpd.training.reader import samples  # noqa: E402
from dashcam_lpd.training.reader.judge import Judge, JudgedRecogniser  # noqa: E402
from dashcam_lpd.training.reader.recogniser import Recogniser, train_recogniser  # noqa: E402
from dashcam_lpd.training.reader.rendering import Row  # noqa: E402
from dashcam_lpd.training.reader.teacher import written_plates  # noqa: E402
from dashcam_lpd.training.reader.typefaces import invent_typeface, load_fonts  # noqa: E402


@pytest.fixture(scope="module")
def sampler(tmp_path_factory):
    import matplotlib

    folder = tmp_path_factory.mktemp("fonts")
    (folder / "mono.ttf").symlink_to(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSansMono.ttf"))
    car = LabelledImage(Path("car.png"), [Box(100, 150, 80, 20)], _luma=np.full((240, 320), 230, np.uint8))
    return samples.Sampler([car], [], load_fonts(folder))


@pytest.mark.parametrize("seed", range(5))
def test_an_invented_typeface_draws_each_character_in_one_piece_and_unlike_the_rest(seed):
    glyphs = invent_typeface(Random(seed))
    assert {cv2.connectedComponents(glyph)[0] - 1 for glyph in glyphs.values()} == {1}
    unlike = [cv2.resize(glyphs[character], (12, 20)).tobytes() for character in ALPHABET if character not in "OI"]
    assert len(set(unlike)) == len(unlike)


def test_a_rows_known_place_is_where_its_ink_ends_up(sampler, monkeypatch):
    plate, row = np.full((100, 220), 230, np.uint8), Box(30, 55, 160, 30)
    plate[row.slices(220, 100)] = 0
    monkeypatch.setattr(samples, "render_plate", lambda *_: (plate, [Row("BAR", row)]))
    errors = []
    for sample in sampler.draw(60, samples.Mix(real=0, no_plate=0), Random(0)):
        middle, tilt, half_height, _ = sample.places[0]
        for column in (44, 84):
            shades = sample.crop[:, column].astype(float)
            inked = np.flatnonzero(shades < (shades.min() + shades[20]) / 2)
            centre = (middle + tilt * (column / 64 - 1) + 1) * 24
            inked = inked[abs(inked - centre) < 48 * half_height]
            if len(inked):
                errors.append([inked.mean() + 0.5 - centre, len(inked) - 48 * half_height])
    assert len(errors) > 80
    assert np.median(np.abs(errors), 0) == pytest.approx(0, abs=1)


def test_the_judge_is_taught_each_flip_and_subject(sampler):
    drawn = sampler.draw(150, samples.Mix(real=0, no_plate=0.2, hidden=0.4, flipped=0.6), Random(0))
    assert ({sample.flip for sample in drawn}, {sample.subject for sample in drawn}) == (set(Flip), set(Subject))
    assert all((sample.rows == ("",)) == (sample.subject == Subject.NO_PLATE) for sample in drawn)


def test_a_labels_text_is_learnt_from():
    cv2.imwrite("a.png", np.zeros((90, 200), np.uint8))
    Path("labels.csv").write_text("source,x,y,w,h,text\na,1,1,60,20,ab-12\na,70,1,40,30,59-T1/510.02\na,1,50,60,20,\n")
    assert [plate.rows for plate in written_plates(load_dataset(Path()))] == [("AB12",), ("59T1", "51002")]


@pytest.mark.parametrize("rows", [1, 2])
def test_the_exported_reader_reads_as_many_rows_as_it_finds(rows):
    network = JudgedRecogniser(Recogniser(), Judge()).eval()
    network.recogniser.finder[-1].bias.data[0] = 50 * (rows - 1.5)
    graph = fitting.to_onnx(network, (1, 1, 48, 128), ())
    save_model(Path("reader.npz"), "reader", {"recogniser": graph})
    pixels = np.random.default_rng(0).integers(0, 256, (1, 1, 48, 128), np.uint8)
    logits = PlateReader(model="reader.npz")._network(pixels)
    assert logits.shape == (1, 32 * rows, 44)
    assert logits == pytest.approx(network(torch.from_numpy(pixels)).detach().numpy(), abs=1e-3)


def test_a_reader_with_a_fixed_64_steps_as_release_0_1_trained_still_reads(still):
    class Fixed(torch.nn.Module):
        def forward(self, pixels):
            classes = [0] * 64
            classes[3], classes[9], classes[40] = (ALPHABET.index(letter) + 1 for letter in "AB7")
            return 30 * torch.eye(37)[classes][None] + pixels.float().mean()

    save_model(Path("reader.npz"), "reader", {"recogniser": fitting.to_onnx(Fixed(), (1, 1, 48, 128), ())})
    luma = cv2.imread(str(still), cv2.IMREAD_GRAYSCALE)
    assert PlateReader(model="reader.npz").read(luma, Box(500, 300, 90, 30)).text == "AB7"


def test_muon_moves_every_direction_about_as_far():
    weight = torch.zeros(8, 20, requires_grad=True)
    weight.grad = torch.eye(8, 20) * torch.logspace(0, -2, 8)[:, None]
    optimiser = Muon([weight], 0)
    optimiser.param_groups[0]["lr"] = 1
    optimiser.step()
    assert (-weight.detach().diagonal() / (0.2 * 20**0.5)).tolist() == pytest.approx([1] * 8, abs=0.35)


def test_the_reader_resumes_to_the_weights_of_an_unbroken_run(sampler, monkeypatch):
    def schedule(name):
        return fitting.Schedule("reader", 4, 0, Path(name), "", muon=True)

    def stops_at_step_three(seed):
        if seed.endswith("reader/3"):
            raise KeyboardInterrupt
        return Random(seed)

    whole = train_recogniser(sampler, schedule("whole")).state_dict()
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "_CHECKPOINT_EVERY_S", 0)
        patch.setattr(fitting, "Random", stops_at_step_three)
        with pytest.raises(KeyboardInterrupt):
            train_recogniser(sampler, schedule("broken"))
    resumed = train_recogniser(sampler, schedule("broken")).state_dict()
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)
