"""Readable plates, restaged as they are hardest to catch."""

from random import Random
from typing import NamedTuple

import av
import cv2
import numpy as np
from helpers import SAMPLES, box_of, decode, rows_of, shared_data

from dashcam_lpd import Box

SIZE = (640, 360)


class Shot(NamedTuple):
    picture: np.ndarray
    box: Box | None = None
    roll: float = 0.0
    """Degrees clockwise."""
    car: int = 0


def subjects(origin):
    """Level plates, from the rendered samples or from real photos."""
    if origin == "samples":
        rows = [row for row in rows_of(SAMPLES / "labels.csv") if row["required"] == "1" and float(row["w"]) >= 50]
        rows = Random(0).sample(rows, 40)
        shots = []
        for name in sorted({row["source"] for row in rows}):
            frames = decode(SAMPLES / name)
            shots += [Shot(frames[int(row["frame"])], box_of(row)) for row in rows if row["source"] == name]
        return shots
    folder = shared_data(origin)
    rows = [row for row in rows_of(folder / "labels.csv") if row["text"] and float(row["w"]) >= 70]
    return [Shot(cv2.imread(folder / row["source"], cv2.IMREAD_GRAYSCALE), box_of(row)) for row in rows[::4]]


def _staged(subject, length, x, y, roll=0.0):
    picture, box = subject[:2]
    if (scale := length / box.w) < 1:
        picture, box = cv2.resize(picture, None, None, scale, scale, cv2.INTER_AREA), box.scaled(scale, scale)
    matrix = cv2.getRotationMatrix2D((box.cx, box.cy), -roll, length / box.w)
    matrix[:, 2] += x - box.cx, y - box.cy
    sides = np.ptp(np.array(box.corners_at()) @ matrix[:, :2].T, axis=0)
    return Shot(cv2.warpAffine(picture, matrix, SIZE, borderValue=100), Box.around(x, y, *sides.tolist()), roll)


def _pose(rng):
    return rng.uniform(60, 130), rng.uniform(180, 460), rng.uniform(130, 230)


def tilted(subject, rng):
    return _staged(subject, *_pose(rng), rng.choice([-1, 1]) * rng.uniform(20, 50))


def turned(subject, rng):
    return _staged(subject, *_pose(rng), rng.choice([90, 180, 270]))


def tight(subject, rng):
    crop = subject.picture[subject.box.slices(*subject.picture.shape[::-1])]
    zoom = rng.uniform(1.5, 4)
    crop = cv2.resize(crop, None, None, zoom, zoom, cv2.INTER_CUBIC)
    return Shot(crop, Box(0, 0, *crop.shape[::-1]))


def time_lapse(subjects, rng):
    """Another scene in every frame or two."""
    for car, subject in enumerate(subjects):
        yield from [_staged(subject, *_pose(rng))._replace(car=car)] * rng.randint(1, 2)


def passing(subjects, rng):
    """Each plate shows for a few frames in a still street, and the last in the last frame alone."""
    street = cv2.resize(np.random.default_rng(0).integers(40, 180, (36, 64), np.uint8), SIZE)
    for car, subject in enumerate(subjects):
        yield from [Shot(street)] * rng.randint(4, 9)
        (length, x, y), speed = _pose(rng), rng.uniform(-15, 15)
        for step in range(1 if subject is subjects[-1] else rng.randint(3, 5)):
            shot, picture = _staged(subject, length, x + step * speed, y), street.copy()
            body = Box.around(shot.box.cx, y, 2.4 * length, 1.3 * length).slices(*SIZE)
            picture[body] = shot.picture[body]
            yield Shot(picture, shot.box, car=car)


def film(shots, path):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "18", "preset": "veryfast"}, width=SIZE[0], height=SIZE[1])
        for shot in shots:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(shot.picture, "gray")))
        container.mux(stream.encode())
    return path
