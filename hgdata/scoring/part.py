"""The samples that are scored."""

from typing import NamedTuple

from hgdata.manifest.model import Fold, Manifest


class Part(NamedTuple):
    """`whole` is their dataset, and `unmapped` is that before --classes."""

    scored: Manifest
    whole: Manifest
    unmapped: Manifest
    split: str
    fold: int | None
    subset: str
    assignments: Fold  # the subset of each sample of `whole`; empty without a split
    is_one_of_several: bool = False  # of folds that share one predictions file
