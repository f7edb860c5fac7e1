"""Which samples are scored, and whether a run may be scored on them."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from hgdata.choices import ALL
from hgdata.errors import UsageError, listing
from hgdata.evaluating.sources import Source
from hgdata.manifest.model import OFFICIAL, SUBSETS, Fold, Manifest
from hgdata.manifest.selection import NO_SPLIT, choose_folds
from hgdata.report import Finding, Report
from hgdata.runs.record import BEST, Run, name_of, read_run
from hgdata.scoring.part import Part

if TYPE_CHECKING:
    from hgdata.training.used import Use

DEFAULT_SUBSETS = ("test", "val")
"""The subsets that are scored without --subset, in order of preference."""

VAL_CHOSE = Finding(
    "warning", "val-chose", "runs whose best epoch was chosen on these very samples"
)


class Parts:
    """`with_split` gives the dataset's splits, and among them one that a name asks for."""

    def __init__(
        self, whole: Manifest, unmapped: Manifest, with_split: Callable[[str | None], Manifest]
    ) -> None:
        self._unmapped = unmapped
        self._whole, self._with_split, self._fingerprint = whole, with_split, ""
        self._uses: dict[Path, list[Use]] = {}

    def of(
        self,
        source: Source,
        split: str | None,
        fold: int | Literal["all"] | None,
        subset: str | None,
    ) -> list[Part]:
        """A run brings its own split and fold."""
        if (run := source.run) and source.folder and _is_its_own(run, split, fold, subset):
            # A split that was made in memory cannot be made again once the dataset has changed.
            is_lost = run.dataset == self._whole.name and run.split != OFFICIAL
            is_stored = run.split in self._whole.splits
            if self._is_that_of(source.folder) or (is_lost and not is_stored):
                uses = self.read_uses(source.folder)
                own = {use.sample_id: use.subset for use in uses if use.sample_id}
                return [self._part(run.split, run.fold, own, subset)]
            if split or is_stored:
                split, fold = run.split, run.fold
        split, folds = choose_folds(self._with_split(split), split, fold)
        parts = [self._part(split, number, each, subset) for number, each in folds.items()]
        return [part._replace(is_one_of_several=len(parts) > 1) for part in parts]

    def read_uses(self, run_directory: Path) -> list[Use]:
        """Return the run's record of its samples, which is read only once."""
        from hgdata.training.used import read_uses

        if run_directory not in self._uses:
            self._uses[run_directory] = read_uses(run_directory)
        return self._uses[run_directory]

    def check_unseen(
        self, part: Part, runs: tuple[Path, ...], report: Report, *, allow: bool
    ) -> None:
        if not runs:
            return
        from hgdata.training import used

        scored = used.uses_of(part.scored, with_thumbnails=False)
        told: set[str | None] = set()  # several runs may have learnt from one sample

        def check(
            uses: list[Use], learnt: list[Use], name: str, copies: Collection[str] = ()
        ) -> None:
            fresh = [use for use in uses if use.sample_id not in told]
            told.update(used.check_unseen(fresh, learnt, name, report, allow=allow, copies=copies))

        for folder in runs:
            uses, name = self.read_uses(folder), name_of(folder)
            name = name if (folder / BEST).exists() else "The run behind these predictions"
            learnt = used.learnt_by(uses, part.subset)
            copies = used.find_near_duplicates(part.scored, scored, uses, part.subset, report)
            if self._is_that_of(folder):
                own = used.without_lineage([use for use in learnt if use.sample_id])
                check(used.without_lineage(scored), own, name, copies)
                learnt = [use for use in learnt if not use.sample_id]
            check(scored, learnt, name, copies)
            if part.subset == "val":
                chose = {use.origin for use in uses if use.subset == "val"}
                report.count(VAL_CHOSE, name, times=any(use.origin in chose for use in scored))

    def _is_that_of(self, run: Path) -> bool:
        from hgdata.manifest.storage import fingerprint_of

        self._fingerprint = self._fingerprint or fingerprint_of(self._whole)
        return self._fingerprint == read_run(run).fingerprint

    def _part(self, split: str, number: int | None, fold: Fold, subset: str | None) -> Part:
        part = Part(self._whole, self._whole, self._unmapped, split, number, ALL, fold)
        present = list_subsets(fold)
        subset = subset or next((each for each in DEFAULT_SUBSETS if each in present), ALL)
        return part if subset == ALL else select_subset(part, subset)


def list_subsets(fold: Fold) -> list[str]:
    """Return the subsets that `fold` assigns samples to."""
    assigned = set(fold.values())
    return [subset for subset in SUBSETS if subset in assigned]


def select_subset(part: Part, subset: str) -> Part:
    """Return `subset` of the fold of `part`. Raises UsageError if it has no samples."""
    manifest, fold = part.whole, part.assignments
    if samples := [sample for sample in manifest.samples if fold.get(sample.id) == subset]:
        return part._replace(scored=replace(manifest, samples=samples, splits={}), subset=subset)
    if not fold:
        raise UsageError(
            f"--subset {subset} needs a split, and {manifest.name} is scored without one. Pass "
            "--split, or --subset all to score every sample."
        )
    raise UsageError(
        f"--subset {subset}: split {part.split} of {manifest.name} has no {subset} samples, only "
        f"{listing(list_subsets(fold))}."
    )


def for_its_kind(part: Part, source: Source, report: Report) -> Part:
    """A run for clips is not scored on images."""
    if not (source.run and source.run.settings.frames):
        return part
    from hgdata.training.subsets import clips_in

    return part._replace(scored=part.scored.with_samples(clips_in(part.scored, report)))


def _is_its_own(run: Run, split: str | None, fold: int | str | None, subset: str | None) -> bool:
    """Whether nothing else than the run's split and fold is asked for."""
    is_its_fold = fold in (None, run.fold or 0) or (fold == ALL and run.fold is None)
    return is_its_fold and split in (None, run.split) and bool(run.split != NO_SPLIT or subset)
