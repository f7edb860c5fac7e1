"""Tell whether matched samples show the same picture."""

import numpy as np

from hgdata.audit.comparing.matching import Side
from hgdata.audit.inspecting import Depth, inspect_media
from hgdata.manifest.model import Sample
from hgdata.report import Finding, Report

_MAX_GREY_GAP = 12

UNREAD = Finding(
    "warning", "pictures-not-compared", "samples whose media one side lacks or cannot read"
)


def other_pictures(
    a: Side, b: Side, pairs: list[tuple[Sample, Sample]], report: Report
) -> tuple[list[str], int]:
    """Their ids in A, and how many were compared. A re-encoded image is the same picture."""
    items = [
        (path, pair[index]) if (path := side.manifest.media_path(pair[index])) else None
        for index, side in enumerate((a, b))
        for pair in pairs
    ]
    media, count = inspect_media(items, Depth.THUMBNAILS), len(pairs)
    ours, theirs = media.digests[:count], media.digests[count:]
    read = (ours != b"") & (theirs != b"")
    report.count_each(UNREAD, [pairs[row][0].id for row in np.flatnonzero(~read)])
    rows = np.flatnonzero(read & (ours != theirs))
    before, after = media.thumbnails[rows], media.thumbnails[rows + count]
    gaps = np.abs(before.astype(np.int16) - after).max(1)
    changed = zip((pairs[row][0] for row in rows), gaps > _MAX_GREY_GAP, strict=True)
    return [s.id for s, differs in changed if differs or s.kind != "image"], int(read.sum())
