"""The sets of near-duplicates that a split or a merge keeps on one side."""

import numpy as np

from hgdata.arrays import Ints
from hgdata.audit.sets import only, set_sizes
from hgdata.manifest.columns import Columns
from hgdata.report import Finding, Report

_SMALL_SET = 4

TOO_ALIKE = Finding(
    "warning",
    "too-alike",
    "near-duplicates that are not kept on one side, as they are most of their class",
)


def without_too_large(
    columns: Columns, alike: Ints, rows: Ints, largest_share: float, report: Report
) -> Ints:
    """Less the sets that hold more of their class, among these rows, than any subset should."""
    sets, classes, most = alike[rows], columns.main_classes[rows] + 1, max(largest_share, 0.5)
    _, pairs = np.unique((sets + 1) * (classes.max() + 1) + classes, return_inverse=True)
    in_class, size = set_sizes(pairs), set_sizes(sets)
    is_its_class = (in_class > most * set_sizes(classes)) & (2 * in_class > size)
    too_large = sets[(is_its_class & (size > _SMALL_SET)) | (size > max(most * len(rows), 1))]
    released = rows[np.isin(sets, too_large)]
    report.count_each(TOO_ALIKE, columns.ids_of(released))
    return only(alike, ~np.isin(alike, too_large))
