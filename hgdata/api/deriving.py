"""What `crop`, `clips` and `degrade` share: opening the source, and running a plan for it."""

import os
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from hgdata.api.opening import DatasetLike, PathLike, Reading, open_media, require_media
from hgdata.api.unreadable import raise_if_incomplete
from hgdata.choices import GroupBy
from hgdata.derive.plan import Plan
from hgdata.derive.result import Derived
from hgdata.errors import UsageError
from hgdata.formats.naming import safe_name
from hgdata.manifest import store
from hgdata.manifest.ground_truth import apply_ignore_rule
from hgdata.manifest.model import Fold, Manifest
from hgdata.manifest.selection import select_fold
from hgdata.output import Marker, check_output
from hgdata.prediction_store import predictions_folder
from hgdata.workers import bulk_work


class Deriving(Reading, total=False):
    """Each key is the command-line option of the same name."""

    out: PathLike | None
    classes: PathLike | None
    scheduler: str | None
    seed: int
    overwrite: bool
    dry_run: bool


class Filing(Deriving, total=False):
    """For class folders, also the split that gives their subsets."""

    split: str | None
    fold: int | None
    group_by: GroupBy | None


class Job:
    """One call, from its options to its result. `suffix` ends the new dataset's name."""

    def __init__(
        self, step: str, suffix: str, dataset: DatasetLike | None, options: Filing
    ) -> None:
        self._step, self._options = step, options
        self._split: str | None = None
        self._fold_index: int | None = None
        if scheduler := options.get("scheduler"):
            from hgdata.derive.jobs.cluster import check_scheduler

            check_scheduler(scheduler)
        with bulk_work(options.get("workers")):
            own = Filing.__optional_keys__ - Reading.__optional_keys__
            reading = {key: value for key, value in options.items() if key not in own}
            data, self.report = open_media(dataset, cast(Reading, reading))
            # Before the class map, so that the split is the one that `split` makes.
            split, seed = options.get("split"), options.get("seed", 0)
            data = data._with_split_called(split, seed, options.get("group_by"))
            self._data = data.map_classes(classes) if (classes := options.get("classes")) else data
        self.source, self.dry_run = self._data._manifest, options.get("dry_run", False)
        self._name = f"{self.source.name}-{suffix}"
        out = options.get("out")
        self._out = Path(safe_name(self._name) if out is None else os.path.expanduser(out))
        self._target, self._marker = Path(os.path.realpath(self._out)), Marker(step)
        if str(self._target) != str(self._target).encode(errors="replace").decode():
            raise UsageError(f"{self._target!a} is not valid text. Choose another --out.")
        inputs = chain([os.path.realpath(self._data._origin)], self.source.real_media_paths())
        check_output(self._target, self._marker, inputs, overwrite=options.get("overwrite", False))
        require_media(self.source)

    def filing(self) -> tuple[Fold, dict[str, Any]]:
        """The subsets of the class folders, and what the history says of them."""
        split, fold = self._options.get("split"), self._options.get("fold")
        name, fold_index, subsets = select_fold(self.source, split, fold)
        self.source = apply_ignore_rule(self.source, subsets)
        self._split, self._fold_index = name, fold_index
        return subsets, {"split": name, "fold": fold_index}

    def about(self, **settings: Any) -> Manifest:
        """The new dataset, as yet without samples."""
        about = replace(self.source, name=self._name, samples=[])
        return about.after(self._step, of=self.source.name, dataset=self._parent_name(), **settings)

    def run(self, plan: Plan, detector: str | None = None) -> Derived:
        result = Derived(self._out, len(plan.names), plan.about.classes, self.dry_run, detector)
        result.split, result.fold = self._split, self._fold_index
        if self.dry_run:
            subsets = map(plan.subset_of, self.source.samples) if plan.folders else ()
            result.subsets = dict(Counter(subsets))
        else:
            from hgdata.derive.running import run_plan

            with bulk_work(1):
                run_plan(
                    plan,
                    self._target,
                    self._marker,
                    result,
                    self.report,
                    predictions=predictions_folder(self._data._origin),
                    workers=self._options.get("workers"),
                    scheduler=self._options.get("scheduler"),
                    overwrite=self._options.get("overwrite", False),
                )
        result.notes = self._data.notes + self.report.announce()
        raise_if_incomplete(result, skip_bad=self._options.get("skip_bad", False))
        return result

    def _parent_name(self) -> str:
        """Its name in the store, else its path from the new folder."""
        origin = self._data._origin.resolve()
        if origin.parent == store.home() / "datasets":
            return origin.name
        try:
            return Path(os.path.relpath(origin, self._target)).as_posix()
        except ValueError:  # another Windows drive
            return origin.as_posix()
