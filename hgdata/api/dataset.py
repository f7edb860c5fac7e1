"""The dataset that `hgdata.load` returns."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from hgdata.choices import GroupBy, Shown, check_choice
from hgdata.errors import DataError, UsageError, counted
from hgdata.formats.export import WriteOptions
from hgdata.formats.naming import safe_name
from hgdata.formats.registry import FormatName, MediaMode, Task
from hgdata.formats.writing import ExportResult, export_manifest
from hgdata.manifest import selection
from hgdata.manifest.model import Manifest, Sample
from hgdata.report import Note, Report
from hgdata.workers import bulk_work

if TYPE_CHECKING:
    from numpy import uint8
    from numpy.typing import NDArray
    from pandas import DataFrame

    from hgdata.splitting.plan import Plan, Ratios

_TABLE_NAMES = frozenset(["samples", "objects", "splits", "predictions"])


class Dataset:
    """Samples, objects, classes and splits. Methods return new datasets and change no file."""

    def __init__(self, manifest: Manifest, origin: Path, notes: list[Note]) -> None:
        self._manifest = manifest
        self._origin = origin.absolute()
        self.notes = notes
        """What reading and mapping repaired, lost or doubted."""

    def __setattr__(self, name: str, value: object) -> None:
        """Reject assignment to the cached tables, which no other method would see."""
        if name in _TABLE_NAMES:
            raise AttributeError(
                f"Dataset.{name} is read-only, and editing the DataFrame does not change the "
                "dataset. Use select(), with_split() or map_classes(), which return a new one."
            )
        super().__setattr__(name, value)

    def __len__(self) -> int:
        return len(self._manifest.samples)

    def __repr__(self) -> str:
        counts = {
            "sample": len(self),
            "object": self._manifest.count_objects(),
            "class": len(self.classes),
        }
        return f"<Dataset {self.name}: {', '.join(counted(n, noun) for noun, n in counts.items())}>"

    @property
    def name(self) -> str:
        return self._manifest.name

    @property
    def classes(self) -> list[str]:
        return list(self._manifest.classes)

    @property
    def keypoint_names(self) -> list[str]:
        return list(self._manifest.keypoint_names)

    @cached_property
    def samples(self) -> DataFrame:
        """One row per image or clip. It is a copy: editing it does not change the dataset."""
        from hgdata.manifest.tables import samples_table

        return samples_table(self._manifest.samples).to_pandas()  # type: ignore[no-any-return]

    @cached_property
    def objects(self) -> DataFrame:
        """One row per box or gesture, joined to `samples` by `sample_id`. It is a copy too."""
        from hgdata.manifest.tables import objects_table

        return objects_table(self._manifest.samples).to_pandas()  # type: ignore[no-any-return]

    @cached_property
    def splits(self) -> dict[str, DataFrame]:
        """For each split, its `sample_id`, `fold` and `subset`."""
        from hgdata.manifest.tables import split_table

        return {
            name: split_table(folds).to_pandas() for name, folds in self._manifest.splits.items()
        }

    @cached_property
    def predictions(self) -> dict[str, DataFrame]:
        """For each detector that has run, what it found in these samples, as `objects` has it."""
        from hgdata.manifest.tables import objects_table
        from hgdata.prediction_store import (
            current_predictions,
            prediction_files,
            predictions_folder,
        )

        tables = {}
        for name, path in prediction_files(predictions_folder(self._origin)).items():
            found = current_predictions(self._manifest, path)
            seen = [replace(self._by_id[id_], objects=objects) for id_, objects in found.items()]
            tables[name] = objects_table(seen).to_pandas()
        return tables

    def media_paths(self) -> list[Path | None]:
        """Each sample's file, in the order of `samples`; None where the dataset has no media."""
        paths = map(self._manifest.media_path, self._manifest.samples)
        return [None if path is None else Path(path) for path in paths]

    def frames(self, sample_id: str) -> Iterator[NDArray[uint8]]:
        """A clip's frames from `start` to `end`, or an image's one picture, as upright RGB."""
        from hgdata.media.clips import pictures_of

        if not (sample := self._by_id.get(sample_id)):
            raise UsageError(f"{self.name} has no sample {sample_id!r}.")
        if not (path := self._manifest.media_path(sample)) or not os.path.exists(path):
            raise DataError(f"{path or sample.path} is not there. Name its folder with media_root.")
        return pictures_of(path, sample)

    @cached_property
    def _by_id(self) -> dict[str, Sample]:
        return {sample.id: sample for sample in self._manifest.samples}

    def select(
        self, split: str | None = None, subset: str | None = None, fold: int | None = None
    ) -> Dataset:
        """Keep one fold of one split and, if `subset` is given, only its samples."""
        return Dataset(
            selection.select(self._manifest, split, subset, fold), self._origin, self.notes
        )

    def with_split(
        self,
        protocol: str | os.PathLike[str] | None = None,
        *,
        ratios: Ratios | None = None,
        folds: int | None = None,
        carve_val: float | None = None,
        keep_test: bool | None = None,
        group_by: GroupBy | None = None,
        name: str | None = None,
        seed: int = 0,
        workers: int | None = None,
    ) -> Dataset:
        """Add the split that `hgdata.split` would, in memory."""
        from hgdata.splitting.plan import plan_for

        plan = plan_for(protocol, ratios, folds, carve_val, keep_test, group_by, name, seed)
        with bulk_work(workers):
            return self._with_plan(plan)

    def _with_split_called(
        self, split: str | None, seed: int, group_by: GroupBy | None = None
    ) -> Dataset:
        """A protocol or ratios may stand for a split that the dataset does not have."""
        if split is None or split == selection.NO_SPLIT or split in self._manifest.splits:
            selection.check_made_so(self._manifest, split, seed, group_by)
            return self
        from hgdata.splitting.plan import plan_called

        plan = plan_called(split, seed, group_by)
        return self._with_plan(plan) if plan else self

    def _with_plan(self, plan: Plan) -> Dataset:
        from hgdata.splitting.in_memory import with_new_split

        report = Report()
        manifest = with_new_split(self._manifest, plan, report)
        return Dataset(manifest, self._origin, self.notes + report.announce())

    def map_classes(self, class_map: str | os.PathLike[str]) -> Dataset:
        """Rename, merge, drop and order classes by a shipped map's name or a YAML file."""
        from hgdata.class_maps import apply_class_map

        report = Report()
        with bulk_work(1):
            manifest = apply_class_map(self._manifest, os.fspath(class_map), report)
        return Dataset(manifest, self._origin, self.notes + report.announce())

    def to_fiftyone(
        self,
        predictions: str | None = None,
        *,
        weights: str | os.PathLike[str] | None = None,
        show: Shown | None = None,
        check: bool = False,
        reload: bool = False,
        workers: int | None = None,
    ) -> Any:
        """The `fiftyone.Dataset` that `hgdata browse` shows, brought up to date."""
        from hgdata.api.browsing import to_fiftyone

        return to_fiftyone(self, predictions, weights, show, check, reload, workers)

    def export(
        self,
        out: str | os.PathLike[str] | None,
        format: FormatName,
        *,
        task: Task = "detect",
        split: str | None = None,
        fold: int | None = None,
        media: MediaMode = "copy",
        voc_offset: bool = True,
        seed: int = 0,
        overwrite: bool = False,
        dry_run: bool = False,
        workers: int | None = None,
    ) -> ExportResult:
        """Write a folder that trains as it is. With `out=None` it is `./NAME-FORMAT`."""
        check_choice("format", str(format), FormatName)
        check_choice("task", task, Task)
        check_choice("media", media, MediaMode)
        report = Report()

        def hold_out(train: Manifest) -> set[str]:
            from hgdata.splitting.holdout import hold_out_validation

            return hold_out_validation(train, report, seed)

        with bulk_work(workers):
            data = self._with_split_called(split, seed)
            result = export_manifest(
                data._manifest,
                selection.select_fold(data._manifest, split, fold),
                Path(
                    safe_name(f"{self.name}-{format}") if out is None else os.path.expanduser(out)
                ),
                format,
                WriteOptions(task, media, voc_offset),
                report,
                origin=self._origin,
                hold_out=hold_out,
                overwrite=overwrite,
                dry_run=dry_run,
            )
        result.notes = data.notes + result.notes
        return result
