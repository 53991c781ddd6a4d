"""Small SQLite files of our own, which are whole after any crash."""

import sqlite3
from pathlib import Path

from ..base.errors import UserError
from .paths import is_device


def open_database(path: Path, what: str, mark: int, schema: str) -> sqlite3.Connection:
    """A file that holds anything else is refused, and left as it is. Threads must take turns with the connection."""
    if is_device(path):
        raise UserError(f"cannot use {path} as {what}, which must be a plain file")
    if not path.exists():
        path.touch(0o600)
    database = sqlite3.connect(path, timeout=30, check_same_thread=False)
    try:
        [[found]] = database.execute("PRAGMA application_id")
        if found != mark and path.stat().st_size:
            raise sqlite3.DatabaseError("it holds something else")
        database.executescript(f"PRAGMA application_id = {mark}; {schema}")
    except sqlite3.Error as error:
        database.close()
        raise UserError(f"cannot use {path} as {what} ({error}); move it away") from None
    return database
