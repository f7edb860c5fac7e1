"""Determine a model's training samples, to report their leakage into the scored samples."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from hgdata.audit.leaks import Leak, LeakCoverage
from hgdata.evaluating.sources import Ready
from hgdata.manifest.ancestry import first_ancestor, first_ids
from hgdata.manifest.model import Manifest, Sample
from hgdata.scoring.leakage import FoldIds, find_scored_leaks
from hgdata.scoring.part import Part

if TYPE_CHECKING:
    from hgdata.training.used import Use


def find_training_leaks(
    jobs: Sequence[tuple[Part, Ready]], read_uses: Callable[[Path], list[Use]]
) -> tuple[list[Leak], LeakCoverage | None]:
    """Return the leakage of `jobs`, which has one entry per fold, and what could be checked.

    A run records its training samples. Another tool's predictions are assumed to come from a model
    that was trained on the split's train subset. A pretrained detector has no training samples.
    """
    first_part = jobs[0][0]
    manifest = first_part.whole
    placeholders: list[Sample] = []
    folds = []
    for part, ready in jobs:
        scored_ids = {sample.id for sample in part.scored.samples}
        if ready.model:
            uses = [use for run in ready.runs for use in read_uses(run) if use.subset == "train"]
            train_ids, missing_uses = _locate_uses(manifest, uses, scored_ids)
            added = _make_placeholders(manifest, missing_uses, len(placeholders))
            placeholders += added
            train_ids.update(sample.id for sample in added)
        else:
            train_ids = {id_ for id_, subset in part.assignments.items() if subset == "train"}
        folds.append(FoldIds(train_ids, scored_ids))
    combined = replace(manifest, samples=manifest.samples + placeholders)
    return find_scored_leaks(combined, first_part.split, first_part.subset, folds)


def _locate_uses(
    manifest: Manifest, uses: list[Use], scored_ids: set[str]
) -> tuple[set[str], list[Use]]:
    """Return the ids of the unscored samples that share an origin with `uses`, and the other uses.

    Matching by origin relates crops to the images that they were cut from.
    """
    if not uses:
        return set(), []
    ancestor, get_first_id = first_ancestor(manifest), first_ids(manifest)
    train_origins = {use.origin for use in uses}
    origins_by_id = {
        sample.id: origin
        for sample in manifest.samples
        if sample.id not in scored_ids
        and (origin := f"{ancestor}/{get_first_id(sample)}") in train_origins
    }
    located_origins = set(origins_by_id.values())
    return set(origins_by_id), [use for use in uses if use.origin not in located_origins]


def _make_placeholders(manifest: Manifest, uses: list[Use], first_index: int) -> list[Sample]:
    """Return a sample without media for each distinct subject and group among `uses`.

    Names from an unrelated dataset are skipped: its subject `1` is another person.
    """
    prefix, source = f"{first_ancestor(manifest)}/", next(iter(manifest.sources))
    names = dict.fromkeys(
        (use.subject and use.subject.removeprefix(prefix), use.group)
        for use in uses
        if use.origin.startswith(prefix)
    )
    return [
        Sample(f"\0{index}", source, "", 0, 0, [], subject=subject, group=group)
        for index, (subject, group) in enumerate(names, first_index)
    ]
