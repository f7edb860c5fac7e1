"""What a derived sample takes from its parent."""

from typing import Any

from hgdata.manifest.ground_truth import UNITED_BOX
from hgdata.manifest.model import Fold, Object, Sample
from hgdata.media.clips import FILE_FRAMES, PIXEL_ASPECT_RATIO
from hgdata.report import Finding, Report

BOXES_IN_EXTRA = (UNITED_BOX, "person_box", "parent_window")
_OF_THE_OLD_MEDIA = {*BOXES_IN_EXTRA, FILE_FRAMES, PIXEL_ASPECT_RATIO, "parent_frames"}

MASK_LOST = Finding("loss", "masks-dropped", "RLE masks, which are not carried over")
IGNORED = Finding("loss", "ignored", "boxes or gestures marked crowd or difficult, left out")


def child_of(parent: Sample, tail: str, path: str, size: int, label: str, **extra: Any) -> Sample:
    inherited = {k: v for k, v in (parent.extra or {}).items() if k not in _OF_THE_OLD_MEDIA}
    child = Sample(f"{parent.id}#{tail}", parent.source, path, size, size, [], label=label)
    child.subject, child.group, child.parent_id = parent.subject, parent.group, parent.id
    child.extra = inherited | extra
    return child


def count_masks(parent: Sample, carried: list[Object], report: Report) -> None:
    masks = sum("segmentation" in each.extra for each in carried if each.extra)
    report.count(MASK_LOST, parent.path, times=masks)


def inherited(folds: list[Fold], children: list[Sample]) -> list[Fold]:
    return [{s.id: fold[s.parent_id] for s in children if s.parent_id in fold} for fold in folds]
