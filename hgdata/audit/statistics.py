"""Count a dataset: by subset, class and subject, and the sizes of its boxes and clips."""

from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from hgdata.arrays import Floats, Ints
from hgdata.audit.leaks import sizes_by_subset
from hgdata.audit.tally import class_sizes
from hgdata.formats.layout import UNASSIGNED
from hgdata.manifest.columns import NONE, Coded, Columns
from hgdata.manifest.model import SUBSETS, Unit
from hgdata.report import Note

Counts = dict[str, int]
"""`total`, and the count in each subset that the split has."""

YOLO_COLUMNS = ("class", "x", "y", "width", "height")
_COCO_AREAS = (32**2, 96**2)


class SubsetCounts(msgspec.Struct):
    samples: int
    objects: int
    subjects: int
    groups: int


class ClassCounts(msgspec.Struct):
    samples: Counts  # with this label on the whole sample
    objects: Counts


class Spread(msgspec.Struct):
    min: float
    median: float
    max: float


class Stats(msgspec.Struct):
    dataset: str
    unit: Unit
    samples: int
    objects: int
    groups: int
    splits: list[str]
    split: str | None  # the one that `subsets` and all counts by subset are of
    fold: int | None
    subsets: dict[str, SubsetCounts]
    classes: dict[str, ClassCounts]
    subjects: dict[str, Counts]
    sources: dict[str, Counts]
    spreads: dict[str, Spread]
    box_sizes: dict[str, int]  # as COCO divides them
    correlation: list[list[float | None]]  # of YOLO_COLUMNS; None where one never varies
    notes: list[Note] = []
    html: Path | None = None


def count_all(columns: Columns, split: str | None, number: int | None) -> Stats:
    fold = columns.split(split)[number or 0] if split else np.full(len(columns), NONE, np.int8)
    sources = sizes_by_subset(Coded(columns.sources, list(columns.about.sources)), fold)
    names = enumerate((*SUBSETS, UNASSIGNED) if split else ())
    shown = {name: index for index, name in names if sources[:, index].any()}

    def counts(sizes: Ints) -> list[Counts]:
        rows = np.column_stack([sizes.sum(1), sizes[:, list(shown.values())]]).tolist()
        return [dict(zip(("total", *shown), row, strict=True)) for row in rows]

    labelled, objects = class_sizes(columns, fold)
    subjects, groups = (sizes_by_subset(each, fold) for each in (columns.subjects, columns.groups))
    totals = sources.sum(0), objects.sum(0), (subjects > 0).sum(0), (groups > 0).sum(0)
    rows = yolo_rows(columns)
    sides = (columns.boxes[:, 2:] - columns.boxes[:, :2])[columns.has_valid_box]
    areas = np.bincount(np.digitize(sides.prod(1), _COCO_AREAS), minlength=3).tolist()
    frames, seconds = clip_lengths(columns)
    measures = {
        "width": columns.sizes[:, 0],
        "height": columns.sizes[:, 1],
        "objects_per_sample": np.bincount(columns.owners, minlength=len(columns))
        if len(columns.owners)
        else np.zeros(0),
        "samples_per_subject": subjects.sum(1),
        "box_width": sides[:, 0],
        "box_height": sides[:, 1],
        "clip_frames": frames,
        "clip_seconds": seconds,
        "gesture_frames": gesture_lengths(columns),
    }
    return Stats(
        dataset=columns.name,
        unit=columns.unit,
        samples=len(columns),
        objects=len(columns.owners),
        groups=len(columns.groups.names),
        splits=columns.split_names,
        split=split,
        fold=number,
        subsets={name: SubsetCounts(*(int(t[i]) for t in totals)) for name, i in shown.items()},
        classes=dict(
            zip(
                columns.classes,
                map(ClassCounts, counts(labelled), counts(objects), strict=True),
                strict=True,
            )
        ),
        subjects=dict(zip(columns.subjects.names.to_pylist(), counts(subjects), strict=True)),
        sources=dict(zip(columns.about.sources, counts(sources), strict=True)),
        spreads={name: s for name, values in measures.items() if (s := _spread(values))},
        box_sizes=dict(zip(("small", "medium", "large"), areas, strict=True)) if len(sides) else {},
        correlation=_correlation(rows),
    )


def yolo_rows(columns: Columns) -> Floats:
    """YOLO_COLUMNS for each box."""
    valid = columns.has_valid_box
    boxes, sizes = columns.boxes[valid], columns.sizes[columns.owners[valid]]
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    return np.column_stack([columns.object_labels[valid], centres / sizes, sides / sizes])


def clip_lengths(columns: Columns) -> tuple[Floats, Floats]:
    """In frames, and in seconds for the clips that have a frame rate."""
    if not columns.is_clip.any():
        return np.zeros(0), np.zeros(0)
    start, end, rate = columns.numbers("samples", "start", "end", "fps")[columns.is_clip].T
    return _known(end - start), _known((end - start)[rate > 0] / rate[rate > 0])


def gesture_lengths(columns: Columns) -> Floats:
    if not columns.is_clip.any():
        return np.zeros(0)
    return _known(np.diff(columns.spans).ravel())


def _known(values: NDArray[np.number]) -> Floats:
    return np.asarray(values[np.isfinite(values)], np.float64)


def _spread(values: NDArray[np.number]) -> Spread | None:
    known = _known(values)
    return Spread(*np.percentile(known, [0, 50, 100]).round(2).tolist()) if len(known) else None


def _correlation(rows: Floats) -> list[list[float | None]]:
    if len(rows) < 2:
        return []
    varies = np.ptp(rows, 0) > 1e-6  # YOLO files are rounded to about that
    with np.errstate(invalid="ignore", divide="ignore"):
        matrix = np.asarray(np.corrcoef(rows, rowvar=False)).round(4).tolist()
    return [
        [value if varies[i] and varies[j] else None for j, value in enumerate(row)]
        for i, row in enumerate(matrix)
    ]
