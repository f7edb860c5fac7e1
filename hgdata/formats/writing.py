"""Write a manifest as a folder in another format."""

import os
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hgdata.errors import DataError, UsageError, listing
from hgdata.files import BREAKS_A_LIST
from hgdata.formats.export import Export, WriteOptions
from hgdata.formats.image_types import PILLOW
from hgdata.formats.layout import UNASSIGNED
from hgdata.formats.losses import count_losses
from hgdata.formats.placing import place_media
from hgdata.formats.registry import writer_of
from hgdata.formats.scan import IMAGE_ABSENT
from hgdata.manifest.ground_truth import apply_ignore_rule, unite_two_handed_gestures
from hgdata.manifest.model import SUBSETS, Fold, Manifest, Sample, Unit
from hgdata.manifest.selection import SplitSelection
from hgdata.output import Marker, check_output, staged
from hgdata.report import Finding, Note, Report

NO_MEDIA = Finding("warning", "no-media", "images that the dataset lacks, written as labels only")
SET_APART = Finding("warning", "unassigned", f"images in no subset, written under {UNASSIGNED!r}")
VALIDATION_HELD_OUT = Finding(
    "repair", "val-held-out", "images held out of train for validation, since the split has no val"
)
VAL_IS_TRAIN = Finding(
    "warning",
    "val-is-train",
    "no val subset could be held out without media or from under 10 images, so the trainer "
    "validates on the training images (make one with --split)",
)
NO_TRAIN = Finding(
    "warning", "no-train", "splits with no train subset (to train, pass a --split such as 80-20)"
)

_MIN_HOLDOUT_SAMPLES = 10


class ExportResult(msgspec.Struct):
    """What an export wrote, or in a dry run would write."""

    out: Path
    format: str
    samples: int
    objects: int
    subsets: dict[str, int]
    classes: list[str]
    notes: list[Note]
    dry_run: bool
    unit: Unit
    split: str  # "none" if there is no split
    fold: int | None  # None if the split has one fold
    train_with: str | None  # the command or setting that trains on it correctly


def export_manifest(
    manifest: Manifest,
    selection: SplitSelection,
    out: Path,
    format_name: str,
    options: WriteOptions,
    report: Report,
    *,
    origin: Path | None,
    hold_out: Callable[[Manifest], set[str]],
    overwrite: bool,
    dry_run: bool,
) -> ExportResult:
    """`origin` is what the manifest was read from, which an export must never replace.

    `hold_out` chooses validation samples among the train samples, for a trainer that needs some.
    """
    writer = writer_of(format_name)
    if options.task != "detect" and format_name not in ("yolo", "coco"):
        raise UsageError(f"--task {options.task} needs --to yolo or --to coco.")
    has_clips = bool(manifest.count_clips())
    if has_clips and format_name != "folders":
        raise UsageError(
            f"{manifest.name} holds clips, and {format_name} is for boxes on images. "
            "Use --to folders."
        )
    if format_name != "coco":
        check_class_names(manifest.classes)
    target, marker = Path(os.path.realpath(out)), Marker(format_name, options.voc_offset)
    inputs = chain([os.path.realpath(origin)] if origin else [], manifest.real_media_paths())
    check_output(target, marker, inputs, overwrite=overwrite)

    fold = selection.subsets
    manifest = apply_ignore_rule(manifest, fold)
    if options.task != "pose":  # keypoints belong to single hands
        manifest = unite_two_handed_gestures(manifest)
    samples, media_bytes = manifest.samples, 0
    if options.media != "none":
        samples, media_bytes = _with_media(manifest, report)
    if hasattr(writer, "choose"):
        samples = writer.choose(samples, options, report)
    if has_clips:
        fold = {s.id: fold[s.parent_id] for s in samples if s.parent_id in fold} | fold
        marker.frame_folders = all(sample.kind == "frames" for sample in samples)
    subsets = _by_subset(samples, fold, report)
    subset_sizes = {subset: len(members) for subset, members in subsets.items()}
    validation_ids: set[str] = set()
    if getattr(writer, "NEEDS_VALIDATION", False) and "train" in subsets and "val" not in subsets:
        if media_bytes and len(subsets["train"]) >= _MIN_HOLDOUT_SAMPLES:
            validation_ids = hold_out(replace(manifest, samples=subsets["train"], splits={}))
            subset_sizes["train"] -= len(validation_ids)
            subset_sizes["val"] = len(validation_ids)
            marker.has_held_out_val = True
            report.count(VALIDATION_HELD_OUT, times=len(validation_ids))
        else:
            report.count(VAL_IS_TRAIN, times=len(subsets["train"]))
    training_hint = None
    if hasattr(writer, "get_training_hint"):
        training_hint = writer.get_training_hint(manifest, out) if "train" in subsets else None
        report.count(NO_TRAIN, selection.name, times="train" not in subsets)
    count_losses(samples, writer.holds(options), report)
    if not dry_run:
        with staged(target, marker, overwrite=overwrite) as folder:
            image_types = getattr(writer, "IMAGE_TYPES", PILLOW)
            export = Export(manifest, subsets, folder, options, report, image_types, validation_ids)
            writer.write(export)
            if options.media != "none":
                place_media(export, media_bytes)
            if report.problems:
                raise report.failure()
    return ExportResult(
        out,
        format_name,
        len(samples),
        sum([len(sample.objects) for sample in samples]),
        subset_sizes,
        manifest.classes,
        report.announce(),
        dry_run,
        "clip" if has_clips else "image",
        selection.name,
        selection.fold_index,
        training_hint,
    )


def check_class_names(classes: list[str]) -> None:
    if broken := [repr(name) for name in classes if BREAKS_A_LIST.search(name)]:
        raise DataError(
            f"A class list cannot hold the names {listing(broken)}. Rename them with --classes."
        )


def _with_media(manifest: Manifest, report: Report) -> tuple[list[Sample], int]:
    """The samples whose image is still there, or never was, and the images' total size."""
    kept, absent, total = [], [], 0
    for sample in manifest.samples:
        if (path := manifest.media_path(sample)) is None:
            report.count(NO_MEDIA)
        else:
            try:
                total += os.stat(path).st_size
            except FileNotFoundError, NotADirectoryError:
                absent.append(sample.path)
                continue
        kept.append(sample)
    if absent and not kept:
        roots = listing(source.root for source in manifest.sources.values() if source.root)
        raise DataError(
            f"None of the images of {manifest.name}, such as {absent[0]}, is under {roots}. "
            "Say where they are with --media-root, or pass --media none."
        )
    report.count_each(IMAGE_ABSENT, absent)
    return kept, total


def _by_subset(samples: list[Sample], fold: Fold, report: Report) -> dict[str, list[Sample]]:
    if not fold:
        return {"train": samples}
    subsets: dict[str, list[Sample]] = {name: [] for name in (*SUBSETS, UNASSIGNED)}
    for sample in samples:
        subsets[fold.get(sample.id, UNASSIGNED)].append(sample)
    report.count(SET_APART, times=len(subsets[UNASSIGNED]))
    return {name: members for name, members in subsets.items() if members}
