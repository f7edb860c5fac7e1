"""Detect whether a VOC dataset counts pixels from 0 or from 1, by the tool that wrote it."""

import re
from collections import Counter

from hgdata.files import peek_text
from hgdata.formats.scan import Scan
from hgdata.formats.tree import sample_evenly
from hgdata.report import Finding, log

_MAX_SAMPLED_FILES = 100
_HEAD_BYTES = 4096
_BOX_TAG = re.compile("<bndbox", re.IGNORECASE)
_ZERO_BASED_WRITERS = {
    "CVAT": re.compile(
        r"<database>Unknown</database>\s*<annotation>Unknown</annotation>\s*<image>Unknown<"
    ),
    "labelImg": re.compile(r"<path[\s/>].*<database>Unknown</database>", re.DOTALL),
    "FiftyOne": re.compile(r"</path>\s*<source>\s*<database></database>\s*</source>"),
    # hgdata's exports keep <owner>, but count from 1 and always name the directory JPEGImages.
    "Label Studio": re.compile(
        r"<folder>(?!JPEGImages<).*<name>Label Studio</name>\s*</owner>", re.DOTALL
    ),
}

MIXED_WRITERS = Finding(
    "warning",
    "voc-mixed-writers",
    "sampled VOC files whose writer counts pixels differently from the majority's",
)


def detect_offset(scan: Scan) -> bool:
    """Return whether to subtract 1 from `xmin` and `ymin`, and log the choice.

    The majority of the files with boxes decides for all. A tool that only re-saves a file adds
    its signature without moving the boxes, so a rule per file would be wrong.
    """
    writer_by_path: dict[str, str | None] = {}
    for path in sample_evenly(scan.annotation_paths("xml"), _MAX_SAMPLED_FILES):
        head = peek_text(scan.tree.prefix + path, _HEAD_BYTES)
        if _BOX_TAG.search(head):
            writer_by_path[path] = _find_zero_based_writer(head)
    writer_counts = Counter(filter(None, writer_by_path.values()))
    is_zero_based = writer_counts.total() * 2 > len(writer_by_path)
    minority = [path for path, writer in writer_by_path.items() if bool(writer) != is_zero_based]
    scan.report.count_each(MIXED_WRITERS, minority)
    if is_zero_based:
        log.warning(
            "info: VOC pixels are counted from 0, as %s writes them (override: --voc-offset)",
            writer_counts.most_common(1)[0][0],
        )
    elif writer_by_path:
        log.warning(
            "info: VOC pixels are counted from 1, as in the devkit (override: --no-voc-offset)"
        )
    return not is_zero_based


def _find_zero_based_writer(text: str) -> str | None:
    """Return the name of the zero-based tool whose signature is in `text`, if there is one."""
    return next(
        (name for name, pattern in _ZERO_BASED_WRITERS.items() if pattern.search(text)), None
    )
