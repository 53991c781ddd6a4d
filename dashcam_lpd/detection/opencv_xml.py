"""Running any OpenCV cascade XML, Haar or LBP, with OpenCV's own detector."""

import math
import threading
from pathlib import Path

import cv2

from ..base.errors import UserError
from ..core import Box, Detection, Scene
from ..vision.modelfile import MAX_BYTES
from .merging import keep_best

PLATE_NODE = "plateInWindow"
"""Our exports say where the plate lies in the window. OpenCV passes over it."""


class OpenCvCascade:
    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path}: the model is larger than the limit of {MAX_BYTES >> 20} MiB")
        self._path, self._local = path, threading.local()
        try:
            self._window = self._classifier().getOriginalWindowSize()
            storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
            node = storage.getNode(PLATE_NODE)
            self._plate = Box(*(node.at(i).real() for i in range(4))) if node.size() == 4 else Box(0, 0, *self._window)
        except (cv2.error, SystemError):
            raise UserError(f"{path}: not an OpenCV cascade, or a damaged one") from None

    def _classifier(self) -> "cv2.CascadeClassifier":
        """One for each thread, as a classifier keeps the picture that it is scanning."""
        if not hasattr(self._local, "classifier"):
            self._local.classifier = cv2.CascadeClassifier(str(self._path))
        return self._local.classifier

    def detect(self, scene: Scene) -> list[Detection]:
        windows, neighbours = self._classifier().detectMultiScale2(scene.equalised, scaleFactor=1.1, minNeighbors=1)
        found = sorted((tuple(map(int, window)), int(count)) for window, count in zip(windows, neighbours, strict=True))
        # OpenCV gives no probability, but real plates are hit at many more places and scales than false ones.
        return keep_best(
            Detection(
                self._plate.scaled(w / self._window[0], h / self._window[1]).moved(x, y), 1 - math.exp(-count / 4)
            )
            for (x, y, w, h), count in found
        )
