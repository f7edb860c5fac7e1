"""Interpret a COCO `bbox` that is not x, y, width and height in pixels."""

from collections import Counter
from collections.abc import Sequence
from math import isclose
from typing import Any

import msgspec

from hgdata.boxes import overlap
from hgdata.errors import BadFileError
from hgdata.formats.box_orders import BOX_ORDERS, CXCYWH, XYWH, XYXY, BoxOrder
from hgdata.formats.coco.records import AnnotationRecord
from hgdata.formats.rotated import apply_rotation
from hgdata.formats.tree import sample_evenly
from hgdata.manifest.model import Box, Object, Sample, envelope

BOX_MODE_KEYS = ("bbox_mode", "bbox_format", "box_format")
"""The keys by which an annotation, or a whole file, declares its mode."""

_DETECTRON2_MODES = ("xyxy_abs", "xywh_abs", "xyxy_rel", "xywh_rel", "xywha_abs")  # by BoxMode
_ORDER_BY_NAME = {"xyxy": XYXY, "xywh": XYWH, "coco": XYWH, "cxcywh": CXCYWH, "xywha": CXCYWH}
_MAX_SAMPLED_ANNOTATIONS = 200
_MATCH_IOU = 0.85
_CONFLICT_IOU = 0.25
_MIN_CONFLICT_COUNT = 3
_MIN_MATCH_FRACTION = 0.8
_AREA_TOLERANCE = 1e-3


def apply_box_mode(annotation: Object, bbox: Sequence[Any], mode: object, sample: Sample) -> None:
    """Set the box from `bbox` in a declared mode, such as `0`, `BoxMode.XYXY_ABS` or `xyxy`.

    Raise ValueError if the mode is unknown or does not fit.
    """
    name = str(mode).lower().removeprefix("boxmode.").removesuffix(".0")
    name = {str(index): known for index, known in enumerate(_DETECTRON2_MODES)}.get(name, name)
    order_name, _, unit = name.partition("_")
    if order_name not in _ORDER_BY_NAME or unit not in ("", "abs", "rel"):
        raise ValueError(f"its box mode {mode!r} is not one of {', '.join(_DETECTRON2_MODES)}")
    values = list(map(float, bbox))
    counterclockwise_degrees = values.pop() if order_name == "xywha" else 0
    if len(values) != 4:
        raise ValueError(f"its bbox has {len(bbox)} numbers, which do not fit the mode {name}")
    x1, y1, x2, y2 = _ORDER_BY_NAME[order_name].to_xyxy(*values)
    width, height = (sample.width, sample.height) if unit == "rel" else (1, 1)
    if not (width and height):
        raise ValueError(f"its mode is {name}, but its image records no size")
    annotation.box = x1 * width, y1 * height, x2 * width, y2 * height
    if counterclockwise_degrees:
        apply_rotation(annotation, -counterclockwise_degrees)


def infer_box_order(records: Sequence[AnnotationRecord], location: str) -> BoxOrder | None:
    """Return the order that the annotations' polygons or areas show, or None if they show none.

    Raise BadFileError if most boxes contradict their polygons, and no order explains that.
    """
    match_counts: Counter[BoxOrder] = Counter()
    evidence_count = polygon_count = conflict_count = 0
    for record in sample_evenly(records, _MAX_SAMPLED_ANNOTATIONS):
        try:
            boxes = {order: order.to_xyxy(*map(float, record.bbox)) for order in BOX_ORDERS}
            polygon_box = _compute_polygon_box(record)
            if not any(boxes[XYWH]):
                continue
            if polygon_box:
                match_counts.update(
                    o for o, box in boxes.items() if overlap(box, polygon_box) >= _MATCH_IOU
                )
                polygon_count += 1
                conflict_count += overlap(envelope(boxes[XYWH]), polygon_box) < _CONFLICT_IOU
            else:
                # Scripts that put corners in `bbox` may still multiply its last two values, so an
                # area only ever speaks for corners.
                x1, y1, x2, y2 = boxes[XYXY]
                area = float(record.area)
                if x1 < x2 and (x1 or y1) and area > 0:
                    match_counts[XYXY] += isclose(
                        area, (x2 - x1) * (y2 - y1), rel_tol=_AREA_TOLERANCE
                    )
                elif not (x1 or y1):
                    continue
            evidence_count += 1
        except ArithmeticError, LookupError, RecursionError, TypeError, ValueError:
            continue  # no evidence; a malformed annotation is reported when it is read
    best_order = max((XYWH, *BOX_ORDERS), key=match_counts.__getitem__)
    if match_counts[best_order] >= _MIN_MATCH_FRACTION * evidence_count > 0:
        return best_order
    if conflict_count >= _MIN_CONFLICT_COUNT and conflict_count * 2 > polygon_count:
        raise BadFileError(
            location,
            f"{conflict_count} of {polygon_count} sampled boxes do not match their own polygons "
            f"(IoU < {_CONFLICT_IOU})",
            f"Write each bbox as ({XYWH.description}) and each polygon in pixels, or remove the "
            "one that is wrong.",
        )
    return None


def list_polygons(segmentation: list[Any]) -> list[list[Any]]:
    """Return flat lists of x, y, x, y, ... from one polygon or several, flat or in pairs."""
    polygons = segmentation if isinstance(segmentation[0], list) else [segmentation]
    return [
        [value for vertex in polygon for value in vertex]
        if polygon and isinstance(polygon[0], list)
        else polygon
        for polygon in polygons
    ]


def _compute_polygon_box(record: AnnotationRecord) -> Box | None:
    """Return the bounding box of the annotation's polygons, if it has any."""
    segmentation = msgspec.json.decode(record.segmentation or b"null")
    if not (segmentation and isinstance(segmentation, list)):
        return None
    values = [float(value) for polygon in list_polygons(segmentation) for value in polygon]
    return envelope(values) if len(values) >= 6 else None
