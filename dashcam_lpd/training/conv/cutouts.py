"""Colour cut-outs of faces and of what the grey levels take for them, and a judge's views of these."""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ...base.progress import progress_bar
from ...base.threads import map_on_threads
from ...core import Box, Image
from ...detection.faces import FaceDetector, FaceJudge
from ...detection.merging import keep_best
from ...photos.images import read_image
from ...vision.preprocess import preprocess, resample
from ..augment import View, degrade, log_uniform, random_tone, relight, wobble
from ..pictures import LabelledImage
from .faces import FACES, behind_glass
from .mining import is_unlabelled
from .outlines import Quad, box_corners
from .scenes import LEAST_LABELLED, hide_part

_SURROUNDINGS = 3.2  # a cut-out's side, in sizes of its subject
_KEPT_SIZE, _LEAST_DETAIL = 44, 14
_MISTAKES_IN_A_PICTURE = 48
_SIDE, _SIZE = FaceJudge.lens.window[0], FaceJudge.lens.size


class Cutout(NamedTuple):
    bgr: Image
    box: Box
    weight: float
    """How much it matters, beside others of its sort."""
    error: float
    """A first guess of how hard it is."""


def cut_out(images: Sequence[LabelledImage], detector: FaceDetector) -> tuple[list[Cutout], list[Cutout]]:
    """The faces, and the mistakes."""

    def cut(image: LabelledImage) -> tuple[list[Cutout], list[Cutout]]:
        bgr, labels = read_image(image.path), [*image.plates, *image.doubtful]
        leads = [lead.box for lead in keep_best(detector.leads(preprocess(image.luma)))]
        leads = [box for box in leads if box.size > LEAST_LABELLED and is_unlabelled(box, labels)]
        looks = detector.inspect(image.luma, leads[: 2 * _MISTAKES_IN_A_PICTURE])
        wrong = [look for look in looks if is_unlabelled(look.box, labels)]
        wrong.sort(key=lambda look: -look.confidence * look.box.size)
        return (
            [_cutout(bgr, box, len(image.plates) ** -0.3, 0.3) for box in image.plates],
            [_cutout(bgr, box, 1, 0.1 + confidence / 3) for box, confidence in wrong[:_MISTAKES_IN_A_PICTURE]],
        )

    with progress_bar("pictures/s") as bar:
        cuts = list(bar.track(map_on_threads(cut, images), len(images), description="cutting"))
    return [face for faces, _ in cuts for face in faces], [mistake for _, mistakes in cuts for mistake in mistakes]


def _cutout(bgr: Image, box: Box, weight: float, error: float) -> Cutout:
    scale, reach = min(1, _KEPT_SIZE / box.size), _SURROUNDINGS * box.size
    side = math.ceil(reach * scale)
    pixels = resample(bgr, Box.around(box.cx, box.cy, *[side / scale] * 2), (side, side))
    own = Box.around(side / 2, side / 2, box.w * scale, box.h * scale)
    return Cutout(pixels, own, weight * min(box.size / 36, 1) ** 1.5, error)


def view_of(cutout: Cutout, rng: Random, *, is_plain: bool) -> tuple[Image, Quad]:
    """A judge's window in YCrCb planes, placed as badly as a lead may be, and the subject's corners in it.

    A plain one is only moved and lit anew.
    """
    box, corners = cutout.box, box_corners(cutout.box)
    shape = wobble(rng) @ np.diag([rng.choice([1, -1]), 1]) if is_plain else FACES.viewpoint(rng, rng.random() < 0.7)
    error = log_uniform(rng, 0.025, 0.12 if is_plain else 0.17)
    x, y = (middle + rng.gauss(0, error) * box.size for middle in (box.cx, box.cy))
    size = detail = np.ptp(corners @ shape.T, axis=0).max() * math.exp(rng.gauss(0, 1.5 * error))
    if not is_plain and rng.random() >= 0.75:
        detail = log_uniform(rng, _LEAST_DETAIL, max(size, _LEAST_DETAIL))
    # Drawn small and then enlarged, so that the camera's faults have the grain that a small face's would.
    detail = min(detail, _SIZE)
    side = max(16, round(_SIDE * detail / _SIZE))
    view = View((x, y), side * _SIZE / _SIDE / size, (side, side), shape)
    bgr, focus = view.render(cutout.bgr), Box.around(side / 2, side / 2, detail * 0.8, detail)
    window = _lit(bgr, None, rng) if is_plain else _filmed(bgr, focus, rng)
    return cv2.resize(window, (_SIDE, _SIDE)).transpose(2, 0, 1), view.place_points(corners) * _SIDE / side


def _filmed(bgr: Image, focus: Box, rng: Random) -> Image:
    if rng.random() < 0.15:
        hide_part(bgr, focus, rng)
    if rng.random() < 0.07:
        bgr = behind_glass(bgr, bgr, rng)
    window = _lit(bgr, focus, rng)
    if rng.random() < 0.6:
        window[..., 0] = degrade(window[..., 0].copy(), focus.size, rng, jpeg=0.4)
    if rng.random() < 0.07:  # cut by the frame's edge
        turned = np.rot90(window, rng.randrange(4))
        edge = round(focus.cy + rng.uniform(0.05, 0.6) * focus.size)
        turned[edge:] = turned[edge - 1]
    return window


def _lit(bgr: Image, focus: Box | None, rng: Random) -> Image:
    """As YCrCb, in another light. Given a `focus`, that may be a pool of light at night."""
    window = cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb)
    luma = window[..., 0].copy()
    if (light := rng.random()) < 0.07 and focus:
        luma = relight(luma, focus, rng)
    elif light < 0.7:
        luma = cv2.LUT(luma, random_tone(rng))
    exposure = (cv2.mean(luma)[0] + 8) / (cv2.mean(window)[0] + 8)
    window = cv2.transform(window, _tint(exposure, rng))
    if rng.random() < 0.5:
        window = cv2.blur(window, (3, 3))  # video keeps little detail of colour
    window[..., 0] = luma
    return window


def _tint(exposure: float, rng: Random) -> Image:
    """A matrix for YCrCb. Infrared cameras give no colour, and street lamps a wrong one."""
    strength = 0 if rng.random() < 0.12 else min(exposure, 1.3) * log_uniform(rng, 0.5, 1.4)
    turn, cast = rng.gauss(0, 0.15), 14 if rng.random() < 0.15 else 3 * bool(strength)
    cos, sin = strength * math.cos(turn), strength * math.sin(turn)
    matrix = np.array([[1, 0, 0, 0], [0, cos, -sin, 0], [0, sin, cos, 0]])
    matrix[1:, 3] = 128 * (1 - matrix[1:].sum(1)) + [rng.gauss(0, cast) * min(exposure, 1) for _ in "rb"]
    return matrix
