"""Turn samples into COCO's image and annotation records."""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import fsum
from operator import mul
from typing import Any, NamedTuple

import msgspec

from hgdata.formats.coco.document import SAMPLE_FIELDS, Record
from hgdata.manifest.model import Box, Object, Sample, unpack_floats
from hgdata.report import Report


class Batch(NamedTuple):
    samples: list[Sample]
    names: list[str]
    image_ids: list[int]
    annotation_ids: list[int]


class _Image(msgspec.Struct, gc=False):
    id: int
    file_name: str
    width: int
    height: int


class _Annotation(msgspec.Struct, gc=False):
    id: int
    image_id: int
    category_id: int
    bbox: Box
    area: float
    iscrowd: int = 0
    segmentation: tuple[()] = ()


def encode_batch(
    category_ids: dict[str, int], keypoint_count: int, batch: Batch, _: Report
) -> tuple[bytes, bytes]:
    """The images and the annotations, each as the inside of a JSON list."""
    images = list(_images(batch))
    annotations = list(_annotations(batch, category_ids, keypoint_count))
    return msgspec.json.encode(images)[1:-1], msgspec.json.encode(annotations)[1:-1]


def _images(batch: Batch) -> Iterator[_Image | Record]:
    for sample, id_, name in zip(batch.samples, batch.image_ids, batch.names, strict=True):
        image = _Image(id_, name, sample.width, sample.height)
        if sample.extra or sample.label or sample.subject or sample.group:
            record = msgspec.structs.asdict(image)
            record.update((key, value) for key in SAMPLE_FIELDS if (value := getattr(sample, key)))
            yield {**record, **(sample.extra or {}), **record}
        else:
            yield image


def _annotations(
    batch: Batch, category_ids: dict[str, int], keypoint_count: int
) -> Iterator[_Annotation | Record]:
    next_id = iter(batch.annotation_ids).__next__
    for sample, image_id in zip(batch.samples, batch.image_ids, strict=True):
        for item in sample.objects:
            if item.box is None:
                continue
            x1, y1, x2, y2 = item.box
            width, height = x2 - x1, y2 - y1
            if not (width.is_integer() and height.is_integer()):  # undo the noise of x + width - x
                width, height = round(width, 10), round(height, 10)
            bbox = x1, y1, width, height
            plain = _Annotation(next_id(), image_id, category_ids[item.label], bbox, width * height)
            if (
                item.extra
                or item.ignore
                or item.outlines
                or keypoint_count
                or item.score is not None
            ):
                yield _with_details(msgspec.structs.asdict(plain), item, keypoint_count)
            else:
                yield plain


def _with_details(record: Record, item: Object, keypoint_count: int) -> Record:
    record["iscrowd"] = int(item.ignore)
    if item.outlines:
        record["segmentation"] = parts = list(map(unpack_floats, item.outlines))
        record["area"] = sum(map(_area, parts)) or record["area"]
    if keypoint_count:  # pycocotools reads both keys of every annotation, at the full length
        points = unpack_floats(item.keypoints)
        points += [0.0] * (3 * keypoint_count - len(points))
        record["keypoints"] = [int(v) if v % 1 == 0 else v for v in points]
        record["num_keypoints"] = sum(visibility > 0 for visibility in points[2::3])
    if item.score is not None:
        record["score"] = item.score
    for key, value in (item.extra or {}).items():
        if key not in record or _may_replace(key, value):
            record[key] = value
    return record


def _may_replace(key: str, value: Any) -> bool:
    """The source's own area, mask and crowd flag, but not a CSV column of the same name."""
    return key in ("area", "segmentation", "iscrowd") and isinstance(value, int | float | dict)


def _area(outline: list[float]) -> float:
    xs, ys = outline[::2], outline[1::2]
    return abs(_dot(xs, chain(ys[1:], ys[:1])) - _dot(ys, chain(xs[1:], xs[:1]))) / 2


def _dot(left: Iterable[float], right: Iterable[float]) -> float:
    return fsum(map(mul, left, right, strict=True))
