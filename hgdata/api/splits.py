"""`hgdata.split`."""

import os
from pathlib import Path
from typing import Unpack

from hgdata.api.opening import DatasetLike, PathLike, Reading, read_columns
from hgdata.choices import GroupBy
from hgdata.formats.naming import safe_name
from hgdata.manifest.selection import choose_split
from hgdata.splitting.plan import Ratios, plan_for
from hgdata.splitting.result import SplitResult, describe
from hgdata.splitting.saving import add_split, check_lists, check_split_name, write_lists
from hgdata.workers import bulk_work


def split(
    dataset: DatasetLike | None = None,
    *,
    protocol: PathLike | None = None,
    ratios: Ratios | None = None,
    folds: int | None = None,
    carve_val: float | None = None,
    keep_test: bool | None = None,
    group_by: GroupBy | None = None,
    name: str | None = None,
    out: PathLike | None = None,
    seed: int = 0,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Unpack[Reading],
) -> SplitResult:
    """Add a split to a stored dataset. For raw files, or with `out`, write it as id lists.

    With `out` and no way to split, the lists are those of the dataset's split `name`.
    """
    asked = protocol, ratios, folds, carve_val, keep_test, group_by
    only_writes = out is not None and all(each is None for each in asked)
    plan = None if only_writes else plan_for(*asked, name, seed)
    lists = None if out is None else Path(os.path.expanduser(out))
    with bulk_work(reading.get("workers")):
        columns, report = read_columns(dataset, reading)
        if plan and columns.folder:
            check_split_name(plan.name)
        elif plan and not lists:
            lists = Path(safe_name(f"{columns.name}-{plan.name}"))
        if lists:
            check_lists(lists, overwrite=overwrite)
        if plan:
            from hgdata.splitting.making import make_split

            made = make_split(columns, plan, report)
            parts = made.folds
            result = describe(columns, plan.name, parts, made.relations, report)
            result.grouped_by, result.seed = made.grouped_by, seed
            result.kept_whole, result.kept_official = list(made.whole), made.kept
            if columns.folder:
                step = {"step": "split", **made.settings(plan)}
                result.path = add_split(columns, parts, step, overwrite=overwrite, dry_run=dry_run)
        else:
            name = choose_split(columns.about, columns.split_names, name, required=True)
            parts = columns.split(name)
            result = describe(columns, name, parts, None, report)
        if lists and not dry_run:
            write_lists(columns, parts, lists, overwrite=overwrite)
    result.out, result.notes, result.dry_run = lists, report.announce(), dry_run
    return result
