"""Read a Parquet file or a DataFrame with `sample_id`, `label`, and maybe corners and `score`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hgdata.arrays import Floats
from hgdata.errors import BadFileError, listing
from hgdata.manifest.model import Manifest
from hgdata.manifest.predictions import recorded_model
from hgdata.report import Finding, Report
from hgdata.scoring.files.names import ELSEWHERE
from hgdata.scoring.found import Found
from hgdata.scoring.part import Part

_CORNERS = ("x1", "y1", "x2", "y2")
_ALIASES = {
    **dict(zip(("xmin", "ymin", "xmax", "ymax"), _CORNERS, strict=True)),
    **dict.fromkeys(("conf", "confidence", "prob", "probability", "scores"), "score"),
}
_SHAPE = "It needs sample_id and label, and for boxes x1, y1, x2, y2 and score."

NO_SCORES = Finding("warning", "no-scores", "tables of boxes without a score column, taken as 1")


def read_sample_ids(source: Any) -> set[str]:
    """Return the distinct values of the table's `sample_id` column."""
    with _open_table(source) as (table, _):
        return set(pc.unique(table["sample_id"].cast(pa.string())).to_pylist())


def read_table(source: Any, part: Part, report: Report) -> Found:
    with _open_table(source) as (table, where):
        found = _found(table, part.scored, part.whole, where)
    if "score" not in table.column_names:
        report.count(NO_SCORES, times=int(found.has_box.any()))
        if not found.has_box.any() and pc.count_distinct(table["sample_id"]).as_py() < len(table):
            raise BadFileError(where, "has several classes for a sample, and no score", _SHAPE)
    return found


@contextmanager
def _open_table(source: Any) -> Iterator[tuple[Any, str]]:
    """Yield the Arrow table and its name for messages. Conversion errors become BadFileError."""
    where = str(source) if isinstance(source, Path) else "The table"
    try:
        if isinstance(source, Path):
            with pq.ParquetFile(source) as file:
                source = file.read()
        yield _with_our_titles(pa.table(source), where), where
    except (pa.ArrowException, TypeError, KeyError, ValueError) as error:
        raise BadFileError(where, f"is no table of predictions ({error})", _SHAPE) from None


def _with_our_titles(table: Any, where: str) -> Any:
    titles = [title.strip().lower() for title in table.column_names]
    if recorded_model(table.schema).get("runs"):
        cause = "is a run's, but lies apart from the record of what that was trained on"
        raise BadFileError(where, cause, "Give the run as --run, or its stored predictions' name.")
    if answers := [title for title in titles if title.startswith("pred")]:
        cause = f"has a column {answers[0]}, so its label may be the true one"
        raise BadFileError(where, cause, "Call the predicted class label, and drop the other.")
    return table.rename_columns(
        [t if _ALIASES.get(t) in titles else _ALIASES.get(t, t) for t in titles]
    )


def _found(table: Any, scored: Manifest, whole: Manifest, where: str) -> Found:
    if "end" in table.column_names:  # what is in single frames of a clip is not scored
        table = table.filter(pc.is_null(table["end"], nan_is_null=True))
    ids, labels = (
        table[name].cast(pa.string()).combine_chunks().dictionary_encode()
        for name in ("sample_id", "label")
    )
    if ids.null_count or labels.null_count:
        raise BadFileError(where, "has rows without a sample_id or a label", _SHAPE)
    places = {sample.id: ELSEWHERE for sample in whole.samples}
    places |= {sample.id: place for place, sample in enumerate(scored.samples)}
    used = ids.dictionary.to_pylist()
    if unknown := [id_ for id_ in used if id_ not in places]:
        cause = f"has samples that {whole.name} lacks: {listing(unknown, 3)}"
        raise BadFileError(where, cause, f"Its ids are like {scored.samples[0].id}.")
    corners = np.column_stack([_numbers(table, name) for name in _CORNERS])
    is_box = np.isfinite(corners).all(1) & (corners[:, 2:] >= corners[:, :2]).all(1)
    if not (is_box | np.isnan(corners).all(1)).all():
        raise BadFileError(where, "has a box whose corners are missing or reversed", _SHAPE)
    return Found(
        np.array([places[id_] for id_ in used], np.int64)[np.asarray(ids.indices)],
        np.asarray(labels.indices, np.int64),
        corners,
        np.nan_to_num(_numbers(table, "score"), nan=1),
        labels.dictionary.to_pylist(),
    )


def _numbers(table: Any, name: str) -> Floats:
    if name not in table.column_names:
        return np.full(len(table), np.nan)
    return np.asarray(table[name].cast(pa.float64()).to_numpy())
