"""Count classes by subset, and tell which a subset lacks."""

import numpy as np

from hgdata.arrays import Ints
from hgdata.audit.leaks import sizes_by_subset
from hgdata.manifest.columns import NONE, Coded, Columns, Parts
from hgdata.manifest.model import SUBSETS
from hgdata.report import Finding, Report


def class_sizes(columns: Columns, fold: Parts) -> tuple[Ints, Ints]:
    """For each class and subset, the samples with that label, and the objects."""
    samples = sizes_by_subset(Coded(columns.labels, columns.classes), fold)
    objects = sizes_by_subset(Coded(columns.object_labels, columns.classes), fold[columns.owners])
    return samples, objects


def count_absent(columns: Columns, name: str, split: Parts, report: Report) -> None:
    """Classes, and the sources of a merged dataset, that one subset has and another lacks."""
    sources = list(columns.about.sources)
    absent: dict[tuple[str, int], dict[str, None]] = {}
    for fold in split:
        is_used = np.bincount(fold + 1, minlength=len(SUBSETS) + 1)[1:] > 0
        samples, objects = class_sizes(columns, fold)
        kinds = {"class": (samples + objects, columns.classes)}
        if len(sources) > 1:
            kinds["source"] = sizes_by_subset(Coded(columns.sources, sources), fold), sources
        for noun, (all_sizes, names) in kinds.items():
            sizes = all_sizes[:, : len(SUBSETS)]
            lacks = (sizes == 0) & sizes.any(1, keepdims=True) & is_used
            for subset, code in np.argwhere(lacks.T).tolist():
                absent.setdefault((noun, subset), {})[names[code]] = None
    for (noun, subset), names_absent in absent.items():
        where = f"{SUBSETS[subset]}{' in some fold' if len(split) > 1 else ''}"
        text = f"{name}: {'classes' if noun == 'class' else 'sources'} absent from {where}"
        report.count_each(Finding("warning", f"{noun}-absent", text), names_absent)


def count_unlabelled(columns: Columns, name: str, split: Parts, report: Report) -> None:
    """In a source that labels whole samples. Elsewhere, a sample with nothing is background."""
    if (bare := columns.main_classes == NONE).any():
        bare &= np.isin(columns.sources, columns.sources[columns.labels != NONE])
        for index, subset in enumerate(SUBSETS):
            rows = np.flatnonzero(bare & (split == index).any(0))
            finding = Finding("warning", "unlabelled", f"{name}: samples in {subset} with no label")
            report.count_each(finding, columns.ids_of(rows))
