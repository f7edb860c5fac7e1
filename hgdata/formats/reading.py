"""Read a folder or file in any known format into a manifest."""

from collections import Counter
from pathlib import Path
from unicodedata import normalize

import msgspec

from hgdata.errors import DataError
from hgdata.formats.csv.sheets import TABLE_SUFFIXES
from hgdata.formats.detection import coco_files, detect_format, no_dataset
from hgdata.formats.fitting import are_fractions
from hgdata.formats.layout import (
    fold_name,
    make_split,
)
from hgdata.formats.pairing import sample_images
from hgdata.formats.patterns import apply_pattern, compile_pattern, names_frame_folders
from hgdata.formats.registry import FORMATS, reader_of
from hgdata.formats.roots import root_and_scope
from hgdata.formats.scan import Contents, ReadOptions, Scan
from hgdata.formats.subset_lists import apply_subset_lists
from hgdata.formats.trainer_output import exclude_trainer_output
from hgdata.formats.tree import Tree
from hgdata.formats.unread_files import report_unread_files
from hgdata.limits import MAX_CLASSES
from hgdata.manifest.model import OFFICIAL, Manifest, Source, rename_labels, unpack_floats
from hgdata.media.video import VIDEO_SUFFIXES
from hgdata.output import read_marker
from hgdata.report import Finding, Report

UNUSED = Finding(
    "warning", "image-not-listed", "images that no label, list or class covers, left out"
)
VIDEOS_WITHOUT_LABELS = Finding(
    "warning", "videos-not-read", "videos beside annotated images, left out"
)
SIMILAR_CLASSES = Finding(
    "warning", "similar-classes", "classes that differ only in letter case (merge with --classes)"
)


def read_dataset(
    path: Path,
    name: str | None,
    format_name: str | None,
    media_root: Path | None,
    options: ReadOptions,
    report: Report,
) -> Manifest:
    if options.pattern:
        compile_pattern(options.pattern)  # refuse a bad one before the long part
    root, scope = root_and_scope(path)
    marker = read_marker(root)
    if marker and marker.format not in FORMATS:
        raise DataError(f"{root} is no dataset: hgdata wrote {marker.format} there.")
    if marker and marker.format == "voc" and options.voc_offset is None:
        options = msgspec.structs.replace(options, voc_offset=marker.voc_offset)
    tree = Tree(str(root), report)
    media = Tree(str(media_root), report) if media_root else tree
    exclude_trainer_output(tree, report)
    if media is not tree:
        exclude_trainer_output(media, report)
    frame_folders = names_frame_folders(options.pattern) or bool(marker and marker.frame_folders)
    scan = Scan(name or root.name or "dataset", tree, media, options, report, scope, frame_folders)
    format_name = format_name or (marker.format if marker and not scope else detect_format(scan))

    contents: Contents = reader_of(format_name).read(scan)
    chose_for_itself = format_name == "folders" and (options.pattern or frame_folders)
    if not (report.problems or chose_for_itself):
        _count_unused_images(contents, scan)
    if not report.problems or report.skip_bad:
        apply_subset_lists(contents, scan, override=format_name == "folders")
        report_unread_files(scan)
    if format_name != "folders" and not scope:
        report.count_each(VIDEOS_WITHOUT_LABELS, list(media.paths(*VIDEO_SUFFIXES)))
    if options.pattern:
        apply_pattern(contents, options.pattern, report)
    report.stop_on_problems(anything_left=bool(contents.samples))
    if not contents.samples:
        raise no_dataset(scan, scan.annotation_paths("json", "xml", "mat", *TABLE_SUFFIXES))
    _compose_accents(contents)
    check_classes(contents.classes, report)
    if not marker and format_name in ("coco", "voc") and are_fractions(contents.samples):
        label_paths = coco_files(scan) if format_name == "coco" else scan.annotation_paths("xml")
        raise DataError(
            f"{label_paths[0] if label_paths else root}: all boxes run from 0 to 1, so they are "
            "fractions, where the format takes pixels. Multiply them by the image size."
        )

    fold = make_split([sample.id for sample in contents.samples], contents.listed, report)
    manifest = Manifest(
        scan.name,
        contents.classes,
        contents.samples,
        {scan.name: Source(media.root if contents.has_images else None)},
        {OFFICIAL: [fold]} if fold else {},
        _keypoint_names(contents) if format_name in ("coco", "yolo", "darknet") else [],
        extra=contents.extra,
    )
    settings = msgspec.to_builtins(options)
    if format_name == "voc":
        settings["voc_offset"] = contents.voc_offset
    return manifest.after("read", format=format_name, **settings)


def _keypoint_names(contents: Contents) -> list[str]:
    """Keypoints that the source does not name are called by their number."""
    packed = [o.keypoints for sample in contents.samples for o in sample.objects if o.keypoints]
    most = len(unpack_floats(max(packed, key=len, default=None))) // 3
    unnamed = range(len(contents.keypoint_names), most)
    return [*contents.keypoint_names, *map(str, unnamed)]


def _compose_accents(contents: Contents) -> None:
    """macOS spells `é` as two characters, which must not make a second class."""
    composed = {name: normalize("NFC", name) for name in contents.classes}
    if len(set(composed.values())) < len(composed):
        contents.classes = list(dict.fromkeys(composed.values()))
        rename_labels(contents.samples, composed)


def check_classes(classes: list[str], report: Report) -> None:
    if len(classes) > MAX_CLASSES:
        raise DataError(f"{len(classes):,} classes are over the limit of {MAX_CLASSES:,}.")
    spellings = Counter(map(fold_name, classes))
    report.count_each(SIMILAR_CLASSES, [name for name in classes if spellings[fold_name(name)] > 1])


def _count_unused_images(contents: Contents, scan: Scan) -> None:
    images = sample_images(scan.media.images)
    if (
        contents.has_images
        and not scan.scope
        and len(contents.samples) < sum(map(len, images.values()))
    ):
        used = {sample.path for sample in contents.samples}
        scan.report.count_each(UNUSED, [p for p in scan.media.image_paths(images) if p not in used])
