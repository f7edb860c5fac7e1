"""Read YOLO, as Ultralytics, Darknet, CVAT, Roboflow, labelImg and Label Studio lay it out."""

from functools import partial
from itertools import chain

from hgdata.errors import DataError, listing
from hgdata.files import read_text
from hgdata.formats.class_lists import is_class_list, refuse_title
from hgdata.formats.fitting import fit_to_image
from hgdata.formats.layout import (
    ANNOTATION_FOLDERS,
    by_folder_subset,
    is_documentation,
    subset_called,
)
from hgdata.formats.paired import read_pairs
from hgdata.formats.pairing import Pairing
from hgdata.formats.scan import IMAGE_ABSENT, Contents, ReadOptions, Scan
from hgdata.formats.tree import Listing, Tree, split_path, stem_of
from hgdata.formats.yolo.config import Config, config_for, read_configs
from hgdata.formats.yolo.rows import Schema, parse_rows, read_dialect
from hgdata.formats.yolo.subsets import is_image_list, listed_subsets
from hgdata.manifest.model import Sample
from hgdata.media.headers import ImageHeader, displayed_size
from hgdata.report import Finding, Report

NO_NAMES = Finding("warning", "no-class-names", "classes named by number, for lack of a class list")
SAME_NAME = Finding("repair", "classes-merged", "class names that stand for several numbers")


def read(scan: Scan) -> Contents:
    if not scan.media.images:
        raise DataError(
            f"Found no images in {scan.media.root}, and YOLO labels record no image sizes. "
            "Put the images there, or name their folder with --media-root."
        )
    configs = read_configs(scan)
    label_tree, labels = _label_files(scan)
    pairing = Pairing(labels, scan.media, scan.report)
    other_text_files = _account_for_unpaired(pairing, label_tree, scan.report)
    missing_images = scan.report.notes.get(IMAGE_ABSENT.code)
    if missing_images and not (pairing.pairs or pairing.disputed):
        image_paths = scan.media.image_paths(pairing.images)
        raise DataError(
            f"No label file is named like an image. Labels: {listing(missing_images.examples)}. "
            f"Images: {listing(image_paths, 3)}. Give each label file the stem of its image, or "
            "name the images' directory with --media-root."
        )
    scan.unpaired_paths["txt"] = [] if scan.scope else other_text_files
    is_one_folder = scan.scope.endswith("/")
    listed = (
        {}
        if is_one_folder
        else listed_subsets(scan, label_tree, configs, pairing.images, other_text_files)
    )
    named = set(chain.from_iterable(listed.values()))
    paths = _sample_paths(scan, pairing, named)

    samples: list[Sample] = []
    groups = _group_by_config(paths, pairing.pairs, configs)
    declared_keypoint_shape = next((c.keypoint_shape for c in configs if c.keypoint_shape), None)
    for config, members in groups:
        label_paths = list(filter(None, map(pairing.pairs.get, members)))
        keypoint_shape = config.keypoint_shape if config else declared_keypoint_shape
        dialect = read_dialect(label_tree.prefix, label_paths, keypoint_shape)
        schema = Schema(config.names if config else None, dialect)
        read_rows = partial(_read_rows, label_tree.prefix, scan.options, schema)
        own = read_pairs(scan, members, pairing.pairs, label_tree.prefix, read_rows)
        if config and config.names and is_class_list(config.where):
            in_use = {each.label for sample in own for each in sample.objects}
            refuse_title(list(config.names.values()), in_use, config.where)
        samples += own

    if len(named) != len(paths) or not named.issuperset(paths):
        # Folder names supply the subsets that no description lists.
        rest = {path: pairing.pairs.get(path, path) for path in paths if path not in named}
        listed = {**by_folder_subset(rest), **{s: ids for s, ids in listed.items() if ids}}
    used = [config for config, _ in groups if config]
    contents = Contents(samples, _classes(used, samples, scan.report), listed)
    if posed := next((config for config in used + configs if config.keypoint_shape), None):
        contents.keypoint_names = posed.keypoint_names
        contents.extra = {"flip_idx": posed.flip_idx} if posed.flip_idx else {}
    return contents


def _read_rows(
    prefix: str,
    options: ReadOptions,
    schema: Schema,
    image: str,
    label: str,
    header: ImageHeader,
    report: Report,
) -> Sample:
    width, height = header[:2] if options.exif_frame == "stored" else displayed_size(header)
    objects = parse_rows(read_text(prefix + label, label), label, schema, width, height)
    sample = Sample("", "", image, width, height, objects)
    return fit_to_image(sample, header, label, options, report, "nothing")


def _label_files(scan: Scan) -> tuple[Tree, Listing]:
    """A YAML file may lie apart from the rest, whose labels are then under --media-root."""
    if scan.is_one_file and scan.media.listing("txt"):
        return scan.media, scan.media.listing("txt")
    return scan.tree, scan.tree.listing("txt") if scan.is_one_file else scan.annotations("txt")


def _account_for_unpaired(pairing: Pairing, tree: Tree, report: Report) -> list[str]:
    """Count or refuse the label files that have no single image. Returns the other text files."""
    label_folders = (
        {split_path(label)[0] for label in pairing.pairs.values()} if pairing.unpaired else ()
    )
    others = []
    for path, twins in pairing.unpaired.items():
        folder = split_path(path)[0]
        holds_labels = folder in label_folders or ANNOTATION_FOLDERS & set(
            folder.lower().split("/")
        )
        if twins:
            pairing.refuse_ambiguous(path, twins, report)
        elif is_class_list(path) or is_documentation(path):
            continue
        elif holds_labels and not (is_image_list(tree, path) or _is_named_as_list(path)):
            report.count(IMAGE_ABSENT, path)
        else:
            others.append(path)
    return others


def _is_named_as_list(path: str) -> bool:
    """Return whether the file is named like `train.txt`, but not like the label `train_001.txt`."""
    stem = stem_of(split_path(path)[1])
    return stem.isalpha() and bool(subset_called(stem))


def _sample_paths(scan: Scan, pairing: Pairing, named: set[str]) -> list[str]:
    """Listed and labelled images, and the background images of folders that no list covers.

    Other pictures, such as a training run's plots, are no samples.
    """
    chosen: list[str] = []
    only_named = scan.is_one_file and named  # the file that the user named says what belongs
    for folder in pairing.images:
        paths = scan.media.image_paths([folder])
        is_mirrored = "images" in folder.lower().split("/")
        if named.issuperset(paths):
            chosen += paths
        elif only_named:
            chosen += filter(named.__contains__, paths)
        elif not named.isdisjoint(paths):
            chosen += [path for path in paths if path in named or path in pairing.pairs]
        elif folder in pairing.folders or (is_mirrored and not scan.scope):
            chosen += paths
    return [path for path in chosen if path not in pairing.disputed] if pairing.disputed else chosen


def _group_by_config(
    images: list[str], labels: dict[str, str], configs: list[Config]
) -> list[tuple[Config | None, list[str]]]:
    """Label folders may number their classes differently; nearly always, all agree."""
    if len({(*c.names.items(), c.keypoint_shape) for c in configs if c.names}) <= 1:
        return [(config_for("", configs), images)]
    folder_of = {image: split_path(label)[0] for image, label in labels.items()}
    by_folder = {
        folder: config_for(folder, configs) for folder in dict.fromkeys(folder_of.values())
    }
    any_config = next(iter(by_folder.values()), configs[0])
    groups: dict[int, tuple[Config | None, list[str]]] = {}
    for image in images:
        config = by_folder[folder_of[image]] if image in folder_of else any_config
        groups.setdefault(id(config), (config, []))[1].append(image)
    return list(groups.values())


def _classes(configs: list[Config], samples: list[Sample], report: Report) -> list[str]:
    if not configs:
        top = max((int(each.label) for sample in samples for each in sample.objects), default=-1)
        report.count(NO_NAMES, times=top + 1)
        return list(map(str, range(top + 1)))
    lists = sorted((list((c.names or {}).values()) for c in configs), key=len, reverse=True)
    report.count(SAME_NAME, times=len(lists[0]) - len(set(lists[0])))
    return list(dict.fromkeys(name for names in lists for name in names))
