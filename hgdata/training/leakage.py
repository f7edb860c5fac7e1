"""Keep duplicates of held-out samples out of training, and find the leakage that remains."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from hgdata.arrays import Flags
from hgdata.audit.leaks import Leak, find_cut_recordings, find_leaks
from hgdata.audit.lookalikes import match_directly
from hgdata.audit.relations import Relations, find_relations
from hgdata.errors import DataError
from hgdata.manifest.columns import NONE, Columns, Parts
from hgdata.manifest.model import SUBSETS, Fold, Manifest
from hgdata.report import Finding, Report
from hgdata.training.used import Use

_HELD_OUT_SUBSETS = ("val", "test")
_MAX_DROPPED_FRAMES = 0.75  # of a recording's train frames

DUPLICATES_DROPPED = Finding(
    "repair", "held-out-copies", "exact copies of held-out samples, left out"
)
NEAR_DUPLICATES_DROPPED = Finding(
    "repair", "held-out-near-duplicates", "near-duplicates of held-out samples, left out"
)
VAL_DUPLICATES_DROPPED = Finding(
    "repair", "val-near-duplicates", "near-duplicates of train samples, left out of the new val"
)


class Duplicates(NamedTuple):
    """The duplicates among a dataset's samples.

    Attributes:
        exact_sets: The digest of each sample's media, by sample id.
        columns: The dataset.
        relations: Its near-duplicates and recordings.
        fold_count: The number of folds of the split.
        protected_subsets: The held-out subsets whose near-duplicates must not be trained on.
    """

    exact_sets: dict[str, str]
    columns: Columns
    relations: Relations
    fold_count: int
    protected_subsets: tuple[str, ...]

    def get_near_sets(self, fold: Fold) -> dict[str, int]:
        """Return by sample id the sets of near-duplicates that `check` would find in `fold`."""
        _, is_cut = self._find_cuts(fold)
        sets = self.relations.get_duplicates(is_cut).tolist()
        set_indices = zip(self.columns.ids.to_pylist(), sets, strict=True)
        return {id_: set_index for id_, set_index in set_indices if set_index != NONE}

    def find_frames_across_cuts(self, fold: Fold) -> set[str]:
        """Find the train frames of cut recordings that are alike to one of their held-out frames.

        A static scene, of which most train frames would be found, is skipped.
        """
        subsets, is_cut = self._find_cuts(fold)
        is_protected = np.isin(subsets, list(map(SUBSETS.index, self.protected_subsets)))
        sample_ids: set[str] = set()
        for frame_rows in self.relations.recordings.list_frames(is_cut):
            train_rows = frame_rows[subsets[frame_rows] == SUBSETS.index("train")]
            held_out_rows = frame_rows[is_protected[frame_rows]]
            if len(train_rows) and len(held_out_rows):
                is_alike = match_directly(self.relations.thumbnails, train_rows, held_out_rows)
                if is_alike.mean() <= _MAX_DROPPED_FRAMES:
                    sample_ids.update(self.columns.ids_of(train_rows[is_alike]))
        return sample_ids

    def _find_cuts(self, fold: Fold) -> tuple[Parts, Flags]:
        """Return each sample's subset index, and whether `fold` cuts its recording."""
        sample_ids = self.columns.ids.to_pylist()
        indices = [SUBSETS.index(fold[id_]) if id_ in fold else NONE for id_ in sample_ids]
        subsets = np.array(indices, np.int8)
        return subsets, find_cut_recordings(self.columns, self.relations, subsets, self.fold_count)


def find_duplicates(manifest: Manifest, split: str, uses: list[Use], report: Report) -> Duplicates:
    """Compare the media of all samples. `uses` has their digests."""
    columns = Columns(manifest)
    return Duplicates(
        {use.sample_id: use.digests[0] for use in uses if use.sample_id and use.digests[0]},
        columns,
        find_relations(columns, report),
        len(manifest.splits.get(split, [{}])),
        _get_protected_subsets(manifest, split),
    )


def drop_held_out_duplicates(fold: Fold, duplicates: Duplicates, report: Report) -> Fold:
    """Return `fold` without train's duplicates of val and test, and val's duplicates of test."""
    exact_ids = _find_leaking_ids(fold, duplicates.exact_sets, _HELD_OUT_SUBSETS)
    near_ids = _find_leaking_ids(fold, duplicates.get_near_sets(fold), duplicates.protected_subsets)
    near_ids |= duplicates.find_frames_across_cuts(fold)
    report.count_each(DUPLICATES_DROPPED, sorted(exact_ids))
    report.count_each(NEAR_DUPLICATES_DROPPED, sorted(near_ids - exact_ids))
    return _drop_samples(fold, exact_ids | near_ids)


def drop_val_minorities(fold: Fold, duplicates: Duplicates, report: Report) -> Fold:
    """Return `fold` without the val samples of near-duplicate sets that are mostly in train.

    This is for a val subset that was just held out of train. Dropping the train samples instead
    would remove every training example of a class that is a single set, such as a static scene.
    """
    sets = duplicates.get_near_sets(fold) if "val" in duplicates.protected_subsets else {}
    sizes = Counter((sets[id_], subset) for id_, subset in fold.items() if id_ in sets)
    dropped_ids = {
        id_
        for id_, set_index in sets.items()
        if fold.get(id_) == "val" and sizes[set_index, "train"] > sizes[set_index, "val"]
    }
    report.count_each(VAL_DUPLICATES_DROPPED, sorted(dropped_ids))
    return _drop_samples(fold, dropped_ids)


def require_samples(fold: Fold, subset: str, dataset_name: str) -> None:
    """Raise a `DataError` if dropping duplicates has left `subset` of `fold` empty."""
    if subset not in fold.values():
        raise DataError(
            f"No {subset} sample of {dataset_name} is left: each is a duplicate or near-duplicate "
            "of a sample in another subset. Add distinct samples, or make a new split with "
            "`hgdata split`; its --group-by none accepts near-duplicates."
        )


def find_training_leaks(
    manifest: Manifest, split: str, folds: list[Fold], duplicates: Duplicates
) -> list[Leak]:
    """Find the subjects, groups and duplicates that train shares with the scored subset.

    `folds` hold the samples that each run uses. Test is scored, or val if there is no test.
    """
    columns = Columns(replace(manifest, splits={split: folds}))
    leaks = find_leaks(columns, split, columns.split(split), duplicates.relations, allow_cuts=False)
    scored_subset = "test" if any("test" in fold.values() for fold in folds) else "val"
    return [leak for leak in leaks if leak.subsets == ("train", scored_subset)]


def _get_protected_subsets(manifest: Manifest, split: str) -> tuple[str, ...]:
    """Val and test, except those that `split` drew by frame on purpose."""
    steps = (step for step in reversed(manifest.history) if step.get("step") == "split")
    step: dict[str, Any] = next((step for step in steps if step.get("name") == split), {})
    # "none" is also what the default grouping resolves to without subjects and groups.
    if step.get("group_by") == "none" and not step.get("is_default_grouping"):
        return tuple(step.get("keep", ()))
    return _HELD_OUT_SUBSETS


def _find_leaking_ids(
    fold: Fold, sets: Mapping[str, Hashable], protected_subsets: Collection[str]
) -> set[str]:
    """Find samples whose set is also in a protected subset that is later in `SUBSETS`."""
    subset_indices = {id_: SUBSETS.index(subset) for id_, subset in fold.items() if id_ in sets}
    last_indices: Counter[Hashable] = Counter()
    for id_, subset_index in subset_indices.items():
        if fold[id_] in protected_subsets:
            last_indices[sets[id_]] = max(last_indices[sets[id_]], subset_index)
    return {id_ for id_, index in subset_indices.items() if index < last_indices[sets[id_]]}


def _drop_samples(fold: Fold, sample_ids: set[str]) -> Fold:
    return {id_: subset for id_, subset in fold.items() if id_ not in sample_ids}
