"""`hgdata.torch_dataset` and `hgdata.export`."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace

from hgdata.api.opening import DatasetLike, PathLike, Reading, open_dataset, require_media
from hgdata.choices import Goal, check_choice, check_range
from hgdata.errors import UsageError
from hgdata.limits import MAX_CROP_SIZE
from hgdata.manifest import selection
from hgdata.manifest.ancestry import cropping
from hgdata.manifest.ground_truth import apply_ignore_rule, unite_two_handed_gestures
from hgdata.manifest.model import Manifest
from hgdata.report import Report
from hgdata.runs.record import ONNX, read_run, require_torch, trained_folder
from hgdata.training.leakage import drop_held_out_duplicates, find_duplicates, require_samples
from hgdata.training.result import Exported
from hgdata.training.subsets import usable
from hgdata.training.used import uses_of
from hgdata.workers import bulk_work

if TYPE_CHECKING:
    from hgdata.training.own_loops import TorchDataset


def torch_dataset(
    dataset: DatasetLike | None = None,
    *,
    subset: str | None = None,
    split: str | None = None,
    fold: int | None = None,
    classes: PathLike | None = None,
    task: Goal | None = None,
    size: int | None = None,
    transform: Callable[..., Any] | None = None,
    **reading: Unpack[Reading],
) -> TorchDataset:
    """Pairs of an image and its class or its boxes, for a training loop of your own."""
    check_choice("task", task, Goal)
    check_range("size", size, 1, MAX_CROP_SIZE)
    require_torch()
    with bulk_work(reading.get("workers")):
        data = open_dataset(dataset, reading)._with_split_called(split, 0)
    manifest = (data.map_classes(classes) if classes else data)._manifest
    require_media(manifest)
    task = task or ("detect" if manifest.has_boxes() and not cropping(manifest) else "classify")
    all_classes = manifest.classes
    manifest = usable(manifest, task, report := Report())
    if subset == "train":
        with bulk_work(reading.get("workers")):
            manifest = _drop_leaking_samples(manifest, all_classes, split, fold, report)
    report.announce()
    if subset:
        manifest = selection.select(manifest, split, subset, fold)
    elif split != selection.NO_SPLIT and (split or fold is not None or manifest.splits):
        raise UsageError(
            f'{data.name} is split. Pass subset="train", "val" or "test", or split="none" for all.'
        )
    else:
        manifest = apply_ignore_rule(manifest, {})
    from hgdata.training.own_loops import TorchDataset

    return TorchDataset(unite_two_handed_gestures(manifest), task, size, transform)


def _drop_leaking_samples(
    manifest: Manifest, all_classes: list[str], split: str | None, fold: int | None, report: Report
) -> Manifest:
    """Drop the train samples that duplicate a val or test sample, as `train` does."""
    split, _, subsets = selection.select_fold(manifest, split, fold)
    if not {"train"} < set(subsets.values()):
        return manifest
    duplicates = find_duplicates(
        replace(manifest, classes=all_classes),
        split,
        uses_of(manifest, with_thumbnails=False),
        report,
    )
    kept_ids = drop_held_out_duplicates(subsets, duplicates, report)
    require_samples(kept_ids, "train", manifest.name)
    return manifest.with_samples([sample for sample in manifest.samples if sample.id in kept_ids])


def export(
    run: PathLike, *, out: PathLike | None = None, shape: str | None = None, overwrite: bool = False
) -> Exported:
    """Write a run's best weights as an ONNX model. `shape` is a detector's input, as "640x480"."""
    folder = trained_folder(run)
    about, target = read_run(folder), Path(os.path.expanduser(out)) if out else folder / ONNX
    input_shape = about.input_shape
    if shape:
        sides = re.fullmatch(r"(\d{1,9}) ?[xX×,] ?(\d{1,9})", shape.strip())  # noqa: RUF001
        if not sides or about.kind.task != "detect":
            raise UsageError("--shape is for a detector, and is a width and a height: 640x480.")
        input_shape = [int(sides[2]), int(sides[1]), 3]
        for side in input_shape[:2]:
            check_range("shape", side, 32, MAX_CROP_SIZE)
    if target.suffix.lower() != ".onnx" or target.is_dir():
        raise UsageError(f"--out {target}: name a file that ends in .onnx.")
    if target.exists() and not overwrite:
        raise UsageError(f"{target} exists already. Pass --overwrite to replace it.")
    require_torch()
    from hgdata.training.exporting import write_onnx

    return write_onnx(folder, target, input_shape)
