"""Faces, which are found only to be covered: the convolutional cascade, with weights of its own."""

from .conv import ConvDetector, Lens


class FaceDetector(ConvDetector):
    lens = Lens((64, 64), 30.0)
    """With the head and shoulders, which tell a small or turned face better than its features do."""
