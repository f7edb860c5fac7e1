"""Find the ground-truth box with the highest IoU for each detection."""

from itertools import chain

import numpy as np

from hgdata.arrays import Floats, Ints, overlaps
from hgdata.scoring.found import Found, Truth

NO_MATCH = -1

_MAX_SCANNED_BOXES = 100  # per image and class; more ground-truth boxes are put in a k-d tree
_QUERY_BATCH_SIZE = 100  # detections per tree query, which bounds the candidates in memory
_RADIUS_TOLERANCE = 1e-9  # relative; covers the rounding error of an IoU


def find_best_matches(truth: Truth, detections: Found, iou_threshold: float) -> Ints:
    """Return, for each detection, the row in `truth` of the same image and class with most IoU.

    The result is NO_MATCH where no IoU reaches `iou_threshold`. Ties go to the first row.
    """
    class_count = len(detections.names)
    truth_keys = truth.samples * class_count + truth.labels
    truth_order = np.argsort(truth_keys, kind="stable")
    sorted_keys, sorted_boxes = truth_keys[truth_order], truth.corners[truth_order]
    keys = detections.samples * class_count + detections.labels
    starts = np.searchsorted(sorted_keys, keys, "left")
    ends = np.searchsorted(sorted_keys, keys, "right")

    is_dense = ends - starts > _MAX_SCANNED_BOXES
    scan_ends = np.where(is_dense, starts, ends)
    matches = _scan_ranges(detections.corners, sorted_boxes, starts, scan_ends, iou_threshold)
    for rows in _group_rows(np.flatnonzero(is_dense), keys):
        start, end = starts[rows[0]], ends[rows[0]]
        indices = _search_tree(detections.corners[rows], sorted_boxes[start:end], iou_threshold)
        matches[rows] = np.where(indices == NO_MATCH, NO_MATCH, start + indices)
    truth_rows: Ints = np.append(truth_order, NO_MATCH)[matches]
    return truth_rows


def _group_rows(rows: Ints, keys: Ints) -> list[Ints]:
    """Partition `rows` by their value in `keys`."""
    rows = rows[np.argsort(keys[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(keys[rows])) + 1) if len(rows) else []


def _scan_ranges(
    boxes: Floats, truth_boxes: Floats, starts: Ints, ends: Ints, iou_threshold: float
) -> Ints:
    """Match `boxes[i]` against `truth_boxes[starts[i]:ends[i]]`, in memory linear in `boxes`."""
    matches = np.full(len(boxes), NO_MATCH)
    best_ious = np.full(len(boxes), np.nextafter(iou_threshold, 0))
    cursors, rows = starts.copy(), np.flatnonzero(starts < ends)
    while len(rows):
        ious = overlaps(boxes[rows], truth_boxes[cursors[rows]])
        is_better = ious > best_ious[rows]
        improved = rows[is_better]
        matches[improved], best_ious[improved] = cursors[improved], ious[is_better]
        cursors[rows] += 1
        rows = rows[cursors[rows] < ends[rows]]
    return matches


def _search_tree(boxes: Floats, truth_boxes: Floats, iou_threshold: float) -> Ints:
    """Match `boxes` against all of `truth_boxes`, computing the IoU of nearby pairs only.

    If two boxes have an IoU of at least t, no coordinate differs by more than (1 / t - 1) times
    the longer side of either. The IoU with the nearest neighbour is a lower bound for t, which
    keeps that radius small even where thousands of boxes overlap.
    """
    from scipy.spatial import KDTree

    unique_boxes, first_indices = np.unique(truth_boxes, axis=0, return_index=True)
    tree = KDTree(unique_boxes)
    nearest = tree.query(boxes, p=np.inf)[1]
    min_ious = np.fmax(overlaps(boxes, unique_boxes[nearest]), iou_threshold)
    long_sides = (boxes[:, 2:] - boxes[:, :2]).max(1)
    radii = ((1 + _RADIUS_TOLERANCE) / min_ious - 1) * long_sides

    matches = np.full(len(boxes), NO_MATCH)
    for start in range(0, len(boxes), _QUERY_BATCH_SIZE):
        batch = slice(start, start + _QUERY_BATCH_SIZE)
        neighbours = tree.query_ball_point(boxes[batch], radii[batch], p=np.inf)
        rows = start + np.repeat(np.arange(len(neighbours)), list(map(len, neighbours)))
        candidates = first_indices[np.fromiter(chain.from_iterable(neighbours), np.int64)]
        ious = overlaps(boxes[rows], truth_boxes[candidates])
        order = np.lexsort((candidates, -ious, rows))
        best = order[np.unique(rows[order], return_index=True)[1]]
        best = best[ious[best] >= iou_threshold]
        matches[rows[best]] = candidates[best]
    return matches
