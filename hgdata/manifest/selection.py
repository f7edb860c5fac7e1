"""Choose a split, a fold and a subset of a manifest."""

from collections.abc import Collection
from numbers import Integral
from typing import Any, Literal, NamedTuple, cast

import msgspec

from hgdata.errors import UsageError, listing
from hgdata.manifest.ground_truth import apply_ignore_rule
from hgdata.manifest.model import OFFICIAL, SUBSETS, Fold, Manifest

NO_SPLIT = "none"


def get_default_split(metadata: Manifest, names: Collection[str]) -> str | None:
    """Return the split that was added last, else the official or only one, else NO_SPLIT.

    For crops and clips, the split that shaped their class directories counts as added with them.
    The result is None if there are several splits and the history names none of them.
    """
    for step in reversed(metadata.history):
        is_added = step.get("step") == "split"
        name = step.get("name") if is_added else step.get("split")
        if is_added and name in names:
            return str(name)
        if step.get("step") in ("crop", "clips", "select") and (name in names or name == NO_SPLIT):
            return str(name)
    if OFFICIAL in names:
        return OFFICIAL
    return None if len(names) > 1 else next(iter(names), NO_SPLIT)


def choose_split(
    metadata: Manifest, names: Collection[str], split: str | None, *, required: bool = False
) -> str:
    """The named split, else the dataset's default."""
    dataset = metadata.name
    if split is None and not (split := get_default_split(metadata, names)):
        raise UsageError(f"{dataset} has the splits {listing(names)}. Pass --split.")
    if split not in names and (required or split != NO_SPLIT):
        which = "" if split == NO_SPLIT else f" {split!r}. It has: {listing(names)}"
        raise UsageError(f"{dataset} has no split{which}. `hgdata split` makes one.")
    return split


def choose_fold_number(split: str, folds: int, fold: int | None) -> int:
    if fold is None and folds == 1:
        return 0
    if not isinstance(fold, Integral) or not 0 <= int(fold) < folds:
        raise UsageError(f"The split {split!r} takes a --fold from 0 to {folds - 1}.")
    return int(fold)


class SplitSelection(NamedTuple):
    """One fold of one split. `fold_index` is None if the split has only one."""

    name: str
    fold_index: int | None
    subsets: Fold


def select_fold(manifest: Manifest, split: str | None, fold: int | None) -> SplitSelection:
    """Resolve `--split` and `--fold`. The default split is used at its first fold by default."""
    name = choose_split(manifest, manifest.splits, split)
    folds = manifest.splits.get(name, [{}])
    if fold is None:
        fold = get_output_fold(manifest, name)
    if fold is None and split is None:
        fold = 0
    index = choose_fold_number(name, len(folds), fold)
    return SplitSelection(name, index if len(folds) > 1 else None, folds[index])


def get_output_fold(metadata: Manifest, split: str) -> int | None:
    """Return the fold of `split` that shaped the class directories of crops or clips, if any."""
    for step in reversed(metadata.history):
        kind = step.get("step")
        if kind == "select" or (kind == "split" and step.get("name") == split):
            return None
        if kind in ("crop", "clips") and step.get("split") == split:
            return cast(int | None, step.get("fold"))
    return None


def choose_folds(
    manifest: Manifest, split: str | None, fold: int | Literal["all"] | None
) -> tuple[str, dict[int | None, Fold]]:
    """By number, which is None where the split has just one."""
    name, fold_index, subsets = select_fold(manifest, split, 0 if fold == "all" else fold)
    if fold == "all" and fold_index is not None:
        return name, dict(enumerate(manifest.splits[name]))
    return name, {fold_index: subsets}


def check_made_so(manifest: Manifest, split: str | None, seed: int, group_by: str | None) -> None:
    """A split that exists is used as it is, so a request for another must not pass unnoticed."""
    steps = (s for s in reversed(manifest.history) if s.get("step") == "split")
    made: dict[str, Any] = next((step for step in steps if step.get("name") == split), {})
    if seed not in (0, made.get("seed", seed)) or group_by not in (None, made.get("group_by")):
        if not made:
            raise UsageError("--group-by needs a --split to make, such as 80-20.")
        raise UsageError(
            f"{manifest.name} has a split {split} already, with seed {made.get('seed')} and "
            f"--group-by {made.get('group_by')}. Make the other with `hgdata split --name`."
        )


def select_fold_of_each(
    manifests: list[Manifest], split: str | None, fold: int | None
) -> list[SplitSelection]:
    """A dataset that lacks `split` uses its default, but for OFFICIAL none."""
    if not any(split in (None, NO_SPLIT, *manifest.splits) for manifest in manifests):
        select_fold(manifests[0], split, fold)
    fallback = NO_SPLIT if split in (OFFICIAL, NO_SPLIT) else None
    selections = []
    for manifest in manifests:
        requested = split if split in manifest.splits else fallback
        name = choose_split(manifest, manifest.splits, requested)
        has_folds = len(manifest.splits.get(name, ())) > 1
        selections.append(select_fold(manifest, requested, fold if has_folds else None))
    if fold and all(selection.fold_index is None for selection in selections):
        raise UsageError("--fold needs a --split that has folds.")
    return selections


def select(manifest: Manifest, split: str | None, subset: str | None, fold: int | None) -> Manifest:
    """Keep one fold of one split and, if `subset` is given, only its samples."""
    name, _, subsets = select_fold(manifest, split, fold)
    manifest = apply_ignore_rule(manifest, subsets)
    chosen = msgspec.structs.replace(manifest, splits={} if name == NO_SPLIT else {name: [subsets]})
    if subset is not None:
        default = None if subsets else "train"
        samples = [s for s in manifest.samples if subsets.get(s.id, default) == subset]
        if not samples:
            present = [each for each in SUBSETS if each in subsets.values()] or ["train"]
            raise UsageError(f"{manifest.name} has no {subset!r} subset, only {listing(present)}.")
        chosen = chosen.with_samples(samples)
    return chosen.after("select", split=name, subset=subset, fold=fold)
