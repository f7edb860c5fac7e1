"""Load, convert, import, fetch and merge."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from hgdata.api.dataset import Dataset
from hgdata.api.opening import (
    DatasetLike,
    PathLike,
    Reading,
    read,
    read_options,
    read_several,
    read_unpacked,
)
from hgdata.choices import GroupBy
from hgdata.errors import UsageError
from hgdata.formats.registry import FormatName, MediaMode, Task
from hgdata.formats.roots import has_annotation_suffix
from hgdata.formats.writing import ExportResult
from hgdata.loading import find_dataset
from hgdata.manifest.header import is_manifest
from hgdata.manifest.model import Manifest
from hgdata.manifest.selection import NO_SPLIT, select_fold_of_each
from hgdata.report import Report, log
from hgdata.workers import bulk_work

if TYPE_CHECKING:
    from hgdata.storing import Stored


def load(dataset: PathLike | None = None, **reading: Unpack[Reading]) -> Dataset:
    """Open a store name, a manifest folder, or any folder or file in a known format."""
    path = find_dataset(dataset)
    manifest, report = read(path, None, reading)
    return Dataset(manifest, path, report.announce())


def convert(
    dataset: PathLike | None = None,
    *,
    to: FormatName,
    out: PathLike | None = None,
    task: Task = "detect",
    classes: PathLike | None = None,
    split: str | None = None,
    fold: int | None = None,
    media: MediaMode = "copy",
    group_by: GroupBy | None = None,
    seed: int = 0,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Unpack[Reading],
) -> ExportResult:
    """Load a dataset, map its classes, and export it."""
    with bulk_work(reading.get("workers")):
        # Before the class map, so that the split is the one that `split` makes.
        data = load(dataset, **reading)._with_split_called(split, seed, group_by)
        return (data.map_classes(classes) if classes else data).export(
            out,
            to,
            task=task,
            split=split,
            fold=fold,
            media=media,
            voc_offset=reading.get("voc_offset") is not False,
            seed=seed,
            overwrite=overwrite,
            dry_run=dry_run,
        )


def import_dataset(
    path: PathLike,
    name: str,
    *,
    classes: PathLike | None = None,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Unpack[Reading],
) -> Stored:
    """Store a dataset under a name. A folder's media stays in place; an archive is unpacked."""
    from hgdata.class_maps import apply_class_map
    from hgdata.download.unpacking import looks_like_archive, unpacked
    from hgdata.storing import MEDIA_FOLDER, check_store, storing, summary

    source = find_dataset(Path(path) if os.path.exists(path) else path)
    is_archive = not has_annotation_suffix(source) and looks_like_archive(source)  # .xlsx is a zip
    # A manifest is wholly in memory once read, so it may replace itself: that repoints its media.
    check_store(
        name, [] if is_manifest(source) else [os.path.realpath(source)], overwrite=overwrite
    )

    def prepared(folder: Path) -> tuple[Manifest, Report]:
        if is_archive:
            with unpacked(source, folder / MEDIA_FOLDER) as root:
                manifest, report = read_unpacked(root, name, reading)
        else:
            manifest, report = read(source, name, reading)
        if classes:
            manifest = apply_class_map(manifest, os.fspath(classes), report)
        return manifest.after("import", name=name), report

    with bulk_work(reading.get("workers")):
        if dry_run:
            from tempfile import TemporaryDirectory

            with TemporaryDirectory() as scratch:
                manifest, report = prepared(Path(scratch))
            return summary(manifest, "planned", report)
        with storing(name, overwrite=overwrite) as (folder, save):
            return save(*prepared(folder))


def fetch(
    name: PathLike,
    *,
    source: PathLike | None = None,
    variant: str | int | None = None,
    only: str | Iterable[str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    accept_terms: bool = False,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Unpack[Reading],
) -> Stored:
    """Put a benchmark in the store, from its own download or from an archive, folder or URL."""
    from hgdata.benchmarks.card import read_card
    from hgdata.benchmarks.fetching import fetch_benchmark
    from hgdata.benchmarks.part import part_of
    from hgdata.benchmarks.request import Request

    if reading.get("media_root"):
        raise UsageError("fetch takes no media_root: give as source a folder that holds it all.")
    request = Request(
        os.fspath(name),
        read_card(os.fspath(name)),
        None if source is None else os.fspath(source),
        None if variant is None else str(variant),
        part_of(only, limit, seed),
        reading.get("format"),
        read_options(reading),
        accept_terms,
        overwrite,
        reading.get("skip_bad", False),
    )
    with bulk_work(reading.get("workers")):
        return fetch_benchmark(request, dry_run=dry_run)


def merge(
    datasets: Iterable[DatasetLike],
    name: str,
    *,
    classes: PathLike | None = None,
    split: str | None = None,
    fold: int | None = None,
    same_subjects: bool = False,
    overwrite: bool = False,
    dry_run: bool = False,
    **reading: Unpack[Reading],
) -> Stored:
    """Store several datasets as one. Their media stays where it is."""
    from hgdata.class_maps import apply_class_map
    from hgdata.merging.held_out import protect_held_out
    from hgdata.merging.joining import merge_manifests
    from hgdata.storing import check_store, storing, summary

    given = [] if isinstance(datasets, str | os.PathLike | Dataset) else list(datasets)
    given = [each if isinstance(each, Dataset) else find_dataset(each) for each in given]
    paths = [os.path.realpath(each) for each in given if not isinstance(each, Dataset)]
    if len(given) < 2 or len(set(paths)) < len(paths):
        raise UsageError("merge takes two or more datasets, each named once.")
    check_store(name, paths, overwrite=overwrite)
    with bulk_work(reading.get("workers")):
        manifests, report = read_several(given, reading)
        selections = select_fold_of_each(manifests, split, fold)
        for manifest, (split_name, fold_index, _) in zip(manifests, selections, strict=True):
            if split_name != NO_SPLIT:
                fold_text = "" if fold_index is None else f", fold {fold_index}"
                log.warning("info: %s brings split %s%s", manifest.name, split_name, fold_text)
        folds = [selection.subsets for selection in selections]
        merged = merge_manifests(name, manifests, folds, report, same_subjects=same_subjects)
        protect_held_out(merged, report)
        if classes:
            merged = apply_class_map(merged, os.fspath(classes), report)
        inputs = [
            {
                "name": each.name,
                "history": each.history,
                "split": used.name,
                "fold": used.fold_index,
            }
            for each, used in zip(manifests, selections, strict=True)
        ]
        settings = {"split": split, "fold": fold, "same_subjects": same_subjects}
        merged = merged.after("merge", datasets=inputs, **settings)
        if dry_run:
            return summary(merged, "planned", report)
        with storing(name, overwrite=overwrite) as (_, save):
            return save(merged, report)
