"""Compare two datasets, field by field."""

from collections import Counter
from collections.abc import Callable, Iterator
from math import isclose
from typing import Any

import msgspec

from hgdata.audit.comparing.matching import Side, match_samples
from hgdata.audit.comparing.objects import match_objects, shift
from hgdata.errors import listing
from hgdata.formats.export import WriteOptions
from hgdata.formats.losses import Holds
from hgdata.formats.registry import FORMATS, writer_of
from hgdata.manifest.model import Manifest, Object, Sample, unpack_floats
from hgdata.manifest.selection import NO_SPLIT
from hgdata.report import Finding, Note, Report

_ROUNDING_NOISE = 1e-6
_SCORE_TOLERANCE = 1e-4
_VOC_OFFSETS = {(sign * 1.0, sign * 1.0, 0.0, 0.0) for sign in (1, -1)}

TEXTS = {
    "class-only-in-a": "classes only in A",
    "class-only-in-b": "classes only in B",
    "keypoint-names": "lists of keypoint names that differ",
    "sample-only-in-a": "samples only in A",
    "sample-only-in-b": "samples only in B",
    "size": "samples of another size",
    "frames": "clips with other frames",
    "fps": "clips with another frame rate",
    "picture": "samples with another picture",
    "subset": "samples in another subset",
    "label": "samples with another label",
    "subject": "samples with another subject",
    "group": "samples with another group",
    "object-only-in-a": "objects only in A",
    "object-only-in-b": "objects only in B",
    "object-label": "objects of another class",
    "box": "boxes that moved",
    "gesture": "gestures with other frames",
    "ignore": "objects with another crowd or difficult flag",
    "score": "objects with another score",
    "outline": "objects with another outline",
    "mask": "objects with another RLE mask",
    "keypoints": "objects with other keypoints",
}

CLASS_ORDER = Finding("warning", "class-order", "classes in another place in the class list")
NOT_COMPARED = Finding("warning", "not-compared", "fields that one format cannot hold, left aside")
VOC_OFFSET = Finding(
    "warning", "voc-offset", "boxes that moved by just VOC's one pixel (see --no-voc-offset)"
)

_FIELDS: dict[Holds, tuple[str, Callable[[Sample], Any]]] = {
    Holds.BOXES: ("objects", lambda s: s.objects),
    Holds.IMAGE_LABELS: ("image labels", lambda s: s.label),
    Holds.SUBJECTS: ("subjects and groups", lambda s: s.subject or s.group),
    Holds.IGNORE: ("crowd flags", lambda s: [1 for each in s.objects if each.ignore]),
    Holds.SCORES: ("scores", lambda s: [1 for each in s.objects if each.score is not None]),
    Holds.OUTLINES: ("outlines", lambda s: [1 for each in s.objects if each.outlines]),
    Holds.MASKS: ("masks", lambda s: [1 for each in s.objects if each.extra and _mask(each)]),
    Holds.KEYPOINTS: ("keypoints", lambda s: [1 for each in s.objects if each.keypoints]),
}


class Change(msgspec.Struct, gc=False):
    """One difference: in which sample, by its id in A where it is there, and from what to what."""

    code: str
    sample: str | None
    detail: str

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.sample, self.detail)))


class DiffResult(msgspec.Struct):
    a: str
    b: str
    equal: bool
    tolerance: float
    matched_samples: int
    matched_objects: int
    compared_pictures: int | None
    largest_shift: float  # of any matched box, in pixels
    differences: dict[str, int]  # how many changes of each code
    changes: list[Change]
    notes: list[Note]
    split_a: str = NO_SPLIT  # the splits and folds whose subsets were compared
    split_b: str = NO_SPLIT
    fold_a: int | None = None
    fold_b: int | None = None


class _Comparison:
    def __init__(self, a: Side, b: Side, tolerance: float, report: Report) -> None:
        self.a, self.b, self.tolerance = a, b, tolerance + _ROUNDING_NOISE
        self.fields = _comparable(a.manifest, b.manifest, report)
        self.has_yolo = "yolo" in (_format_of(a.manifest), _format_of(b.manifest))
        self.report = report
        self.objects, self.largest_shift = 0, 0.0

    def of_samples(self, x: Sample, y: Sample) -> Iterator[tuple[str, str]]:
        values: list[tuple[str, Any, Any]] = [("subset", self.a.subset_of(x), self.b.subset_of(y))]
        if (x.width, x.height) != (y.width, y.height):
            yield "size", f"{x.width} x {x.height} -> {y.width} x {y.height}"
        if (x.start, x.end) != (y.start, y.end):
            yield "frames", f"{x.start}-{x.end} -> {y.start}-{y.end}"
        if x.fps and y.fps and not isclose(x.fps, y.fps, rel_tol=0.01):
            yield "fps", f"{x.fps:g} -> {y.fps:g}"
        if Holds.BOXES not in self.fields:  # class folders file an image under its boxes' class
            values.append(("label", x.only_class(), y.only_class()))
        elif Holds.IMAGE_LABELS in self.fields:
            values.append(("label", x.label, y.label))
        if Holds.SUBJECTS in self.fields:
            values += [("subject", x.subject, y.subject), ("group", x.group, y.group)]
        yield from ((code, f"{old} -> {new}") for code, old, new in values if old != new)
        if Holds.BOXES in self.fields:
            for p, q in match_objects(x.objects, y.objects, self.tolerance):
                if p and q:
                    yield from self._of_objects(p, q)
                else:
                    yield f"object-only-in-{'a' if p else 'b'}", _shown(p or q)  # type: ignore[arg-type]

    def _of_objects(self, p: Object, q: Object) -> Iterator[tuple[str, str]]:
        self.objects += 1
        if p.label != q.label:
            yield "object-label", f"{p.label} -> {q.label}"
        is_derived = self.has_yolo and p.outlines and q.outlines  # its row holds no box
        if p.box != q.box and p.box and q.box and not is_derived:
            moved = shift(p, q)
            self.largest_shift = max(self.largest_shift, moved)
            if moved > self.tolerance:
                yield "box", f"{_shown(p)} -> {_place(q)}"
                if (
                    tuple(round(v - u, 2) for u, v in zip(p.box, q.box, strict=True))
                    in _VOC_OFFSETS
                ):
                    self.report.count(VOC_OFFSET)
        if (p.start, p.end) != (q.start, q.end):
            yield "gesture", f"{_shown(p)} -> {_place(q)}"
        if p.ignore != q.ignore and Holds.IGNORE in self.fields:
            yield "ignore", f"{p.label} {p.ignore} -> {q.ignore}"
        if Holds.SCORES in self.fields and not _are_same_scores(p.score, q.score):
            yield "score", f"{p.label} {p.score} -> {q.score}"
        if Holds.OUTLINES in self.fields and not self._are_same_outlines(p, q):
            yield "outline", _shown(p)
        if (p.extra or q.extra) and Holds.MASKS in self.fields and _mask(p) != _mask(q):
            yield "mask", _shown(p)
        if Holds.KEYPOINTS in self.fields and not self._are_same_keypoints(p, q):
            yield "keypoints", _shown(p)

    def _are_same_outlines(self, p: Object, q: Object) -> bool:
        return p.outlines == q.outlines or self._are_close(_outline_points(p), _outline_points(q))

    def _are_same_keypoints(self, p: Object, q: Object) -> bool:
        if p.keypoints == q.keypoints:
            return True
        (marks, points), (other_marks, others) = _keypoints(p), _keypoints(q)
        return marks == other_marks and self._are_close(points, others)

    def _are_close(self, ours: list[float], theirs: list[float]) -> bool:
        pairs = zip(ours, theirs, strict=False)
        return len(ours) == len(theirs) and all(abs(u - v) <= self.tolerance for u, v in pairs)


def compare(a: Side, b: Side, tolerance: float, report: Report, *, pictures: bool) -> DiffResult:
    pairs, only_a, only_b = match_samples(a, b)
    changes = _class_changes(a.manifest.classes, b.manifest.classes, report)
    changes += [Change("sample-only-in-a", sample.id, "") for sample in only_a]
    changes += [Change("sample-only-in-b", sample.id, "") for sample in only_b]
    names = a.manifest.keypoint_names, b.manifest.keypoint_names
    if names[0] != names[1] and all(each and not each[0].isdecimal() for each in names):
        changes.append(Change("keypoint-names", None, " -> ".join(map(listing, names))))
    comparison = _Comparison(a, b, tolerance, report)
    for x, y in pairs:
        changes += [Change(code, x.id, detail) for code, detail in comparison.of_samples(x, y)]
    compared = None
    if pictures:
        from hgdata.audit.comparing.pictures import other_pictures

        ids, compared = other_pictures(a, b, pairs, report)
        changes += [Change("picture", id_, "") for id_ in ids]
    counts = Counter(change.code for change in changes)
    return DiffResult(
        a.manifest.name,
        b.manifest.name,
        not changes,
        tolerance,
        len(pairs),
        comparison.objects,
        compared,
        round(comparison.largest_shift, 6),
        {code: counts[code] for code in TEXTS if counts[code]},
        changes,
        report.announce(),
    )


def _class_changes(ours: list[str], theirs: list[str], report: Report) -> list[Change]:
    both = set(ours).intersection(theirs)
    orders = zip(*([name for name in each if name in both] for each in (ours, theirs)), strict=True)
    report.count_each(CLASS_ORDER, [name for name, other in orders if name != other])
    return [
        Change(f"class-only-in-{side}", None, name)
        for side, names in (("a", ours), ("b", theirs))
        for name in names
        if name not in both
    ]


def _comparable(a: Manifest, b: Manifest, report: Report) -> set[Holds]:
    """A field counts unless one side has none of it, and came in a format without it."""
    fields = set(_FIELDS)
    for manifest, other in ((a, b), (b, a)):
        came_as = _format_of(manifest)
        holds = writer_of(came_as).holds(WriteOptions()) if came_as in FORMATS else ~Holds(0)
        for field, (name, has) in _FIELDS.items():
            if field in fields and field not in holds and not any(map(has, manifest.samples)):
                fields.remove(field)
                report.count(NOT_COMPARED, name, times=int(any(map(has, other.samples))))
    return fields


def _format_of(manifest: Manifest) -> str:
    return next((str(s.get("format")) for s in manifest.history if s.get("step") == "read"), "")


def _mask(item: Object) -> Any:
    return (item.extra or {}).get("segmentation") or None


def _are_same_scores(a: float | None, b: float | None) -> bool:
    return a == b if a is None or b is None else abs(a - b) <= _SCORE_TOLERANCE


def _outline_points(item: Object) -> list[float]:
    return unpack_floats(b"".join(item.outlines or ()))


def _keypoints(item: Object) -> tuple[dict[int, float], list[float]]:
    """The visibility of each that is marked, and their coordinates."""
    flat = unpack_floats(item.keypoints)
    marks = {start: flat[start + 2] for start in range(0, len(flat) - 2, 3) if flat[start + 2]}
    return marks, [value for start in marks for value in flat[start : start + 2]]


def _shown(item: Object) -> str:
    return f"{item.label} {_place(item)}"


def _place(item: Object) -> str:
    if item.box:
        return " ".join(f"{value:.6g}" for value in item.box)
    return "without a box" if item.end is None else f"{item.start}-{item.end}"
