"""Make the split that a plan asks for."""

from typing import Any, NamedTuple

import msgspec
import numpy as np

from hgdata.arrays import Ints
from hgdata.audit.recordings import find_long_recordings
from hgdata.audit.relations import Relations, find_relations, is_worth_comparing
from hgdata.choices import GroupBy
from hgdata.errors import DataError, UsageError
from hgdata.limits import MAX_FOLDS, MAX_SPLIT_ROWS
from hgdata.manifest.columns import NONE, Columns, Parts
from hgdata.manifest.model import OFFICIAL, SUBSETS
from hgdata.report import Finding, Report
from hgdata.splitting.copies import TOO_ALIKE, without_too_large
from hgdata.splitting.dividing import Divider
from hgdata.splitting.plan import Plan
from hgdata.splitting.runs import Grouping, cut_recordings
from hgdata.splitting.units import count_namesakes

_TRAIN, _VAL, _TEST = range(len(SUBSETS))

LEFT_OUT = Finding("warning", "no-subject", "samples with no subject, put in no subset")
NO_SUBJECT = Finding(
    "warning", "no-subject", "samples with no subject, whose people may be on both sides"
)
BY_GROUP = Finding(
    "warning",
    "by-group",
    "splits whose sizes whole subjects cannot meet (--group-by subject puts people first)",
)
POOLED = Finding(
    "warning", "test-enlarged", "samples drawn as test, besides the official test part that stays"
)
RATIOS_MISSED = Finding(
    "warning", "ratios-missed", "splits over two points from their ratios, to avoid a leak"
)


class Split(NamedTuple):
    folds: Parts
    grouped_by: GroupBy
    whole: tuple[str, ...]
    kept: list[str]  # the official subsets that were left as they are
    relations: Relations | None  # None if the media was not read

    def settings(self, plan: Plan) -> dict[str, Any]:
        """For the history."""
        asked = msgspec.structs.asdict(plan) | {"keep": self.kept, "group_by": self.grouped_by}
        # Training treats "none" as a deliberate split by frame, unless it was only the default.
        asked["is_default_grouping"] = plan.group_by is None and self.grouped_by == "none"
        return {key: value for key, value in asked.items() if value or key == "seed"}


def make_split(columns: Columns, plan: Plan, report: Report) -> Split:
    if plan.group_by == "subject":
        _check_names(columns, plan, columns.subjects.codes)
    base, rows, kept = _fixed_and_free(columns, plan)
    lacking = rows[columns.subjects.codes[rows] == NONE]
    if plan.counts_subjects:
        rows = rows[columns.subjects.codes[rows] != NONE]
    if not len(rows):
        raise DataError(f"The official train part of {columns.name} has nothing to divide.")
    count = _count_folds(columns, plan, rows)
    shares = list(plan.shares.values()) or [1] * count
    relations, duplicates = None, None
    grouping = Grouping(columns.groups.codes, np.full(len(columns), NONE))
    is_cut = np.zeros(len(columns), bool)
    if not plan.counts_subjects and plan.group_by != "none" and is_worth_comparing(columns):
        relations = find_relations(columns, report)
        is_cut[rows] = find_long_recordings(columns, relations.recordings, rows, len(shares))[rows]
        if plan.group_by != "group":  # such a recording stays whole with its subject
            is_cut &= columns.subjects.codes == NONE
        grouping = cut_recordings(columns, relations, is_cut, shares, plan.seed)
        duplicates = relations.get_duplicates(is_cut)
        if relations.is_compared.any() or (duplicates != NONE).any():
            largest_share = max(shares) / sum(shares)
            duplicates = without_too_large(columns, duplicates, rows, largest_share, report)
        else:
            duplicates = None
    if plan.group_by == "group":
        _check_names(columns, plan, grouping.groups)
    divider = Divider(columns, plan, grouping, duplicates, count)
    division = divider.divide(rows, shares, "fold" if plan.folds else "subset")
    if division.by == "subject":
        finding = LEFT_OUT if plan.counts_subjects else NO_SUBJECT
        report.count_each(finding, columns.ids_of(lacking))
        count_namesakes(columns, report)
    elif plan.group_by is None and len(lacking) < len(rows):
        report.count(BY_GROUP, plan.name)
    if division.miss and plan.shares:
        report.count(RATIOS_MISSED, plan.name)

    folds = np.tile(base, (count, 1))
    held_out = _VAL if "test" in kept and not plan.carve else _TEST
    for number, fold in enumerate(folds):
        if plan.folds:
            fold[rows] = np.where(division.parts == number, held_out, _TRAIN)
        else:
            fold[rows] = np.array([SUBSETS.index(name) for name in plan.shares])[division.parts]
        if plan.carve:
            train = np.flatnonzero(fold[rows] == _TRAIN)
            fold[rows[train]] = divider.carve(rows, division, train, list(plan.carve.values()))
    if "test" in kept:
        report.count(POOLED, times=int(np.count_nonzero(folds[0, rows] == _TEST)))
    whole = division.units.whole
    is_all_compared = relations is not None and relations.is_compared[rows].all()
    if TOO_ALIKE.code in report.notes or not is_all_compared or is_cut.any():
        whole = tuple(name for name in whole if name != "duplicates")
    if is_cut.any():
        whole = tuple("contiguous runs of frames" if name == "groups" else name for name in whole)
    return Split(folds, division.by, whole, kept, relations)


def _check_names(columns: Columns, plan: Plan, codes: Ints) -> None:
    by = plan.group_by
    if (codes == NONE).all():
        raise DataError(
            f"{columns.name} names no {by}s, so {plan.name} cannot keep them apart. If its paths "
            f"tell them, import or read them with a --pattern such as '{{{by}}}/{{label}}/*.jpg'."
        )


def _fixed_and_free(columns: Columns, plan: Plan) -> tuple[Parts, Ints, list[str]]:
    """The subsets that stay as the official split has them, the rows to divide, and which stay."""
    keep, has_official = plan.keep, OFFICIAL in columns.split_names
    if keep is None:
        is_merged = any(step.get("step") == "merge" for step in columns.about.history)
        keep = ("test",) if is_merged and has_official else ()
    if not keep:
        return np.full(len(columns), NONE, np.int8), np.arange(len(columns)), []
    if not has_official:
        raise UsageError(
            f"{columns.name} came with no split, so there is no part to keep. Use --ratios alone."
        )
    official = columns.split(OFFICIAL)[0]
    stays = np.isin(official, [NONE, *map(SUBSETS.index, keep)])
    kept = [name for name in keep if (official == SUBSETS.index(name)).any()]
    return np.where(stays, official, np.int8(NONE)), np.flatnonzero(~stays), kept


def _count_folds(columns: Columns, plan: Plan, rows: Ints) -> int:
    if plan.folds == "subjects":
        count = max(int(np.count_nonzero(np.bincount(columns.people.codes[rows]))), 2)
    else:
        count = plan.folds or 1
    if count > MAX_FOLDS or count * len(columns) > MAX_SPLIT_ROWS:
        raise UsageError(
            f"{count:,} folds of {len(columns):,} samples are over the limit of {MAX_FOLDS:,} "
            f"folds, or of {MAX_SPLIT_ROWS:,} samples times folds. Ask for fewer with --folds."
        )
    return count
