"""Compare what a dataset holds with what a writer keeps."""

from collections import Counter
from collections.abc import Iterable
from enum import Flag, auto
from typing import Any

from hgdata.manifest.ground_truth import IGNORE_IN_EVAL, TWO_HANDED, UNITED_BOX
from hgdata.manifest.model import Sample
from hgdata.media.clips import FILE_FRAMES, PIXEL_ASPECT_RATIO
from hgdata.report import MAX_EXAMPLES, Finding, Report


class Holds(Flag):
    """What a format can keep besides images and class names."""

    BOXES = auto()
    OUTLINES = auto()
    MASKS = auto()
    KEYPOINTS = auto()
    IGNORE = auto()
    SCORES = auto()
    OBJECT_ATTRIBUTES = auto()
    IMAGE_LABELS = auto()
    SUBJECTS = auto()
    IMAGE_ATTRIBUTES = auto()


# Keys that tools add for their own accounting; to count them would bury the real losses.
BOOKKEEPING = frozenset(
    [
        "area",
        "iscrowd",
        "ignore",
        "difficult",
        "segmentation",
        "license",
        "flickr_url",
        "coco_url",
        "date_captured",
        "source",
        "owner",
        FILE_FRAMES,
        IGNORE_IN_EVAL,
        PIXEL_ASPECT_RATIO,
        TWO_HANDED,
        UNITED_BOX,
        "parent_frames",
        "parent_window",
    ]
)

_LOSSES = {
    Holds.BOXES: ("boxes", "boxes not written"),
    Holds.OUTLINES: ("outlines", "outlines not written (COCO and YOLO's --task segment hold them)"),
    Holds.MASKS: ("masks", "RLE masks not written (COCO holds them)"),
    Holds.KEYPOINTS: (
        "keypoints",
        "keypoint sets not written (COCO and YOLO's --task pose hold them)",
    ),
    Holds.IGNORE: ("ignore-flags", "crowd or difficult boxes written as ordinary ones"),
    Holds.SCORES: ("scores", "scores not written"),
    Holds.OBJECT_ATTRIBUTES: ("object-attributes", "objects whose attributes are not written"),
    Holds.IMAGE_LABELS: ("image-labels", "whole-image labels not written"),
    Holds.SUBJECTS: ("subjects", "samples whose subject and group are not written"),
    Holds.IMAGE_ATTRIBUTES: ("image-attributes", "samples whose attributes are not written"),
}


def count_losses(samples: list[Sample], holds: Holds, report: Report) -> None:
    if not ~holds:
        return
    # Most objects are a bare box, which every format but class folders holds.
    objects = [
        each
        for sample in samples
        for each in sample.objects
        if each.extra or each.ignore or each.outlines or each.keypoints or each.score is not None
    ]
    extras = [each.extra for each in objects if each.extra]
    counters = {
        Holds.BOXES: lambda: sum(1 for sample in samples for each in sample.objects if each.box),
        Holds.OUTLINES: lambda: len([1 for each in objects if each.outlines]),
        Holds.MASKS: lambda: len([1 for extra in extras if "segmentation" in extra]),
        Holds.KEYPOINTS: lambda: len([1 for each in objects if each.keypoints]),
        Holds.IGNORE: lambda: len([1 for each in objects if each.ignore and Holds.BOXES in holds]),
        Holds.SCORES: lambda: len([1 for each in objects if each.score is not None]),
        Holds.IMAGE_LABELS: lambda: len([1 for sample in samples if sample.label]),
        Holds.SUBJECTS: lambda: len([1 for sample in samples if sample.subject or sample.group]),
    }
    for feature in ~holds:
        finding = Finding("loss", *_LOSSES[feature])
        if feature in counters:
            report.count(finding, times=counters[feature]())
        elif feature is Holds.OBJECT_ATTRIBUTES:
            _count_attributes(extras, finding, report)
        else:
            _count_attributes([sample.extra for sample in samples if sample.extra], finding, report)


def _count_attributes(extras: Iterable[dict[str, Any]], finding: Finding, report: Report) -> None:
    real = [extra for extra in extras if not BOOKKEEPING.issuperset(extra)]
    keys = Counter(key for extra in real for key in extra if key not in BOOKKEEPING)
    report.count(finding, *(key for key, _ in keys.most_common(MAX_EXAMPLES)), times=len(real))
