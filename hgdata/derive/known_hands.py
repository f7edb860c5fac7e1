"""A model's stored predictions: looked up during a job, and stored again with its new ones."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from hgdata.database import open_database
from hgdata.derive.passes import add_pass, merge_passes
from hgdata.detectors.interface import Model
from hgdata.errors import DataError, UsageError
from hgdata.manifest import predictions
from hgdata.manifest.model import Seen
from hgdata.output import scratch_in
from hgdata.prediction_store import keep_run_record
from hgdata.report import log
from hgdata.runs.record import BEST

_WAIT_SECONDS = 600
_PASSES_DIRECTORY = "passes"  # for the samples that have several
_ARCHIVED_MESSAGE = "info: the stored predictions %s are from other weights or settings; kept as %s"

_SET_UP = """
    CREATE TABLE stored (sample_id TEXT PRIMARY KEY, passes BLOB, pass_count INTEGER);
    CREATE TABLE added (sample_id TEXT, pass BLOB);
"""
_decode_pass = msgspec.msgpack.Decoder(Seen).decode
_decode_passes = msgspec.msgpack.Decoder(list[Seen]).decode


class KnownHands:
    """They wait in a temporary table, since a million hands would take gigabytes as records.

    Saving adds to what is stored. If the table of that name is another model's, such as one with
    other weights, it is renamed to `NAME-DIGEST`, and used again when that model next runs.
    """

    def __init__(
        self, table: sqlite3.Connection, model: Model, files: list[Path], folder: Path
    ) -> None:
        self._runs = zip(model.runs, (f.parent for f in files if f.name == BEST), strict=True)
        self._folder, self._name = folder, model.predictions_name
        self._model = msgspec.json.decode(msgspec.json.encode(model))
        self._archive_name = _make_archive_name(self._name, self._model)
        self._table = table
        self.path = folder / f"{self._name}.parquet"
        self.added = 0
        if predictions.is_anothers(self.path):
            remedy = "Rename it, or the run's folder." if model.runs else "Rename it."
            raise UsageError(f"{self.path} is another tool's, or was edited. {remedy}")
        self._load_passes()

    def get_passes(self, sample_id: str) -> list[Seen]:
        """Return the stored passes over a sample, oldest first."""
        rows = self._table.execute("SELECT passes FROM stored WHERE sample_id = ?", (sample_id,))
        return next((_decode_passes(packed) for (packed,) in rows), [])

    def add(self, sample_id: str, seen: Seen) -> None:
        packed = msgspec.msgpack.encode(seen)
        self._table.execute("INSERT INTO added VALUES (?, ?)", (sample_id, packed))
        self.added += 1

    def save(self) -> None:
        if not self.added and self._loaded_name != self._archive_name:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        with scratch_in(self._folder, _WAIT_SECONDS) as scratch:
            if self._read_signature() != self._loaded_signature:  # another process has saved
                self._load_passes()
            for sample_id, packed in self._table.execute("SELECT * FROM added ORDER BY rowid"):
                passes = add_pass(self.get_passes(sample_id), _decode_pass(packed))
                self._set_passes(sample_id, passes)
            for sha256, run in self._runs:
                keep_run_record(self._folder, sha256, run, scratch)
            self._archive_other_model(scratch)
            self._write_tables(scratch)

    def _load_passes(self) -> None:
        """Fill `stored` from this model's table, under its own name or its archive name."""
        self._table.execute("DELETE FROM stored")
        self._loaded_signature = self._read_signature()
        names = self._name, self._archive_name
        self._loaded_name = next((n for n in names if self._is_own_table(self._folder, n)), None)
        if not self._loaded_name:
            return
        directory = self._folder / _PASSES_DIRECTORY
        if self._is_own_table(directory, self._archive_name):
            try:
                for sample_id, seen in predictions.read_predictions(directory, self._archive_name):
                    self._set_passes(sample_id, [*self.get_passes(sample_id), seen])
            except DataError:  # an incomplete list of passes would hide the merged rows
                self._table.execute("DELETE FROM stored")
        with suppress(DataError):  # what is damaged is detected again
            rows = predictions.read_predictions(self._folder, self._loaded_name)
            packed = ((id_, msgspec.msgpack.encode([seen])) for id_, seen in rows)
            self._table.executemany("INSERT OR IGNORE INTO stored VALUES (?, ?, 1)", packed)

    def _write_tables(self, scratch: Path) -> None:
        """Write the separate passes first, since the merged table can be rebuilt from them."""
        directory = self._folder / _PASSES_DIRECTORY
        if next(self._iterate_passes(min_count=2), None):
            directory.mkdir(exist_ok=True)
            rows = ((id_, s) for id_, passes in self._iterate_passes(min_count=2) for s in passes)
            predictions.write_predictions(directory, self._archive_name, self._model, rows, scratch)
        else:
            predictions.remove_predictions(directory, self._archive_name)
        rows = ((id_, merge_passes(passes)) for id_, passes in self._iterate_passes(min_count=1))
        predictions.write_predictions(self._folder, self._name, self._model, rows, scratch)
        if self._loaded_name == self._archive_name:
            predictions.remove_predictions(self._folder, self._archive_name)

    def _archive_other_model(self, scratch: Path) -> None:
        """Keep the predictions that another model has stored under this model's name."""
        other_model = predictions.read_model(self._folder, self._name)
        if other_model and not self._is_own_table(self._folder, self._name):
            archive_name = _make_archive_name(self._name, other_model)
            predictions.copy_predictions(self._folder, self._name, archive_name, scratch)
            log.warning(_ARCHIVED_MESSAGE, self._name, archive_name)

    def _is_own_table(self, directory: Path, name: str) -> bool:
        model = predictions.read_model(directory, name)
        return model is not None and _make_archive_name(self._name, model) == self._archive_name

    def _read_signature(self) -> tuple[int, int] | None:
        """Return a value that changes whenever the table is replaced."""
        with suppress(OSError):
            status = self.path.stat()
            return status.st_ino, status.st_mtime_ns
        return None

    def _set_passes(self, sample_id: str, passes: list[Seen]) -> None:
        values = sample_id, msgspec.msgpack.encode(passes), len(passes)
        self._table.execute("REPLACE INTO stored VALUES (?, ?, ?)", values)

    def _iterate_passes(self, min_count: int) -> Iterator[tuple[str, list[Seen]]]:
        """Yield, in order of id, the samples that have at least `min_count` passes."""
        query = "SELECT sample_id, passes FROM stored WHERE pass_count >= ? ORDER BY sample_id"
        for sample_id, packed in self._table.execute(query, (min_count,)):
            yield sample_id, _decode_passes(packed)


@contextmanager
def known_hands(model: Model, files: list[Path], folder: Path) -> Iterator[KnownHands]:
    with open_database(None, "The table of detections", _SET_UP) as table:
        yield KnownHands(table, model, files, folder)


def _make_archive_name(name: str, model: dict[str, Any]) -> str:
    """Return `NAME-DIGEST`, which identifies the `model` record on whatever device it runs."""
    record = msgspec.json.encode(model | {"device": None}, order="sorted")
    return f"{name}-{hashlib.sha256(record).hexdigest()[:8]}"
