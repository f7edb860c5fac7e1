"""Find the subjects and groups that scored samples share with a model's training samples."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hgdata.audit.leaks import Leak, LeakCoverage, find_leaks
from hgdata.audit.relations import MAX_SAMPLES_ALWAYS_COMPARED, find_relations
from hgdata.manifest.columns import NONE, Columns
from hgdata.manifest.model import SUBSETS, Manifest
from hgdata.report import Report


class FoldIds(NamedTuple):
    """The ids of the samples that one model was trained on, and of those that it is scored on."""

    train: Set[str]
    scored: Set[str]


def find_scored_leaks(
    manifest: Manifest, split: str, subset: str, folds: Sequence[FoldIds]
) -> tuple[list[Leak], LeakCoverage | None]:
    """Return the leakage between training and scored samples, and what could be checked.

    `manifest` contains the samples of both, and leakage is summed over `folds`. `split` and
    `subset` only label the result. The media of a large dataset is not read, since that would take
    far longer than the evaluation.
    """
    if not any(fold.train for fold in folds):
        return [], None
    ids = [sample.id for sample in manifest.samples]
    assignments = np.full((len(folds), len(ids)), NONE, np.int8)
    for row, fold in zip(assignments, folds, strict=True):
        row[np.fromiter(map(fold.train.__contains__, ids), bool)] = SUBSETS.index("train")
        row[np.fromiter(map(fold.scored.__contains__, ids), bool)] = SUBSETS.index("test")
    columns, relations = Columns(manifest), None
    if len(columns) <= MAX_SAMPLES_ALWAYS_COMPARED:
        relations = find_relations(columns, Report())
    leaks = find_leaks(columns, split, assignments, relations, allow_cuts=False)
    coverage = LeakCoverage.from_dataset(columns, relations)
    return [replace(leak, subsets=("train", subset)) for leak in leaks], coverage
