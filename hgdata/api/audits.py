"""`hgdata.check`, `hgdata.stats` and `hgdata.diff`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from hgdata.api.opening import DatasetLike, PathLike, Reading, read_columns, read_several
from hgdata.errors import UsageError
from hgdata.limits import MAX_PICTURES
from hgdata.manifest.selection import (
    NO_SPLIT,
    choose_fold_number,
    choose_split,
    get_default_split,
    get_output_fold,
    select_fold_of_each,
)
from hgdata.workers import bulk_work

if TYPE_CHECKING:
    from hgdata.audit.checking import CheckResult
    from hgdata.audit.comparing.differences import DiffResult
    from hgdata.audit.statistics import Stats


def check(
    dataset: DatasetLike | None = None,
    *,
    split: str | None = None,
    deep: bool = False,
    quick: bool = False,
    **reading: Unpack[Reading],
) -> CheckResult:
    """Find faults in media and labels, and leaks in `split` or in every split. See `ok`."""
    if deep and quick:
        raise UsageError("Give only one of --deep and --quick.")
    with bulk_work(reading.get("workers")):
        columns, report = read_columns(dataset, reading | {"skip_bad": True})
        from hgdata.audit.checking import check_columns
        from hgdata.audit.inspecting import Depth

        names = columns.split_names
        if split is not None:
            names = [] if split == NO_SPLIT else [choose_split(columns.about, names, split)]
        depth = Depth.EVERYTHING if deep else Depth.HEADERS if quick else Depth.THUMBNAILS
        return check_columns(columns, names, depth, report)


def stats(
    dataset: DatasetLike | None = None,
    *,
    split: str | None = None,
    fold: int | None = None,
    html: PathLike | None = None,
    pictures: int = 36,
    quick: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    **reading: Unpack[Reading],
) -> Stats:
    """Count by class, subset and subject. With `html`, also check the data and write a page."""
    if not 0 <= pictures <= MAX_PICTURES:
        raise UsageError(f"--pictures takes 0 to {MAX_PICTURES:,}.")
    page = None if html is None else Path(os.path.expanduser(html))
    if page:
        from hgdata.audit.page.rendering import check_page

        check_page(page, overwrite=overwrite)
    with bulk_work(reading.get("workers")):
        columns, report = read_columns(dataset, reading)
        from hgdata.audit.statistics import count_all

        names = columns.split_names
        split = split or get_default_split(columns.about, names) or NO_SPLIT
        name = choose_split(columns.about, names, split)
        fold = get_output_fold(columns.about, name) if fold is None else fold
        folds = 1 if name == NO_SPLIT else len(columns.split(name))
        number = choose_fold_number(name, folds, fold or 0)
        result = count_all(
            columns, None if name == NO_SPLIT else name, number if folds > 1 else None
        )
        if page:
            from hgdata.audit.checking import check_columns
            from hgdata.audit.inspecting import Depth
            from hgdata.audit.page.rendering import write_page

            depth = Depth.HEADERS if quick else Depth.THUMBNAILS
            checked = check_columns(columns, [result.split] if result.split else [], depth, report)
            write_page(page, columns, result, checked, pictures, seed)
    result.html, result.notes = page, report.announce()
    return result


def diff(
    a: DatasetLike,
    b: DatasetLike,
    *,
    tolerance: float = 0.5,
    split: str | None = None,
    fold: int | None = None,
    pictures: bool = False,
    **reading: Unpack[Reading],
) -> DiffResult:
    """Compare two datasets in any formats. `tolerance` is in pixels. See `equal`."""
    from hgdata.audit.comparing.differences import compare
    from hgdata.audit.comparing.matching import Side, align_sides

    if not 0 <= tolerance < float("inf"):
        raise UsageError("--tolerance takes a number of pixels, 0 or more.")
    with bulk_work(reading.get("workers")):
        manifests, report = read_several([a, b], reading)
        first, second = select_fold_of_each(manifests, split, fold)
        sides = align_sides(Side(manifests[0], first.subsets), Side(manifests[1], second.subsets))
        result = compare(*sides, tolerance, report, pictures=pictures)
    result.split_a, result.fold_a = first.name, first.fold_index
    result.split_b, result.fold_b = second.name, second.fold_index
    return result
