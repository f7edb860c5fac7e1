"""Write the VOC devkit's layout."""

import re
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from hgdata.formats.class_lists import CLASSES_FILE
from hgdata.formats.export import Export, WriteOptions
from hgdata.formats.losses import BOOKKEEPING, Holds
from hgdata.formats.tree import joined_stems
from hgdata.formats.values import pixel_text
from hgdata.manifest.model import Object, Sample
from hgdata.report import Finding, Report

# Just under 0.01 px, which leaves room for another format's rounding within that tolerance.
_SNAP = 0.0099
_TAG = re.compile(r"[a-z_][a-z0-9_.-]*")
_MARKUP = re.compile(r"[&<>\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_SKIPPED_KEYS = (BOOKKEEPING - {"source", "owner"}) | {
    *("folder", "filename", "path", "size", "segmented", "object", "objects"),
    *("name", "bndbox", "polygon", "score", "confidence"),
}
_USUAL_FLAGS = "    <pose>Unspecified</pose>\n    <truncated>0</truncated>\n"

NOT_JPG = Finding("warning", "voc-not-jpg", "images not named .jpg, which some VOC loaders assume")


def holds(_: WriteOptions) -> Holds:
    return (
        Holds.BOXES | Holds.IGNORE | Holds.SCORES | Holds.OBJECT_ATTRIBUTES | Holds.IMAGE_ATTRIBUTES
    )


def write(export: Export) -> None:
    samples = [sample for members in export.subsets.values() for sample in members]
    names = export.name_images(samples)
    export.report.count_each(NOT_JPG, [name for name in names if name[-4:] != ".jpg"])
    export.add_images("JPEGImages", samples, names)
    render = partial(_document, int(export.options.voc_offset))
    export.write_labels("Annotations", ".xml", samples, names, render)
    stems = iter(joined_stems(names).split("/"))
    lists = {
        subset: list(islice(stems, len(members))) for subset, members in export.subsets.items()
    }
    if "train" in lists and "val" in lists:
        lists["trainval"] = lists["train"] + lists["val"]
    for subset, lines in lists.items():
        export.write_list(f"ImageSets/Main/{subset}.txt", lines)
    export.write_list(CLASSES_FILE, export.manifest.classes)


def _document(offset: int, sample: Sample, name: str, _: Report) -> str:
    objects = "".join([_object(each, offset) for each in sample.objects if each.box])
    return (
        f"<annotation>\n  <folder>JPEGImages</folder>\n  <filename>{_escaped(name)}</filename>\n"
        f"{_attributes(sample.extra, '  ') if sample.extra else ''}"
        f"  <size>\n    <width>{sample.width}</width>\n    <height>{sample.height}</height>\n"
        f"    <depth>3</depth>\n  </size>\n  <segmented>0</segmented>\n{objects}</annotation>\n"
    )


def _object(item: Object, offset: int) -> str:
    x1, y1, x2, y2 = item.box  # type: ignore[misc]
    number = _number if x2 - x1 > 2 * _SNAP < y2 - y1 else pixel_text  # or it could vanish
    flags = _USUAL_FLAGS
    if item.score is not None or (item.extra and not _SKIPPED_KEYS.issuperset(item.extra)):
        extra = {"pose": "Unspecified", "truncated": 0, **(item.extra or {})}
        flags = _attributes(extra, "    ") + _element("score", item.score, "    ")
    return (
        f"  <object>\n    <name>{_escaped(item.label)}</name>\n{flags}"
        f"    <difficult>{1 if item.ignore else 0}</difficult>\n    <bndbox>\n"
        f"      <xmin>{number(x1 + offset)}</xmin>\n      <ymin>{number(y1 + offset)}</ymin>\n"
        f"      <xmax>{number(x2)}</xmax>\n      <ymax>{number(y2)}</ymax>\n"
        "    </bndbox>\n  </object>\n"
    )


@lru_cache(maxsize=1 << 14)  # whole pixels repeat all the time
def _number(value: float) -> str:
    whole = round(value)
    return str(whole) if abs(value - whole) < _SNAP else pixel_text(value)


def _escaped(text: str) -> str:
    return _MARKUP.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0], "\ufffd")


def _attributes(extra: dict[str, Any], indent: str) -> str:
    kept = ((key, value) for key, value in extra.items() if key not in _SKIPPED_KEYS)
    return "".join(_element(key, value, indent) for key, value in kept)


def _element(key: str, value: Any, indent: str) -> str:
    tag = (
        key.lower() if _TAG.fullmatch(key.lower()) else "_" + re.sub(r"[^a-z0-9]", "_", key.lower())
    )
    if value is None:
        return ""
    if isinstance(value, list):
        return "".join(_element(key, each, indent) for each in value)
    if isinstance(value, dict):
        inner = "".join(_element(name, each, indent + "  ") for name, each in value.items())
        return f"{indent}<{tag}>\n{inner}{indent}</{tag}>\n"
    text = _escaped(str(int(value) if isinstance(value, bool) else value))
    return f"{indent}<{tag}>{text}</{tag}>\n"
