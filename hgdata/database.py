"""SQLite files, which hold what would fill the memory or must outlive a kill."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hgdata.errors import HgdataError

_WAIT_SECONDS = 600


@contextmanager
def open_database(path: Path | None, noun: str, set_up: str) -> Iterator[sqlite3.Connection]:
    """Without a path, it is temporary."""
    try:
        with closing(sqlite3.connect(path or "", timeout=_WAIT_SECONDS)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {set_up}")
            yield database
    except sqlite3.DatabaseError as error:
        # A full quota is a mere I/O error to SQLite.
        is_damaged = error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
        cure = f"Delete {path}" if is_damaged else "Free some space"
        raise HgdataError(f"{noun} failed ({error}). {cure}, and run it again.") from None
