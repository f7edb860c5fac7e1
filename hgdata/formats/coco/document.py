"""Parse one COCO JSON file."""

import json
import re
from collections import Counter
from itertools import batched
from math import isfinite
from typing import Any, NamedTuple

import msgspec

from hgdata.errors import BadFileError, Problem
from hgdata.files import read_utf8
from hgdata.formats.box_orders import XYWH, BoxOrder
from hgdata.formats.coco.box_modes import (
    BOX_MODE_KEYS,
    apply_box_mode,
    infer_box_order,
    list_polygons,
)
from hgdata.formats.coco.records import AnnotationRecord, ImageRecord, Records, decoding
from hgdata.formats.rotated import apply_rotation
from hgdata.formats.values import MAX_SIDE, is_true, parse_size
from hgdata.limits import MAX_TABLE_BYTES
from hgdata.manifest.model import Object, Sample, envelope, pack_floats
from hgdata.report import Finding, Report

Record = dict[str, Any]
SAMPLE_FIELDS = ("label", "subject", "group")
"""Keys of our own in an image record, which other tools pass over."""

_SHAPE_ERRORS = (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError)
_WHOLE = re.compile(r"0|[1-9]\d{0,39}")
_MAX_ID = 1 << 63  # an id that is no usable number is held as 0, which the writer renumbers

NO_ANNOTATIONS = Finding("warning", "no-annotations", 'files with no "annotations" key')
SHORT_OUTLINE = Finding("loss", "outline-too-short", "outlines of under three points, left out")
NON_FINITE = Finding("repair", "not-a-number", "NaN or infinite values, read as missing")
POLYGON_WITH_GAPS = Finding(
    "loss", "polygon-not-a-number", "polygons with a missing value, left out"
)


class Document(NamedTuple):
    samples: list[Sample]
    categories: list[Record]  # in order of id
    rest: Record  # `info`, `licenses` and unknown keys
    assumed_order: BoxOrder | None  # None if the file declares or proves the order of `bbox`


def parse_document(path: str, where: str, source: str, report: Report) -> Document | None:
    """Samples whose `path` is as recorded, or None for JSON that labels no objects (captions)."""
    data = read_utf8(path, where, MAX_TABLE_BYTES)
    with decoding(where, "its top level", data):
        parts = _decode_top_level(data, where, report)
        if "images" not in parts:
            raise ValueError('there is no "images" list')
        raw_images, raw_annotations = parts.pop("images"), parts.pop("annotations", None)
        rest = {key: msgspec.json.decode(raw) for key, raw in parts.items()}
    samples = _samples(Records(raw_images, ImageRecord, "images", where), where, source, report)
    annotations = Records(raw_annotations, AnnotationRecord, "annotations", where)
    if "caption" in annotations.other_keys and not any(each.bbox for each in annotations.records):
        return None
    report.count(NO_ANNOTATIONS, where, times=raw_annotations is None)
    categories = _categories(rest.pop("categories", None) or [], where)
    names = {key: each["name"] for each in categories for key in _spellings(each["id"])}
    file_mode = _pop_box_mode(rest)
    is_declared = file_mode is not None or any(k in annotations.other_keys for k in BOX_MODE_KEYS)
    proven_order = None if is_declared else infer_box_order(annotations.records, where)
    order = proven_order or XYWH
    if order != XYWH:
        text = f"files whose polygons or areas show that bbox is ({order.description})"
        report.count(Finding("repair", "box-order", text), where)
    _attach(annotations, samples, names, where, report, order, file_mode)
    assumed_order = None if is_declared or proven_order else XYWH
    return Document(list(filter(None, samples.values())), categories, rest, assumed_order)


def _decode_top_level(data: bytes, location: str, report: Report) -> dict[str, msgspec.Raw]:
    """Return the top-level values. `NaN` and `Infinity`, which Python writes, become null."""
    try:
        return msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    except msgspec.DecodeError:
        if b"NaN" not in data and b"Infinity" not in data:
            raise
    try:
        document = json.loads(data, parse_constant=lambda _: report.count(NON_FINITE, location))
    except json.JSONDecodeError as error:
        reason, hint = f"is not valid JSON ({error.msg})", "Correct it, or export it again."
        raise BadFileError(f"{location}:{error.lineno}", reason, hint) from None
    return msgspec.json.decode(msgspec.json.encode(document), type=dict[str, msgspec.Raw])


def _pop_box_mode(record: Record) -> object:
    """Remove and return the declared box mode, which would be wrong for an export's boxes."""
    modes = [record.pop(key) for key in BOX_MODE_KEYS if key in record]
    return modes[0] if modes else None


def _spellings(id_: Any) -> tuple[Any, ...]:
    """Scripts mix `7` and `"7"`."""
    text = str(id_)
    return (id_, text, int(text)) if _WHOLE.fullmatch(text) else (id_, text)


def _categories(records: Any, where: str) -> list[Record]:
    cure = "Give each category one id and one name."
    try:
        named = {(record["id"], str(record["name"]).strip()) for record in records}
    except KeyError, TypeError:
        raise BadFileError(where, "has a category without an id or a name", cure) from None
    ids = Counter(str(id_) for id_, _ in named)
    for record in records:
        record["name"] = "" if record["name"] is None else str(record["name"]).strip()
        if not record["name"] or ids[str(record["id"])] > 1:
            cause = f"category {record['id']} has {'two names' if record['name'] else 'no name'}"
            raise BadFileError(where, cause, cure)
    if all(re.fullmatch(r"-?\d{1,40}", id_) for id_ in ids):
        return sorted(records, key=lambda record: int(record["id"]))
    return list(records)


def _samples(
    images: Records[ImageRecord], where: str, source: str, report: Report
) -> dict[Any, Sample | None]:
    """By COCO id; None for an image that is refused."""
    samples: dict[Any, Sample | None] = {}
    for image in images.records:
        id_, width, height = image.id, image.width, image.height
        if not (type(width) is type(height) is int and 0 < width < MAX_SIDE > height > 0):
            width, height = parse_size(width, where), parse_size(height, where)
        id_ = id_ if type(id_) is int and 0 < id_ < _MAX_ID else 0
        sample = Sample("", source, image.file_name or "", width, height, [], id_)
        if images.other_keys:
            _add_image_keys(sample, images.others(image))
        if not sample.path:
            report.refuse(Problem(where, f"image {image.id} has no file_name", "Add it."))
        samples[image.id] = sample if sample.path else None
    if len(samples) < len(images.records):
        for repeated, times in Counter(image.id for image in images.records).items():
            if times > 1:
                cause = (
                    f"{times} images have the id {repeated}, so their boxes cannot be told apart"
                )
                report.refuse(Problem(where, cause, "Give each image its own id."))
                samples[repeated] = None
    return samples


def _add_image_keys(sample: Sample, keys: Record) -> None:
    for field in SAMPLE_FIELDS:
        if isinstance(keys.get(field), str):
            setattr(sample, field, keys.pop(field) or None)
    sample.path = sample.path or str(keys.get("coco_url") or keys.get("path") or "")  # as in LVIS
    sample.extra = keys or None


def _attach(
    annotations: Records[AnnotationRecord],
    samples: dict[Any, Sample | None],
    names: dict[Any, str],
    where: str,
    report: Report,
    order: BoxOrder,
    file_mode: object,
) -> None:
    """An image with a bad annotation is refused whole, or its hand would pass for background."""
    for record in annotations.drain():
        image_id = record.image_id
        try:
            if image_id not in samples:
                image_id = next((key for key in _spellings(image_id) if key in samples), image_id)
                if image_id not in samples:
                    raise ValueError(f"its image {image_id} is not in the file")
            if record.category_id not in names:
                raise ValueError(f"its category {record.category_id} is not defined")
            id_ = record.id
            item = Object(
                names[record.category_id],
                None,
                id_ if type(id_) is int and 0 < id_ < _MAX_ID else 0,
            )
            keys = annotations.others(record) if annotations.other_keys else None
            mode = _pop_box_mode(keys) if keys else None
            mode = file_mode if mode is None else mode
            box_area = None
            if not record.bbox or None in record.bbox:
                pass  # the polygons or keypoints may supply the box
            elif mode is None:
                box_area = _set_box(item, record.bbox, order)
            elif image := samples[image_id]:
                apply_box_mode(item, record.bbox, mode, image)
            else:
                continue
            _add_standard_keys(item, record, box_area, where, report)
            if keys:
                _add_annotation_keys(item, keys)
            if item.box is None:
                raise ValueError("it has no bbox of four numbers, and no polygon or keypoints")
        except (*_SHAPE_ERRORS, msgspec.DecodeError) as error:
            why = "its bbox is not four numbers" if "values to unpack" in str(error) else error
            cause = f"annotation {record.id} is bad: {why}"
            report.refuse(Problem(where, cause, "Correct or remove that annotation."))
            if image_id in samples:
                samples[image_id] = None
            continue
        if sample := samples[image_id]:
            sample.objects.append(item)


def _set_box(annotation: Object, bbox: Any, order: BoxOrder) -> float:
    """Set the annotation's box from the values of `bbox` in `order`, and return its area."""
    x, y, width, height = bbox
    x, y, width, height = float(x), float(y), float(width), float(height)
    if order is XYWH:
        annotation.box = x, y, x + width, y + height
        return float(width * height)
    x1, y1, x2, y2 = annotation.box = order.to_xyxy(x, y, width, height)
    return (x2 - x1) * (y2 - y1)


def _add_standard_keys(
    item: Object, record: AnnotationRecord, box_area: float | None, where: str, report: Report
) -> None:
    """Add the record's segmentation, area and crowd flag."""
    if len(record.segmentation) > 2:  # more than "[]"
        _add_segmentation(item, msgspec.json.decode(record.segmentation), where, report)
    if record.area is not None and (record.area != box_area or item.outlines):
        item.extra = {**(item.extra or {}), "area": record.area}
    if record.iscrowd:
        item.ignore = is_true(record.iscrowd)


def _add_segmentation(item: Object, segmentation: Any, where: str, report: Report) -> None:
    if not segmentation:
        return
    if isinstance(segmentation, dict):
        if not any(item.box or ()):
            raise ValueError("it has a mask but no bbox")
        item.extra = {"segmentation": segmentation}
        return
    parts = list_polygons(segmentation)
    if any(len(part) % 2 for part in parts):
        raise ValueError("a polygon has an odd count of numbers")
    report.count(SHORT_OUTLINE, where, times=sum(0 < len(part) < 6 for part in parts))
    if parts := [part for part in parts if len(part) >= 6]:
        try:
            item.outlines = list(map(pack_floats, parts))
        except TypeError:
            if not any(None in part for part in parts):
                raise
            report.count(POLYGON_WITH_GAPS, where)
            return
        if not any(item.box or ()):
            item.box = envelope([float(value) for part in parts for value in part])


def _add_annotation_keys(item: Object, keys: Record) -> None:
    if keypoints := keys.pop("keypoints", None):
        if None in keypoints:  # a keypoint with a missing value is not labelled
            triples = batched(keypoints, 3, strict=False)
            keypoints = [0 if None in triple else v for triple in triples for v in triple]
        points = list(map(float, keypoints))
        item.keypoints = pack_floats(points) if any(points) else None  # zeros stand for none
        if len(points) % 3 or not isfinite(sum(points)):
            raise ValueError("its keypoints are not triples of x, y and visibility")
        if not any(item.box or ()):
            seen = [v for i in range(0, len(points), 3) if points[i + 2] for v in points[i : i + 2]]
            item.box = envelope(seen) if seen else item.box
    keys.pop("num_keypoints", None)
    if (score := keys.pop("score", None)) is not None:
        item.score = float(score)
        if not isfinite(item.score):
            raise ValueError(f"its score is {score}")
    attributes = keys.get("attributes")
    if (
        isinstance(attributes, dict)
        and attributes.get("rotation")
        and item.box
        and not item.outlines
    ):
        apply_rotation(item, float(attributes.pop("rotation")))
    flags = {**attributes, **keys} if isinstance(attributes, dict) else keys
    if not item.ignore and any(flags.get(f) and is_true(flags[f]) for f in ("difficult", "ignore")):
        item.ignore, keys["iscrowd"] = True, 0
    item.extra = {**(item.extra or {}), **keys} or None
