"""Count findings about samples, and remember which samples they were."""

from collections.abc import Sequence

import numpy as np

from hgdata.arrays import Ints
from hgdata.manifest.columns import Columns
from hgdata.report import MAX_EXAMPLES, Finding, Report


class Findings:
    def __init__(self, columns: Columns, report: Report) -> None:
        self.columns, self.report = columns, report
        self.flagged: dict[str, list[str]] = {}

    def flag(self, finding: Finding, rows: Ints, details: Sequence[str] = ()) -> None:
        """One case for each of `rows`. `details` follow the ids of the first few."""
        if not len(rows):
            return
        ids = self.columns.ids_of(rows[:MAX_EXAMPLES])
        examples = [id_ + detail for id_, detail in zip(ids, details, strict=False)] or ids
        self.report.count(finding, *examples, times=len(rows))
        self.flagged.setdefault(finding.code, []).extend(self.columns.ids_of(np.unique(rows)))
