"""Hold out a validation subset for the trainers that need one, where a split has none."""

import numpy as np

from hgdata.audit.leaks import count_cut_recordings, find_cut_recordings, find_leaks
from hgdata.choices import GroupBy
from hgdata.errors import DataError
from hgdata.manifest.columns import NONE, Columns, Parts
from hgdata.manifest.model import SUBSETS, Manifest
from hgdata.report import Finding, Report
from hgdata.splitting.making import Split, make_split
from hgdata.splitting.plan import Plan

_TRAIN, _VAL = SUBSETS.index("train"), SUBSETS.index("val")
_RATIOS = {"train": 9, "val": 1}
_GROUPINGS: tuple[GroupBy | None, ...] = ("subject", None, "group", "none")  # strictest first

VALIDATION_LEAKS = Finding(
    "warning",
    "val-shares",
    "held-out val subsets that share a subject, recording or image with train",
)


def hold_out_validation(train: Manifest, report: Report, seed: int = 0) -> set[str]:
    """Choose about a tenth of the training samples, as `hgdata split` would.

    With a single subject the tenth is chosen by recording, and with a single group by sample.

    Args:
        train: The samples of the train subset.
        report: Receives a warning if the tenth shares a subject or recording with the rest.
        seed: The seed of the split.

    Returns:
        The ids of the validation samples.

    Raises:
        DataError: If there is only one sample.
    """
    columns = Columns(train)
    for group_by in _GROUPINGS:
        plan = Plan("val", _RATIOS, group_by=group_by, keep=(), seed=seed)
        try:
            split = make_split(columns, plan, Report())
        except DataError:
            continue
        fold = _return_duplicates_to_train(columns, split)
        leaks = find_leaks(columns, plan.name, fold[None], split.relations)
        report.count(VALIDATION_LEAKS, times=bool(leaks) or group_by == "none")
        if split.relations:
            count_cut_recordings(columns, plan.name, fold[None], split.relations, report)
        return set(columns.ids_of(np.flatnonzero(fold == _VAL)))
    raise DataError(f"{train.name} has one train sample, too few to hold out a val subset.")


def _return_duplicates_to_train(columns: Columns, split: Split) -> Parts:
    """Move to train the val samples that have duplicates there, unless val would be empty."""
    fold: Parts = split.folds[0]
    if not split.relations:
        return fold
    sets = split.relations.get_duplicates(find_cut_recordings(columns, split.relations, fold))
    is_in_train = np.isin(sets, sets[(fold == _TRAIN) & (sets != NONE)])
    repaired = np.where(is_in_train, np.int8(_TRAIN), fold)
    return repaired if (repaired == _VAL).any() else fold
