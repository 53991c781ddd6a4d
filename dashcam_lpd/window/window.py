"""The frame loop's end of the window."""

import multiprocessing
import os
import sys
from collections import Counter

import numpy as np

from ..base.errors import UserError
from ..core import Image
from .window_process import serve

MAX_SIZE = (2560, 1440)

_SLOTS = 2
_SLOT_BYTES = MAX_SIZE[0] * MAX_SIZE[1] * 3
_START_TIMEOUT_S = 30


class Window:
    def __init__(self, title: str, way_out: str) -> None:
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise UserError(f"no display to open a window on; {way_out}")
        context = multiprocessing.get_context("spawn")
        shared = context.RawArray("B", _SLOTS * _SLOT_BYTES)
        self._pixels = np.frombuffer(shared, np.uint8)
        self._pipe, far_end = context.Pipe()
        title = title.encode("ascii", "replace").decode()  # OpenCV garbles anything else on Windows
        self._process = context.Process(target=serve, args=(far_end, shared, title), daemon=True)
        self._process.start()
        far_end.close()
        self._sent = self._shown = 0
        self._keys: list[str] = []
        self._is_ready = False
        self.is_open = True
        self.size = (1280, 720)
        self.skipped = 0
        """Pictures that came while the window was still busy."""
        self.delay_s = 0.0
        self.delays_ms = Counter[int]()
        self._listen(_START_TIMEOUT_S)
        if not self._is_ready:
            self.close()
            raise UserError(f"the window could not open on the display {os.environ.get('DISPLAY', '')}; {way_out}")

    def show(self, picture: Image, decoded_at: float, wait: bool = False) -> None:
        """If the window is behind, skip this picture or `wait` for it."""
        self._listen(0)
        if wait and self._sent - self._shown >= _SLOTS:
            self._listen(0.5)
        if self._sent - self._shown >= _SLOTS:
            self.skipped += 1
        elif self.is_open:
            offset = self._sent % _SLOTS * _SLOT_BYTES
            self._pixels[offset : offset + picture.size] = picture.ravel()
            self._sent += 1
            try:
                self._pipe.send((offset, picture.shape, decoded_at))
            except OSError:
                self.is_open = False

    def keys(self, timeout_s: float = 0) -> list[str]:
        """The keys pressed since the last call."""
        self._listen(0 if self._keys else timeout_s)
        pressed, self._keys = self._keys, []
        return pressed

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    def _listen(self, timeout_s: float) -> None:
        try:
            while self.is_open and self._pipe.poll(timeout_s):
                event, value = self._pipe.recv()
                timeout_s, self._is_ready = 0, True
                if event == "key":
                    self._keys.append(value)
                elif event == "size" and min(value) >= 64:
                    self.size = min(value[0], MAX_SIZE[0]), min(value[1], MAX_SIZE[1])
                elif event == "shown":
                    self._shown += 1
                    if not np.isnan(value):  # a redrawn picture has no delay
                        self.delay_s = value
                        self.delays_ms[int(np.ceil(value * 1000))] += 1
        except (EOFError, OSError):
            self.is_open = False
