"""What went wrong, in words for the page."""

import errno
import re
from pathlib import Path

from ..base.errors import UserError
from ..batch.executor import WorkerCrashed

EXPECTED = (UserError, OSError, WorkerCrashed, MemoryError)
"""Errors that are no fault of the program's."""
UNPLUGGED = "The card has been unplugged, or its folder moved. Put it back to carry on; nothing is lost."


def shown(text: str | Path) -> str:
    """A file's name need not be Unicode, and JSON must."""
    return re.sub("[\ud800-\udfff]", "\ufffd", str(text))


def explained(error: BaseException) -> str:
    if isinstance(error, WorkerCrashed | MemoryError):
        return "The decoder crashed, or the computer ran out of memory."
    if not isinstance(error, OSError):
        return shown(str(error))
    if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
        return "The disk is full. Free some space."
    return shown(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
