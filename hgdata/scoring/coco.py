"""COCO's twelve figures."""

from typing import NamedTuple

import numpy as np

from hgdata.arrays import Floats, Ints
from hgdata.scoring.found import Found, Truth
from hgdata.scoring.result import COCO_FIGURES

_DECIMALS = 9
_CLASSES_AT_ONCE = 250  # each takes 300 kB
_IOU_50_AND_75 = [0, 5]
_MAX_DETECTIONS = 100  # per image and class: the largest of COCO's `maxDets`


class Coco(NamedTuple):
    """None stands where there is no true box to find."""

    figures: dict[str, float | None]
    per_class: dict[int, tuple[float | None, float | None]]  # AP and AP50


def coco_figures(truth: Truth, found: Found, ranks: Ints) -> Coco:
    """`ranks` orders the images, which settles ties between scores."""
    found = _keep_top_detections(found)
    classes = np.unique(truth.labels)  # those without a true box have no say
    batches = np.array_split(classes, -(-len(classes) // _CLASSES_AT_ONCE))
    rows = np.vstack([_by_class(truth, found, ranks, batch) for batch in batches])
    known = (column[column >= 0] for column in rows.T)
    means = [float(column.mean()) if len(column) else None for column in known]
    per_class = zip(classes.tolist(), rows, strict=True)
    return Coco(
        dict(zip(COCO_FIGURES, means, strict=True)),
        {label: (_known(row[0]), _known(row[1])) for label, row in per_class},
    )


def _keep_top_detections(detections: Found) -> Found:
    """Keep the `_MAX_DETECTIONS` highest-confidence detections of each image and class.

    COCO's metrics ignore the others, but hotcoco would allocate an IoU matrix row for each.
    """
    if np.bincount(detections.samples).max(initial=0) <= _MAX_DETECTIONS:
        return detections
    keys = detections.samples * len(detections.names) + detections.labels
    order = np.lexsort((-detections.scores, keys))
    is_kept = np.ones(len(keys), bool)
    sorted_keys = keys[order]
    is_kept[order[_MAX_DETECTIONS:]] = (
        sorted_keys[_MAX_DETECTIONS:] != sorted_keys[:-_MAX_DETECTIONS]
    )
    return detections.rows(is_kept)


def _by_class(truth: Truth, found: Found, ranks: Ints, classes: Ints) -> Floats:
    """A row of COCO_FIGURES for each, with -1 where it has no box to find."""
    from hotcoco import COCO, COCOeval

    own, found = np.isin(truth.labels, classes), found.rows(np.isin(found.labels, classes))
    boxes, areas, images = _sized(truth.corners[own]), truth.areas[own], ranks + 1
    used = np.union1d(images[truth.samples[own]], images[found.samples])
    known = COCO.from_arrays(
        [{"id": id_, "width": 1, "height": 1} for id_ in used.tolist()],
        [{"id": label + 1, "name": str(label)} for label in classes.tolist()],
        images[truth.samples[own]],
        truth.labels[own] + 1,
        boxes,
        area=np.where(np.isnan(areas), boxes[:, 2] * boxes[:, 3], areas),
        iscrowd=truth.ignore[own],
    )
    rows = images[found.samples], _sized(found.corners), found.scores, found.labels + 1
    scoring = COCOeval(known, known.load_res(np.column_stack(rows)), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    results = scoring.eval or {}
    # Both end up by IoU, class and size of box; recall also by the most boxes in an image.
    precision = np.asarray(results["precision"])[..., -1].mean(1)
    ap, ar = precision.mean(0), np.asarray(results["recall"]).mean(0)
    at_iou = precision[_IOU_50_AND_75, :, 0].T
    return np.hstack([ap[:, :1], at_iou, ap[:, 1:], ar[:, 0], ar[:, 1:, -1]])


def _sized(corners: Floats) -> Floats:
    """Rounding gives back the very width that a file stated, on which an IoU of 0.5 can hang."""
    return np.hstack([corners[:, :2], np.round(corners[:, 2:] - corners[:, :2], _DECIMALS)])


def _known(figure: float) -> float | None:
    return None if figure < 0 else float(figure)
