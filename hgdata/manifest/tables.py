"""Turn records into the Arrow tables of the manifest format, and back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, batched, pairwise
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa

from hgdata.manifest.model import Fold, Object, Sample

_TEXT, _INT, _FLOAT = pa.string(), pa.int64(), pa.float64()
_FLOAT_BYTES = 8
_COCO_ID = "coco_id"
_CORNERS = ("x1", "y1", "x2", "y2")
# Keeps each batch far below the 2 GB that Arrow's 32-bit offsets can address.
_ROWS_PER_BATCH = 20_000

SAMPLES = pa.schema(
    {
        **dict.fromkeys(("id", "source", "path", "kind"), _TEXT),
        **dict.fromkeys(("width", "height"), _INT),
        **dict.fromkeys(("label", "subject", "group"), _TEXT),
        **dict.fromkeys(("start", "end"), _INT),
        "fps": _FLOAT,
        **dict.fromkeys(("parent_id", "extra"), _TEXT),
    }
)
OBJECTS = pa.schema(
    {
        **dict.fromkeys(("id", "sample_id", "label"), _TEXT),
        **dict.fromkeys(_CORNERS, _FLOAT),
        **dict.fromkeys(("start", "end"), _INT),
        "segmentation": pa.list_(pa.list_(_FLOAT)),
        "keypoints": pa.list_(_FLOAT),
        "score": _FLOAT,
        "ignore": pa.bool_(),
        "extra": _TEXT,
    }
)
REPEATING = ("source", "kind", "label", "subject", "group", "width", "height", "fold", "subset")
"""Columns with few distinct values."""

SPLIT = pa.schema({"sample_id": _TEXT, "fold": _INT, "subset": _TEXT})


def object_id(sample: Sample, index: int) -> str:
    return sample.objects[index].id or f"{sample.id}#{index}"


def samples_table(samples: Sequence[Sample]) -> Any:
    return pa.Table.from_batches(map(samples_batch, parts(samples)), SAMPLES)


def objects_table(samples: Sequence[Sample]) -> Any:
    return pa.Table.from_batches(map(objects_batch, parts(samples)), OBJECTS)


def parts[Record](records: Iterable[Record], size: int = _ROWS_PER_BATCH) -> Iterator[list[Record]]:
    """As many as go in one batch."""
    return map(list, batched(records, size, strict=False))


def samples_batch(samples: Sequence[Sample]) -> Any:
    return _batch(SAMPLES, samples, samples, {})


def column(samples: Sequence[Sample], field: Any, of_objects: bool) -> Any:
    """One plain column of the samples or of their objects."""
    records = [each for sample in samples for each in sample.objects] if of_objects else samples
    return pa.array(_cells(field.name, records, samples), field.type)


def split_table(folds: list[Fold]) -> Any:
    columns = {
        "sample_id": [id_ for fold in folds for id_ in fold],
        "fold": [number for number, fold in enumerate(folds) for _ in fold],
        "subset": [subset for fold in folds for subset in fold.values()],
    }
    return pa.table(columns, SPLIT)


def samples_from(samples: Iterable[Any], objects: Iterable[Any]) -> list[Sample]:
    """Rebuild the records from batches. Raises KeyError for an object whose sample is missing."""
    records: list[Sample] = []
    for batch in samples:
        owned: list[list[Object]] = [[] for _ in range(len(batch))]
        ids = batch["id"].to_pylist()
        # Most ids are the path, and one string for both saves a tenth of the memory.
        paths = ids if batch["path"].equals(batch["id"]) else batch["path"].to_pylist()
        records += _records(Sample, batch, {"objects": owned, "id": ids, "path": paths})
    by_id = {sample.id: sample.objects for sample in records}
    if len(by_id) < len(records):
        raise ValueError("two samples have the same id")
    for owner, record in objects_from(objects):
        by_id[owner].append(record)
    return records


def objects_from(batches: Iterable[Any]) -> Iterator[tuple[str, Object]]:
    """Each with the id of its sample."""
    for batch in batches:
        corners = zip(*(batch[name].to_pylist() for name in _CORNERS), strict=True)
        made = {
            "box": [None if None in box else box for box in corners],
            "outlines": _outlines_from(batch["segmentation"]),
            "keypoints": [part or None for part in _packed_from(batch["keypoints"])],
        }
        yield from zip(batch["sample_id"].to_pylist(), _records(Object, batch, made), strict=True)


def folds_from(batches: Iterable[Any], samples: Iterable[Sample]) -> list[Fold]:
    folds: dict[int, Fold] = defaultdict(dict)
    shared = {sample.id: sample.id for sample in samples}  # every fold repeats the ids
    rows = 0
    for batch in batches:
        rows += len(batch)
        for id_, fold, subset in zip(*(_values(batch, name) for name in SPLIT.names), strict=True):
            folds[fold][shared.setdefault(id_, id_)] = subset
    if sum(map(len, folds.values())) < rows:
        raise ValueError("a fold lists a sample twice")
    return [folds[number] for number in sorted(folds)] or [{}]


def _batch(
    schema: Any, records: Sequence[Any], samples: Sequence[Sample], made: dict[str, Any]
) -> Any:
    columns = [made[n] if n in made else _cells(n, records, samples) for n in schema.names]
    return pa.record_batch(columns, schema=schema)


def _cells(name: str, records: Sequence[Any], samples: Sequence[Sample]) -> list[Any]:
    """`records` are the samples themselves, or all their objects."""
    if name == "extra":
        return list(map(_extra_text, records))
    if name == "sample_id":
        return [sample.id for sample in samples for _ in sample.objects]
    if name in _CORNERS:
        index = _CORNERS.index(name)
        return [each.box and each.box[index] for each in records]
    return list(map(attrgetter(name), records))


def _extra_text(record: Sample | Object) -> str | None:
    extra = (
        record.extra
        if record.coco_id is None
        else {_COCO_ID: record.coco_id, **(record.extra or {})}
    )
    return msgspec.json.encode(extra).decode() if extra else None


def objects_batch(samples: Sequence[Sample]) -> Any:
    objects = [each for sample in samples for each in sample.objects]
    made = {
        "id": [object_id(sample, i) for sample in samples for i in range(len(sample.objects))],
        "segmentation": _outlines_array(objects),
        "keypoints": _floats_array([each.keypoints or b"" for each in objects]),
    }
    return _batch(OBJECTS, objects, samples, made)


def _records(shape: Any, batch: Any, made: dict[str, Any]) -> list[Any]:
    texts = batch["extra"].to_pylist()
    joined = f"[{','.join(text or 'null' for text in texts)}]"
    extras = msgspec.json.decode(joined, type=list[dict[str, Any] | None])
    made[_COCO_ID] = [extra.pop(_COCO_ID, None) if extra else None for extra in extras]
    made["extra"] = [extra or None for extra in extras]
    fields = shape.__struct_fields__
    return list(
        map(shape, *(made[f] if f in made else _values(batch, f) for f in fields), strict=True)
    )


def _values(batch: Any, name: str) -> list[Any]:
    values: list[Any] = batch[name].to_pylist()
    if name not in REPEATING:
        return values
    return list(
        map({}.setdefault, values, values, strict=True)
    )  # one object for each value saves memory


def _outlines_array(objects: Sequence[Object]) -> Any:
    parts = [part for each in objects for part in each.outlines or ()]
    return _lists([len(each.outlines or ()) for each in objects], _floats_array(parts))


def _floats_array(parts: list[bytes]) -> Any:
    packed = pa.py_buffer(b"".join(parts))
    values = pa.Array.from_buffers(_FLOAT, len(packed) // _FLOAT_BYTES, [None, packed])
    return _lists([len(part) // _FLOAT_BYTES for part in parts], values)


def _lists(lengths: list[int], values: Any) -> Any:
    """`values` cut into lists, of which the empty ones are null."""
    # A null start, since a mask would import pyarrow.compute: slow.
    pairs = zip(accumulate(lengths, initial=0), [*lengths, 1], strict=True)
    starts = [start if length else None for start, length in pairs]
    return pa.ListArray.from_arrays(pa.array(starts, pa.int32()), values)


def _outlines_from(column: Any) -> list[list[bytes] | None]:
    if not len(column.values):
        return [None] * len(column)
    parts = _packed_from(column.values)
    return [parts[start:end] or None for start, end in pairwise(column.offsets.to_pylist())]


def _packed_from(column: Any) -> list[bytes]:
    values = column.values
    if not len(values):
        return [b""] * len(column)
    packed = memoryview(values.buffers()[1])[values.offset * _FLOAT_BYTES :]
    return [
        bytes(packed[start * _FLOAT_BYTES : end * _FLOAT_BYTES])
        for start, end in pairwise(column.offsets.to_pylist())
    ]
