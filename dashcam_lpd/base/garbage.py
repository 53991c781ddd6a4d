"""Sparing the garbage collector from searching objects that are all in use."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """For a stretch that makes many objects and keeps them, as loading libraries does."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
