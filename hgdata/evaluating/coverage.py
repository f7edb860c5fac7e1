"""Determine which subset a set of predictions belongs to."""

from collections.abc import Hashable, Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from hgdata.boxes import overlap
from hgdata.choices import ALL, USUAL_IOU
from hgdata.errors import HgdataError, UsageError, counted
from hgdata.evaluating.parts import DEFAULT_SUBSETS, list_subsets, select_subset
from hgdata.evaluating.sources import Source
from hgdata.manifest.model import Sample
from hgdata.report import Finding, Report
from hgdata.scoring.part import Part

_MIN_COVERAGE = 0.5  # of a subset's labelled samples; a detector may find nothing in the others
_MAX_COMPARED_IMAGES = 1000
_MIN_Z_SCORE = 3


class Coverage(NamedTuple):
    """The predictions' keys (ids or file names) that resolve in one subset, and their samples."""

    part: Part
    keys: set[Hashable]
    sample_ids: set[str]
    fraction: float


def resolve_subset(
    source: Source, part: Part, split: str | None, subset: str | None, report: Report
) -> Part:
    """Return the subset of `part`'s fold that the predictions of `source` belong to.

    `split` and `subset` are the requested values; `part` is what they or the defaults select.
    Raises UsageError if the predictions contradict `subset`, or if it is None and they do not
    determine one.
    """
    if not source.locate or part.subset == ALL or part.is_one_of_several:
        return part
    coverages = list(_measure_coverages(source, part))
    key_count = len(set[Hashable]().union(*(coverage.keys for coverage in coverages)))
    if not key_count:
        return part  # The file is empty, or reading it reports the unknown keys.
    candidates = [coverage for coverage in coverages if len(coverage.keys) == key_count]
    if len(candidates) > 1:
        candidates = _filter_by_matches(source, candidates, part, report)
    if subset:
        selected = _check_requested(source.name, subset, coverages, candidates)
    else:
        selected = _infer_subset(source.name, part.subset, coverages, candidates)
    if split is None:
        _check_other_splits(source.name, selected, [selected] if candidates else coverages)
    if selected.part.subset != part.subset:
        text = f"the predictions belong to {selected.part.subset}, so that subset is scored"
        report.count(Finding("info", "subset-inferred", text))
    return selected.part


def _measure_coverages(source: Source, default_part: Part) -> Iterator[Coverage]:
    """Yield the coverage of each subset. Only an error in `default_part` is raised."""
    assert source.locate
    for subset in list_subsets(default_part.assignments):
        is_default = subset == default_part.subset
        try:
            part = default_part if is_default else select_subset(default_part, subset)
            indices = source.locate(part)
        except HgdataError:
            if is_default:
                raise
            continue
        samples = part.scored.samples
        sample_ids = {samples[index].id for index in indices.values()}
        yield Coverage(part, set(indices), sample_ids, _compute_fraction(samples, sample_ids))


def _compute_fraction(samples: list[Sample], covered_ids: set[str]) -> float:
    """Return the fraction of the labelled `samples` that are in `covered_ids`."""
    is_covered = [sample.id in covered_ids for sample in samples if sample.objects or sample.label]
    return sum(is_covered) / max(len(is_covered), 1)


def _filter_by_matches(
    source: Source, candidates: list[Coverage], default_part: Part, report: Report
) -> list[Coverage]:
    """Drop the candidates whose ground truth matches significantly fewer of the predicted boxes.

    This distinguishes subsets that reuse the same image ids or file names.
    """
    match_counts = []
    for candidate in candidates:
        try:
            match_counts.append(_count_matches(source, candidate.part, Report(report.skip_bad)))
        except HgdataError:
            if candidate.part is default_part:
                raise
            match_counts.append(0)
    best_count, image_count = max(match_counts), len(candidates[0].keys)

    def is_significantly_worse(match_count: int) -> bool:
        # A sign test. In a handful of images, a difference in half of them is enough.
        margin = min(_MIN_Z_SCORE * sqrt(best_count + match_count), image_count / 2)
        return best_count >= 2 * match_count and best_count - match_count >= max(margin, 2)

    return [
        candidate
        for candidate, match_count in zip(candidates, match_counts, strict=True)
        if not is_significantly_worse(match_count)
    ]


def _count_matches(source: Source, part: Part, report: Report) -> int:
    """Count the images whose highest-confidence box matches a ground-truth box of any class."""
    detections = source.prepare(part).found(report)
    order = np.argsort(-detections.scores, kind="stable")
    top_ranks = np.sort(np.unique(detections.samples[order], return_index=True)[1])
    rows = order[top_ranks[:_MAX_COMPARED_IMAGES]]
    samples = [part.scored.samples[index] for index in detections.samples[rows]]
    return sum(
        any(overlap(box, truth.box) >= USUAL_IOU for truth in sample.objects if truth.box)
        for sample, box in zip(samples, detections.corners[rows].tolist(), strict=True)
    )


def _check_requested(
    name: str, subset: str, coverages: list[Coverage], candidates: list[Coverage]
) -> Coverage:
    """Return the coverage of `subset`, unless the predictions belong to other subsets."""
    [requested] = [coverage for coverage in coverages if coverage.part.subset == subset]
    owners = [coverage.part.subset for coverage in candidates or coverages if coverage.keys]
    if subset not in owners:
        raise UsageError(
            f"{name} has nothing for any {subset} sample: its predictions belong to "
            f"{' or '.join(owners)} of split {requested.part.split}. Pass that as --subset."
        )
    return requested


def _infer_subset(
    name: str, default_subset: str, coverages: list[Coverage], candidates: list[Coverage]
) -> Coverage:
    """Select among the `candidates`, each of which contains all of the predictions' keys.

    Without candidates, the predictions span several subsets, and the default order applies.
    """
    covered = {
        coverage.part.subset: coverage
        for coverage in candidates or coverages
        if coverage.fraction >= _MIN_COVERAGE
    }
    if len(candidates) == 1:
        # A small share of train is more likely the held-out subset of another split.
        if covered or candidates[0].part.subset in DEFAULT_SUBSETS:
            return candidates[0]
    elif candidates:
        if list(covered) == [default_subset]:
            return covered[default_subset]
    elif subset := next(filter(covered.get, DEFAULT_SUBSETS), None):
        return covered[subset]
    fractions = ", ".join(
        f"{coverage.fraction:.0%} of {coverage.part.subset}" for coverage in candidates or coverages
    )
    raise UsageError(
        f"Cannot determine the subset of {name}: its ids or file names fit {fractions} in split "
        f"{coverages[0].part.split}. Pass the --subset and --split that were predicted, or "
        "evaluate on the export that the model was given."
    )


def _check_other_splits(name: str, selected: Coverage, coverages: list[Coverage]) -> None:
    """Raise if the samples in `coverages` fit a held-out subset of another split or fold better."""
    covered_ids = set[str]().union(*(coverage.sample_ids for coverage in coverages))
    if len(covered_ids) == len(selected.part.scored.samples) == len(selected.sample_ids):
        return
    manifest = selected.part.whole
    for split, folds in manifest.splits.items():
        for fold_index, fold in enumerate(folds):
            subset = fold.get(next(iter(covered_ids)))
            if subset not in DEFAULT_SUBSETS or any(fold.get(id_) != subset for id_ in covered_ids):
                continue
            samples = [sample for sample in manifest.samples if fold.get(sample.id) == subset]
            fraction = _compute_fraction(samples, covered_ids)
            if fraction >= _MIN_COVERAGE and fraction > selected.fraction:
                fold_option = f" --fold {fold_index}" if len(folds) > 1 else ""
                raise UsageError(
                    f"{name} has predictions for {counted(len(covered_ids), 'sample')}, all in "
                    f"{subset} of split {split}. Pass --split {split}{fold_option} --subset "
                    f"{subset}."
                )
