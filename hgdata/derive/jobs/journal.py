"""The outcomes of a job so far. They are on disk, so that they take no memory and outlive it."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from hgdata.database import open_database
from hgdata.derive.jobs.task import Outcome, Row

# With one owner, SQLite's log needs no shared memory, and so works on network folders too.
_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS done (item INTEGER PRIMARY KEY, stamp TEXT, outcome BLOB);
"""
_decode = msgspec.msgpack.Decoder(Outcome).decode


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def is_empty(self) -> bool:
        return not self._database.execute("SELECT 1 FROM done LIMIT 1").fetchone()

    def add(self, items: Iterable[int], rows: Iterable[Row]) -> None:
        with self._database:
            values = ((item, row.stamp, row.outcome) for item, row in zip(items, rows, strict=True))
            self._database.executemany("REPLACE INTO done VALUES (?, ?, ?)", values)

    def outcomes(self, count: int) -> Iterator[tuple[int, str, Outcome]]:
        """Those of the first `count` items, in order, each with its stamp."""
        rows = self._database.execute("SELECT * FROM done WHERE item < ? ORDER BY item", (count,))
        return ((item, stamp, _decode(outcome)) for item, stamp, outcome in rows)


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    with open_database(path, "The job's record", _SET_UP) as database:
        yield Journal(database)
