"""Check boxes, frame ranges and the use of classes."""

import numpy as np

from hgdata.arrays import Floats, Ints, overlaps
from hgdata.audit.findings import Findings
from hgdata.manifest.columns import NONE, Columns
from hgdata.report import MAX_EXAMPLES, Finding

_SAME_PLACE = 0.95  # intersection over union
_MIN_SIDE = 2
_NEIGHBOURS = 64

BAD_BOX = Finding("error", "box-invalid", "boxes that are reversed, empty or outside their image")
TINY_BOX = Finding("warning", "box-tiny", f"boxes under {_MIN_SIDE} pixels wide or high")
DOUBLED = Finding("error", "box-doubled", "objects that lie on another of their class")
CONFLICT = Finding("warning", "box-conflict", "objects that lie on one of another class")
BAD_SIZE = Finding("error", "size-invalid", "samples with no width or height")
BAD_RANGE = Finding("error", "range-invalid", "frame ranges that are empty or outside their clip")
UNUSED = Finding("warning", "class-unused", "classes that nothing has")


def check_annotations(findings: Findings) -> None:
    columns = findings.columns
    boxes, sizes = columns.boxes, columns.sizes

    def flag(finding: Finding, objects: Ints) -> None:
        details = [_described(columns, each) for each in objects[:MAX_EXAMPLES]]
        findings.flag(finding, columns.owners[objects], details)

    findings.flag(BAD_SIZE, np.flatnonzero(~(sizes > 0).all(1)))
    is_valid = columns.has_valid_box
    valid = np.flatnonzero(is_valid)
    timed = np.zeros(len(boxes), bool)
    if columns.is_clip.any():
        findings.flag(BAD_RANGE, _bad_ranges(columns))
        spans = columns.spans
        timed[:] = np.isnan(boxes).all(1) & ~np.isnan(spans).all(1)
        boxes = boxes.copy()  # a gesture is a box on the time line, apart from all real ones
        boxes[timed] = np.insert(spans[timed], [1, 2], [-2, -1], axis=1)
    flag(BAD_BOX, np.flatnonzero(~is_valid & ~timed))
    flag(TINY_BOX, valid[(boxes[valid, 2:] - boxes[valid, :2]).min(1) < _MIN_SIDE])
    a, b = _same_places(
        boxes, columns.owners, np.flatnonzero(is_valid | (timed & (boxes[:, 0] < boxes[:, 2])))
    )
    is_same_class = columns.object_labels[a] == columns.object_labels[b]
    flag(DOUBLED, np.unique(b[is_same_class]))
    flag(CONFLICT, np.unique(b[~is_same_class]))
    used = np.concatenate([columns.labels[columns.labels != NONE], columns.object_labels])
    unused = np.flatnonzero(np.bincount(used, minlength=len(columns.classes)) == 0)
    findings.report.count_each(UNUSED, [columns.classes[code] for code in unused])


def _same_places(boxes: Floats, owners: Ints, objects: Ints) -> tuple[Ints, Ints]:
    """Pairs of objects. In order of their left edges, such boxes are close to each other."""
    objects = objects[np.bincount(owners)[owners[objects]] > 1] if len(objects) else objects
    order = objects[np.lexsort((boxes[objects, 1], boxes[objects, 0], owners[objects]))]
    places, pairs = np.arange(len(order)), []
    for gap in range(1, _NEIGHBOURS + 1):
        places = places[places + gap < len(order)]
        a, b = order[places], order[places + gap]
        reach = (boxes[a, 2] - boxes[a, 0]) * (1 - _SAME_PLACE)
        close = (owners[a] == owners[b]) & (boxes[b, 0] - boxes[a, 0] <= reach)
        places, a, b = places[close], a[close], b[close]
        pairs.append(np.stack([a, b])[:, overlaps(boxes[a], boxes[b]) >= _SAME_PLACE])
    first, second = np.concatenate(pairs, 1)
    return first, second


def _bad_ranges(columns: Columns) -> Ints:
    clips, timed = columns.numbers("samples", "start", "end"), columns.spans
    bad_clips = columns.is_clip & ~((clips[:, 0] >= 0) & (clips[:, 0] < clips[:, 1]))
    (start, end), (first, last) = clips[columns.owners].T, timed.T
    bad = ~np.isnan(timed).all(1) & ~((start <= first) & (first < last) & (last <= end))
    return np.concatenate([np.flatnonzero(bad_clips), columns.owners[bad]])


def _described(columns: Columns, index: int) -> str:
    corners = " ".join(f"{value:g}" for value in columns.boxes[index])
    place = "" if np.isnan(columns.boxes[index]).all() else f" at {corners}"
    return f": {columns.classes[columns.object_labels[index]]}{place}"
