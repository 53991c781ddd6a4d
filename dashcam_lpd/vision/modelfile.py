"""The file that holds any trained model: a NumPy archive of plain arrays, with a kind and a format version."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.errors import UserError
from ..files.writing import whole_file

FORMAT_VERSION = 2
"""Since format 1, a conv model's fine level has come to give the plate's tilt."""
MAX_BYTES = 256 << 20


@dataclass(frozen=True)
class ModelFile:
    path: Path
    kind: str
    version: int
    arrays: Mapping[str, NDArray[Any]]

    def damaged(self, problem: str) -> UserError:
        return UserError(f"{self.path}: not a valid {self.kind} model ({problem})")

    def array(self, name: str, dtype: Any, *shape: int | None) -> NDArray[Any]:
        """A stored array, checked for type, shape (None is any length) and finite values."""
        array = self.arrays.get(name)
        if array is None:
            raise self.damaged(f"{name} is missing")
        fits = array.ndim == len(shape) and all(want in (None, n) for want, n in zip(shape, array.shape, strict=True))
        if array.dtype != dtype or not fits or not np.isfinite(array).all():
            raise self.damaged(f"{name} has the wrong type, shape or values")
        return array


def save_model(path: Path, kind: str, arrays: Mapping[str, Any]) -> None:
    with whole_file(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, format_version=FORMAT_VERSION, kind=kind, **arrays)


def load_model(path: Path) -> ModelFile:
    path.open("rb").close()  # so that a file that cannot be opened is not called damaged
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise UserError(f"{path}: the model is larger than the limit of {MAX_BYTES >> 20} MiB")
        with np.load(path, allow_pickle=False) as stored:
            arrays = {name: np.asarray(stored[name]) for name in stored}
        version, kind = int(arrays.pop("format_version")), str(arrays.pop("kind"))
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError, OSError):
        raise UserError(f"{path}: not a dashcam-lpd model, or a damaged one") from None
    if not 1 <= version <= FORMAT_VERSION:
        raise UserError(
            f"{path}: model format {version} needs a newer dashcam-lpd, as this one reads up to {FORMAT_VERSION}"
        )
    return ModelFile(path, kind, version, arrays)
