"""Parse one VOC XML file."""

import re
import threading
from typing import TYPE_CHECKING, Any

from lxml import etree

from hgdata.errors import BadFileError
from hgdata.files import read_bytes
from hgdata.formats.rotated import apply_rotation
from hgdata.formats.values import is_true, parse_number, parse_size
from hgdata.manifest.model import Box, Object, Sample, envelope, pack_floats
from hgdata.report import Finding, Report

if TYPE_CHECKING:
    from lxml.etree import _Element as Element


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.parser = etree.XMLParser(
            remove_blank_text=True,
            remove_comments=True,
            remove_pis=True,
            resolve_entities=False,
            no_network=True,
            collect_ids=False,
        )


_THREAD = _PerThread()
# A third of a usual file's elements state only the default, and are cheaper to cut than to parse.
# So are the annotator's paths, which labelImg writes unescaped and in the system's encoding.
_IDLE_ELEMENTS = re.compile(
    rb"<(?:pose>Unspecified</pose|truncated>0</truncated|difficult>0</difficult"
    rb"|segmented>0</segmented|depth>3</depth|path>[^<\n]*</path|folder>[^<\n]*</folder)>"
)
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_REWRITTEN_TAGS = frozenset(["folder", "path", "segmented"])
_SAYS_NOTHING = frozenset([None, "0", "Unspecified", "Unknown"])
_USUAL_FLAGS = frozenset(["pose", "truncated", "difficult", "occluded"])

ZERO_CORNER = Finding(
    "warning",
    "voc-zero-corner",
    "VOC boxes that start at 0, so these files may count from 0 (then pass --no-voc-offset)",
)


def parse_document(path: str, where: str, offset: int, report: Report) -> Sample | None:
    """The file as a sample whose `path` is its `<filename>`, or None for XML of another kind."""
    root = _parse(read_bytes(path, where), where)
    if root.tag != "annotation":
        if str(root.tag).rpartition("}")[2].lower() != "annotation":
            return None
        _normalize_tags(root)
    return _sample(root, where, offset, report)


def _parse(data: bytes, where: str) -> Element:
    parser = _THREAD.parser
    try:
        # A quarter quicker than fromstring on small files.
        parser.feed(_IDLE_ELEMENTS.sub(b"", data).lstrip() or b" ")
        root = parser.close()
    except etree.XMLSyntaxError as error:
        cure = "Correct the XML and save it as UTF-8, or export it again."
        cause = f"is not well-formed XML ({error.msg})"
        raise BadFileError(f"{where}:{error.lineno or 1}", cause, cure) from None
    if b"!" in data and next(root.iter(etree.Entity), None) is not None:  # as in <!ENTITY
        raise BadFileError(where, "uses XML entities", "Write their text in place.")
    return root


def _normalize_tags(root: Element) -> bool:
    """Drop namespaces and capitals, and say whether there were any."""
    changed = False
    for element in root.iter():
        plain = str(element.tag).rpartition("}")[2].lower()
        if plain != element.tag:
            element.tag, changed = plain, True
    return changed


def _sample(root: Element, where: str, offset: int, report: Report) -> Sample:
    sample = Sample("", "", "", 0, 0, [])
    for child in root[:]:  # a slice is quicker to walk than lxml's iterator
        tag = child.tag
        if tag == "object":
            sample.objects.append(_object(child, where, offset, report))
        elif tag == "size":
            for each in child[:]:
                if (name := each.tag) == "width" or name == "Width":
                    sample.width = parse_size(each.text, where)
                elif name == "height" or name == "Height":
                    sample.height = parse_size(each.text, where)
        elif tag == "filename":
            sample.path = (child.text or "").strip()
        elif tag == "objects":
            sample.objects += [_object(each, where, offset, report) for each in child]
        elif tag not in _REWRITTEN_TAGS:
            if not str(tag).islower() and _normalize_tags(root):
                return _sample(root, where, offset, report)
            if child.find(".//bndbox") is not None:
                cause = f"has a box under <{tag!s}>, where VOC has <object>"
                raise BadFileError(f"{where}:{child.sourceline}", cause, "Rename that tag.")
            sample.extra = _with(sample.extra, child)
    return sample


def _object(element: Element, where: str, offset: int, report: Report) -> Object:
    item = Object("")
    for child in element[:]:
        tag = child.tag
        if tag == "bndbox" and item.box is None:
            item.box = _box(child, where, offset, report)
        elif tag == "name":
            item.label = (child.text or "").strip()
        elif tag in _USUAL_FLAGS and child.text in _SAYS_NOTHING:
            continue
        elif not str(tag).islower() and _normalize_tags(element):
            return _object(element, where, offset, report)
        else:
            _read_unusual(item, child, f"{where}:{child.sourceline}", offset)
    if not item.label or item.box is None:
        cause = f"an <object> has no {'<bndbox>' if item.label else '<name>'}"
        raise BadFileError(f"{where}:{element.sourceline}", cause, "Add it or remove the object.")
    if item.extra and "attributes" in item.extra and not item.outlines:
        _turn_if_rotated(item, element, where)
    return item


def _turn_if_rotated(item: Object, element: Element, where: str) -> None:
    angle = element.find("attributes/attribute[name='rotation']/value")
    if angle is not None and (degrees := parse_number(angle.text, where, "rotation")):
        apply_rotation(item, degrees)
        angle.text = "0"
        assert item.extra
        del item.extra["attributes"]
        for attributes in element.iterfind("attributes"):
            item.extra = _with(item.extra, attributes)


def _read_unusual(item: Object, child: Element, where: str, offset: int) -> None:
    if child.tag == "difficult":
        if is_true(child.text):
            item.ignore, item.extra = True, {**(item.extra or {}), "difficult": 1}
    elif child.tag == "polygon":
        texts = [each.text for each in child.iter() if str(each.tag)[0] in "xy"]
        outline = [parse_number(text, where, "<polygon>") - offset for text in texts]
        if len(outline) >= 6 and len(outline) % 2 == 0:
            item.outlines = [*(item.outlines or ()), pack_floats(outline)]
            if child.getparent().find("bndbox") is None:  # type: ignore[union-attr]
                item.box = envelope([*outline, *(item.box or ())])
    elif child.tag == "bndbox":
        raise BadFileError(where, "an <object> has two boxes", "Give each its own <object>.")
    elif child.tag in ("score", "confidence"):
        item.score = parse_number(child.text, where, f"<{child.tag}>")
    else:
        item.extra = _with(item.extra, child)


def _box(element: Element, where: str, offset: int, report: Report) -> Box:
    try:
        a, b, c, d = element[:]
        texts: dict[Any, Any] = {a.tag: a.text, b.tag: b.text, c.tag: c.text, d.tag: d.text}
        x1, y1 = float(texts["xmin"]), float(texts["ymin"])
        x2, y2 = float(texts["xmax"]), float(texts["ymax"])
    except KeyError, TypeError, ValueError:
        _normalize_tags(element)
        line = f"{where}:{element.sourceline}"
        x1, y1, x2, y2 = (parse_number(element.findtext(t), line, f"<{t}>") for t in _CORNERS)
    if offset and not (x1 and y1):
        report.count(ZERO_CORNER, where)
    if x1 - offset <= x2 and y1 - offset <= y2:
        return x1 - offset, y1 - offset, x2, y2
    # Reversed corners stay so, for fitting to count, but the offset belongs to the smaller one.
    (x1, x2), (y1, y2) = (
        (low - offset, high) if low - offset <= high else (low, high - offset)
        for low, high in ((x1, x2), (y1, y2))
    )
    return x1, y1, x2, y2


def _with(extra: dict[str, Any] | None, element: Element) -> dict[str, Any] | None:
    """Add a tag that the schema lacks. One that repeats, like `<part>`, becomes a list."""
    value: Any = (element.text or "").strip()
    if len(element):
        value = None
        for child in element:
            value = _with(value, child)
    if not value or value == "Unknown":
        return extra
    extra, tag = extra or {}, str(element.tag)
    if tag not in extra:
        extra[tag] = value
    elif isinstance(extra[tag], list):
        extra[tag].append(value)
    else:
        extra[tag] = [extra[tag], value]
    return extra
