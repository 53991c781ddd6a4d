"""Compiling numba kernels."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """The function in machine code, free of the GIL, and cached on disk where that is possible."""
    try:
        return cast(F, numba.njit(function, nogil=True, cache=True, error_model="numpy"))
    except RuntimeError:
        warnings.warn("compiling on every run: set NUMBA_CACHE_DIR to a writable folder to start faster", stacklevel=1)
        return cast(F, numba.njit(function, nogil=True, error_model="numpy"))
