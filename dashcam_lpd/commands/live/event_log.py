"""The events file of a live run, which continues the one that an earlier run left."""

from pathlib import Path

from ...base.errors import UserError
from ...files.paths import is_device
from ...files.writing import open_text, write_now

_START = b'{"event": '
_LONGEST_LINE = 1 << 24


class EventLog:
    """A file is opened anew for each event, so that it can be moved away at any time, as logrotate does."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pipe = open_text(path) if is_device(path) else None
        if not self._pipe:
            self._mend()

    def write(self, line: str) -> None:
        if self._pipe:
            write_now(self._pipe, line)
            return
        with self._path.open("ab") as file:
            file.write(line.encode())

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()

    def _mend(self) -> None:
        """End the file on a line break. Without one, its last event was either torn or saved so by an editor."""
        with self._path.open("ab+") as file:
            size = file.tell()
            file.seek(0)
            if not _START.startswith(file.read(1024).lstrip(b"\xef\xbb\xbf\0\r\n ")[: len(_START)]):
                raise UserError(f"cannot continue {self._path}: not a file of events; name another")
            file.seek(max(0, size - _LONGEST_LINE))
            tail = file.read().rpartition(b"\n")[2]
            if tail.rstrip().endswith(b"}"):
                file.write(b"\n")
            else:
                file.truncate(size - len(tail))
