"""What is said of a split: its sizes, what it keeps whole, and what it has on both sides."""

from pathlib import Path

import msgspec

from hgdata.audit.leaks import (
    Leak,
    LeakCoverage,
    count_cut_recordings,
    find_leaks,
    sizes_by_subset,
)
from hgdata.audit.relations import Relations
from hgdata.audit.tally import count_absent, count_unlabelled
from hgdata.choices import GroupBy
from hgdata.manifest.columns import Columns, Parts, subset_sizes
from hgdata.manifest.model import SUBSETS
from hgdata.report import Note, Report


class SplitResult(msgspec.Struct):
    """`folds` has the samples of each subset, and `subjects` its people, for each fold."""

    dataset: str
    name: str
    folds: list[dict[str, int]]
    subjects: list[dict[str, int]]
    leaks: list[Leak]
    coverage: LeakCoverage
    notes: list[Note] = []
    grouped_by: GroupBy | None = None  # None for a split that was only written out
    kept_whole: list[str] = []
    kept_official: list[str] = []
    seed: int | None = None
    path: Path | None = None  # of the table in the manifest
    out: Path | None = None  # of the id lists
    dry_run: bool = False


def describe(
    columns: Columns, name: str, split: Parts, relations: Relations | None, report: Report
) -> SplitResult:
    leaks = find_leaks(columns, name, split, relations)
    if relations:
        count_cut_recordings(columns, name, split, relations, report)
    count_absent(columns, name, split, report)
    count_unlabelled(columns, name, split, report)
    people = ((sizes_by_subset(columns.people, fold) > 0).sum(0).tolist() for fold in split)
    subjects = [{s: n for s, n in zip(SUBSETS, counts, strict=False) if n} for counts in people]
    coverage = LeakCoverage.from_dataset(columns, relations)
    return SplitResult(
        columns.name, name, list(map(subset_sizes, split)), subjects, leaks, coverage
    )
