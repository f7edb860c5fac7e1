"""Find what a split has on both sides: people, recordings and copies of one picture."""

from itertools import combinations
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np

from hgdata.arrays import Flags, Ints
from hgdata.audit.recordings import (
    find_long_recordings,
    get_single_classes,
    split_at_class_changes,
)
from hgdata.errors import counted
from hgdata.manifest.columns import NONE, Coded, Columns, Parts
from hgdata.manifest.model import SUBSETS
from hgdata.report import MAX_EXAMPLES, Finding, Report

if TYPE_CHECKING:
    from hgdata.audit.relations import Relations

_MIN_MEAN_RUN_LENGTH = 5  # frames drawn at random form held-out runs of one or two

Shared = Literal["subject", "group", "duplicate"]

_NOUNS = {
    "subject": "subjects",
    "group": "groups (recordings or scenes)",
    "duplicate": "sets of duplicate or near-duplicate samples",
}


class Leak(msgspec.Struct):
    """`count` subjects, groups or sets of duplicates are in both subsets, in some fold."""

    split: str
    shared: Shared
    subsets: tuple[str, str]
    count: int
    samples: int  # of the second subset, summed over the folds
    examples: list[str]

    @property
    def text(self) -> str:
        return f"{self.split}: {_NOUNS[self.shared]} in both {' and '.join(self.subsets)}"


class LeakCoverage(msgspec.Struct):
    """How many of a dataset's samples each leakage check could be applied to."""

    samples: int
    with_subject: int
    with_group: int
    compared: int

    @classmethod
    def from_dataset(cls, columns: Columns, relations: Relations | None) -> LeakCoverage:
        groups = relations.get_groups(columns) if relations else columns.groups
        return cls(
            len(columns),
            int(np.count_nonzero(columns.subjects.codes != NONE)),
            int(np.count_nonzero(groups.codes != NONE)),
            int(np.count_nonzero(relations.is_compared)) if relations else 0,
        )

    def describe(self) -> list[str]:
        """Return a sentence on what was checked, followed by those of `describe_gaps`."""
        counts = {
            "subjects": self.with_subject,
            "groups and recordings": self.with_group,
            "near-duplicates": self.compared,
        }
        checked = [
            f"{name} ({count:,} of {self.samples:,} samples)"
            for name, count in counts.items()
            if count
        ]
        sentences = [f"Checked for leakage: {', '.join(checked)}."] if checked else []
        return sentences + self.describe_gaps()

    def describe_gaps(self) -> list[str]:
        """Return a sentence on each check that could not be applied to every sample."""
        sentences = []
        if missing := self.samples - self.with_subject:
            sentences.append(
                f"Not checked: {counted(missing, 'sample')} with no subject, so a person may be in "
                "two subsets."
            )
        if missing := self.samples - self.compared:
            sentences.append(
                f"Not checked: {counted(missing, 'sample')} whose media was not compared, so "
                "near-duplicates or frames of one video may be in two subsets."
            )
        return sentences


def find_leaks(
    columns: Columns,
    name: str,
    split: Parts,
    relations: Relations | None,
    *,
    allow_cuts: bool = True,
) -> list[Leak]:
    """Find the subjects, groups and duplicates that are in two subsets of one fold.

    Args:
        columns: The dataset.
        name: The name of the split.
        split: A row of subsets for each fold.
        relations: Inferred recordings and duplicates. None checks only the dataset's own columns.
        allow_cuts: Whether the recordings of `find_cut_recordings` may be in several subsets.
    """
    leaks: dict[tuple[Shared, int, int], Leak] = {}
    leaking: dict[tuple[Shared, int, int], Flags] = {}
    kinds: dict[Shared, Coded] = {"subject": columns.people, "group": columns.groups}
    for fold in split:
        if relations:
            is_cut = find_cut_recordings(columns, relations, fold, len(split))
            groups = relations.get_groups(columns)
            if allow_cuts:  # the crops of one frame remain a group
                groups = Coded(np.where(is_cut, columns.groups.codes, groups.codes), groups.names)
            kinds["group"] = groups
            kinds["duplicate"] = Coded(relations.get_duplicates(is_cut), columns.ids)
        for shared, coded in kinds.items():
            if (coded.codes == NONE).all():
                continue
            sizes = sizes_by_subset(coded, fold)
            for a, b in combinations(range(len(SUBSETS)), 2):
                if not (both := (sizes[:, a] > 0) & (sizes[:, b] > 0)).any():
                    continue
                if (key := (shared, a, b)) not in leaks:
                    codes = np.flatnonzero(both)[:MAX_EXAMPLES].tolist()
                    examples = [
                        _pair(columns, coded.codes == code, fold, a, b)
                        if shared == "duplicate"
                        else coded.name(code)
                        for code in codes
                    ]
                    leaks[key] = Leak(name, shared, (SUBSETS[a], SUBSETS[b]), 0, 0, examples)
                leaking[key] = leaking.get(key, both) | both
                leaks[key].count = int(leaking[key].sum())
                leaks[key].samples += int(sizes[both, b].sum())
    return sorted(leaks.values(), key=lambda leak: list(kinds).index(leak.shared))


def find_cut_recordings(
    columns: Columns, relations: Relations, fold: Parts, fold_count: int = 1
) -> Flags:
    """Mark the recordings that are too long to stay whole, and that `fold` cuts contiguously."""
    recordings, is_cut = relations.recordings, np.zeros(len(columns), bool)
    if not recordings.names:
        return is_cut
    is_assigned = fold != NONE
    part_count = max(len(np.unique(fold[is_assigned])), fold_count)
    is_long = np.zeros(len(columns), bool)
    for is_divided in is_assigned, is_assigned & (fold != SUBSETS.index("test")):
        rows = np.flatnonzero(is_divided)
        is_long |= find_long_recordings(columns, recordings, rows, part_count)
    classes = get_single_classes(columns)
    for frame_rows in recordings.list_frames(is_long & is_assigned):
        segment_count = len(split_at_class_changes(frame_rows, classes))
        subsets = fold[frame_rows]
        run_counts = np.bincount(subsets[np.flatnonzero(np.diff(subsets, prepend=NONE))])
        frame_counts = np.bincount(subsets)
        has_few_runs = run_counts <= segment_count
        has_long_runs = frame_counts >= _MIN_MEAN_RUN_LENGTH * run_counts
        is_contiguous = (has_few_runs | has_long_runs)[1:].all()  # train fills the gaps
        is_cut[frame_rows] = is_contiguous and np.count_nonzero(frame_counts) > 1
    return is_cut


def count_cut_recordings(
    columns: Columns, name: str, split: Parts, relations: Relations, report: Report
) -> None:
    """Warn of the long recordings that `split` cuts, since their subsets share a scene."""
    recordings = relations.recordings
    is_cut = np.zeros(len(columns), bool)
    for fold in split:
        is_cut |= find_cut_recordings(columns, relations, fold, len(split))
    text = f"{name}: long recordings cut into contiguous runs, so the subsets share their scene"
    names = [recordings.names[index] for index in np.unique(recordings.indices[is_cut])]
    report.count_each(Finding("warning", "recording-cut", text), names)


def count_leaks(leaks: list[Leak], kind: Literal["error", "warning"], report: Report) -> None:
    for leak in leaks:
        finding = Finding(kind, f"{leak.shared}-leak", leak.text)
        report.count(finding, *leak.examples, times=leak.count)


def sizes_by_subset(coded: Coded, fold: Parts) -> Ints:
    """For each name, its samples in each subset, and last those in none."""
    width, height = len(SUBSETS) + 1, len(coded.names) + 1
    cells = np.bincount((coded.codes + 1) * width + fold + 1, minlength=width * height)
    return np.roll(cells.reshape(height, width)[1:], -1, 1)


def _pair(columns: Columns, members: Flags, fold: Parts, a: int, b: int) -> str:
    return " ~ ".join(columns.id(int(np.argmax(members & (fold == side)))) for side in (a, b))
