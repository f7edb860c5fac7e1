"""`predictions/NAME.parquet` holds what a model found, and `predictions/seen/` where it looked."""

import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from hgdata.manifest import tables
from hgdata.manifest.model import Sample, Seen
from hgdata.manifest.storage import read_batches, table_writer

SEEN = pa.schema({"sample_id": pa.string(), "stamp": pa.string(), "objects": pa.int64()})
_KEY = b"hgdata"


class _Record(msgspec.Struct):
    model: dict[str, Any]
    pair: str  # the same in both files, which cannot be replaced in one step


def write_predictions(
    folder: Path, name: str, model: dict[str, Any], rows: Iterable[tuple[str, Seen]], scratch: Path
) -> None:
    record = {_KEY: msgspec.json.encode(_Record(model, os.urandom(8).hex()))}
    with (
        table_writer(scratch / "found", tables.OBJECTS.with_metadata(record)) as add_objects,
        table_writer(scratch / "seen", SEEN.with_metadata(record)) as add_seen,
    ):
        for part in tables.parts(rows):
            add_objects(tables.objects_batch([Sample(i, "", "", 0, 0, s.objects) for i, s in part]))
            columns = zip(
                *((id_, seen.stamp, len(seen.objects)) for id_, seen in part), strict=True
            )
            add_seen(pa.record_batch(list(columns), schema=SEEN))
    for source, path in zip(("found", "seen"), _paths(folder, name), strict=True):
        path.parent.mkdir(exist_ok=True)
        (scratch / source).replace(path)


def copy_predictions(directory: Path, name: str, new_name: str, scratch: Path) -> None:
    """Copy both files of the predictions `name` to `new_name`, each atomically."""
    for source, destination in zip(
        _paths(directory, name), _paths(directory, new_name), strict=True
    ):
        Path(shutil.copyfile(source, scratch / "copy")).replace(destination)


def remove_predictions(directory: Path, name: str) -> None:
    """Delete both files of the predictions `name`, if they exist."""
    for path in _paths(directory, name):
        path.unlink(missing_ok=True)


def read_model(folder: Path, name: str) -> dict[str, Any] | None:
    """None if the predictions are absent, damaged, or have been written again by another tool."""
    try:
        found, seen = (pq.read_schema(path).metadata[_KEY] for path in _paths(folder, name))
        return msgspec.json.decode(found, type=_Record).model if found == seen else None
    except OSError, KeyError, TypeError, ValueError, pa.ArrowException:
        return None


def recorded_model(schema: Any) -> dict[str, Any]:
    """What one table says of its model, wherever it has been copied to."""
    try:
        return msgspec.json.decode((schema.metadata or {})[_KEY], type=_Record).model
    except KeyError, ValueError:
        return {}


def is_anothers(path: Path) -> bool:
    try:
        return not recorded_model(pq.read_schema(path))
    except OSError, pa.ArrowException:  # absent or damaged
        return False


def read_predictions(folder: Path, name: str) -> Iterator[tuple[str, Seen]]:
    """For those that have a model. The two files list the samples in the same order."""
    found, seen = _paths(folder, name)
    objects = tables.objects_from(read_batches(found, tables.OBJECTS))
    for batch in read_batches(seen, SEEN):
        for id_, stamp, count in zip(*batch.to_pydict().values(), strict=True):
            own = [each for owner, each in islice(objects, count) if owner == id_]
            if len(own) == count:
                yield id_, Seen(stamp, own)


def read_any(path: Path) -> Iterable[tuple[str, Seen]]:
    """Another tool's table has no stamps, and names only samples with something found."""
    if read_model(path.parent, path.stem) is not None:
        return read_predictions(path.parent, path.stem)
    found: dict[str, Seen] = {}
    for owner, each in tables.objects_from(read_batches(path, tables.OBJECTS)):
        found.setdefault(owner, Seen("", [])).objects.append(each)
    return found.items()


def _paths(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / f"{name}.parquet", folder / "seen" / f"{name}.parquet"
