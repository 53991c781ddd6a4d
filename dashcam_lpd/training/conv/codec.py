"""Real H.264 damage for training views: the smear, blocks and stale detail that JPEG does not make."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random

import av
import cv2
import numpy as np

from ...core import Image
from ...video.frames import plane_pixels

_QUANTISERS = (22, 42)  # a dashcam's own files, to a clip that has been shared twice


def through_h264(views: Sequence[Image], rng: Random) -> list[Image]:
    """Views of one size, as the frame after a key frame in which they lay a little differently."""
    strip = np.hstack(views)
    height, width = strip.shape
    zoom = rng.uniform(0.96, 1.04)
    drift = np.array([[1, 0, rng.uniform(-3, 3)], [0, zoom, (1 - zoom) * height / 2 + rng.uniform(-2, 2)]])
    before = cv2.warpAffine(strip, drift, (width, height), borderMode=cv2.BORDER_REPLICATE)

    encoder = av.CodecContext.create("libx264", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt = width, height, "gray"
    encoder.time_base, encoder.thread_count = Fraction(1, 30), 1
    encoder.options = {"preset": "superfast", "tune": "zerolatency", "qp": str(rng.randint(*_QUANTISERS))}
    frames = [av.VideoFrame.from_ndarray(picture.astype(np.uint8, copy=False), "gray") for picture in (before, strip)]
    packets = [packet for frame in [*frames, None] for packet in encoder.encode(frame)]

    decoder = av.CodecContext.create("h264", "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.thread_count = 1
    *_, last = (frame for packet in [*packets, None] for frame in decoder.decode(packet))
    return np.hsplit(plane_pixels(last.planes[0]), len(views))
