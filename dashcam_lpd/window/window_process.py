"""The window's own process.

OpenCV's window aborts its process when there is no display, can hang if PyAV was imported first, and on macOS must
be on a main thread. Here it has a main thread to itself, and nothing that imports PyAV may be imported.
"""

import os
import signal
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cv2
import numpy as np


def serve(pipe: Connection, shared: Any, title: str) -> None:
    """Shows each (offset, shape, decoded_at) that arrives. Sends back ("ready" | "shown" | "key" | "size", value)."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Qt's warnings about fonts and plug-ins are of no use to anyone
    cv2.setNumThreads(0)
    pixels = np.frombuffer(shared, np.uint8)
    size: tuple[int, ...] | None = None
    cv2.namedWindow(title, cv2.WINDOW_NORMAL | cv2.WINDOW_KEEPRATIO | cv2.WINDOW_GUI_NORMAL)
    cv2.waitKey(1)
    with suppress(EOFError, OSError, cv2.error):  # the parent has gone, or the window has
        pipe.send(("ready", None))
        while True:
            picture = pipe.recv() if pipe.poll(0.02) else None
            if picture:
                offset, shape, decoded_at = picture
                if size is None:
                    cv2.resizeWindow(title, shape[1], shape[0])
                    size = shape[1], shape[0]
                cv2.imshow(title, pixels[offset : offset + np.prod(shape)].reshape(shape))
            key = cv2.waitKey(1)
            if picture:
                pipe.send(("shown", time.monotonic() - decoded_at))
            if key >= 0:
                pipe.send(("key", chr(key & 0xFF).lower()))
            if size and cv2.getWindowProperty(title, cv2.WND_PROP_VISIBLE) < 1:
                return
            if size and (now := tuple(cv2.getWindowImageRect(title)[2:])) != size:
                pipe.send(("size", size := now))
