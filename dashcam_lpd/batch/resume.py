"""Keeping each finished file's result until the whole run is done."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Generic

from ..base.errors import Interrupted, UserError
from ..base.packing import pack, unpack
from ..base.release import VERSION
from ..files.paths import is_there, real_path, stamp
from ..files.writing import whole_file
from .tasks import Result, Task

_MARKER = "dashcam-lpd-resume"


def resume_folder_beside(output: Path) -> Path | None:
    """A place outside the folder `output`. There is none beside a drive's root, or where its parent is read-only."""
    try:
        folder = (real := real_path(output)).with_name(f"{real.name}.resume")
        if not folder.exists():  # only trying tells, on Windows and on network drives
            folder.mkdir()
            folder.rmdir()
    except (OSError, ValueError):
        return None
    return folder


def _stamps(outputs: Sequence[Path]) -> list[str]:
    return [f"{real_path(path)!a} {stamp(path)}" for path in outputs]


class ResumeStore(Generic[Result]):
    """A result is filed under a hash of all that made it, the release included, so after any change it is not found."""

    def __init__(self, folder: Path | None, kind: type[Result], models: str = "") -> None:
        """With no folder, nothing is kept. `models` must change with the content of any."""
        self._folder, self._kind, self._models = folder, kind, models
        if folder and folder.exists() and not (folder / _MARKER).exists() and any(folder.iterdir()):
            raise UserError(f"{folder} is in the way: the run keeps its progress there; move it or rename the output")

    def entry(self, task: Task[Result], after: Path | None = None) -> Path | None:
        """Where the task's result is kept, if it can be. `after` is the entry of a task on which it depends."""
        if not (self._folder and is_there(task.path)):
            return None
        try:
            facts = VERSION, self._models, task.job, stamp(task.path), after
        except OSError:
            return None
        return self._folder / f"{hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]}.result"

    def load(self, entry: Path | None, task: Task[Result]) -> Result | None:
        """None if it is missing or damaged, or if the task's outputs are not the very files that it wrote."""
        with suppress(OSError, ValueError):
            if entry:
                stamps, result = unpack(entry.read_bytes(), tuple[list[str], bytes])
                return unpack(result, self._kind) if stamps == _stamps(task.outputs) else None
        return None

    def save(self, entry: Path | None, task: Task[Result], result: Result) -> None:
        if entry:
            _prepare(entry.parent)
            with whole_file(entry) as draft:
                draft.write_bytes(pack((_stamps(task.outputs), pack(result))))

    @contextmanager
    def attempting(self, entry: Path | None) -> Iterator[None]:
        """Leaves a trace only if the process dies within the block."""
        with ExitStack() as stack:
            if entry:
                _prepare(entry.parent)
                entry.with_suffix(".attempt").touch()
                stack.callback(entry.with_suffix(".attempt").unlink, missing_ok=True)
            yield

    def was_fatal(self, entry: Path | None) -> bool:
        return bool(entry and entry.with_suffix(".attempt").exists())

    @contextmanager
    def until_done(self) -> Iterator[None]:
        """What was kept goes once the run has finished, and stays if it has not."""
        try:
            yield
        except BaseException as error:
            if not (self._folder and any(self._folder.glob("*.result"))):
                self.clear()
            elif isinstance(error, KeyboardInterrupt):
                notes = filter(None, [str(error), "the same command resumes after the files that are finished"])
                raise Interrupted("; ".join(notes)) from None
            raise
        self.clear()

    def clear(self) -> None:
        if self._folder and self._folder.exists():
            shutil.rmtree(self._folder)


def _prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
