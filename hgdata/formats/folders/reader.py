"""Read `CLASS/*` and `SUBSET/CLASS/*` of images or clips, as torchvision lays them out."""

from collections import defaultdict

from hgdata.errors import DataError
from hgdata.files import count_common_prefix, in_natural_order
from hgdata.formats.class_lists import class_lists, read_class_list
from hgdata.formats.folders.media import choose_media
from hgdata.formats.layout import ROLE_FOLDERS, UNASSIGNED, subset_called, subset_in
from hgdata.formats.measuring import measured
from hgdata.formats.naming import class_folders
from hgdata.formats.scan import Contents, Scan
from hgdata.formats.tree import split_path
from hgdata.report import Finding

Parts = dict[str, list[str]]
"""Each image folder, as the parts of its path that are still to be explained."""

UNLABELLED = Finding("warning", "no-image-label", "images in a subset but in no class, kept")
NO_CLASS = Finding("warning", "clip-not-listed", "clips in no class folder, left out")


def read(scan: Scan) -> Contents:
    kind, media = choose_media(scan)
    subsets, parts = _take_subsets({folder: folder.split("/")[:-1] for folder in media})
    if scan.options.pattern:  # it supplies the labels
        folders, class_folder_of, names = list(media), {}, {}
    else:
        class_folder_of = _class_folders(parts)
        folders = [f for f in parts if f in class_folder_of or (class_folder_of and f in subsets)]
        names = _class_names(scan, set(class_folder_of.values()))
    paths = [folder + name for folder in folders for name in media[folder]]
    if kind != "image":  # stray images are counted for every format alike
        scan.report.count_each(NO_CLASS, [f + n for f in media.keys() - folders for n in media[f]])
    samples, listed = measured(kind, paths, scan.name, scan.media, scan.report), defaultdict(list)
    for sample in samples:
        folder = split_path(sample.path)[0]
        sample.label = names.get(class_folder_of.get(folder, ""))
        if folder in subsets:
            listed[subsets[folder]].append(sample.path)
        if names and not sample.label:
            scan.report.count(UNLABELLED, sample.path)
    return Contents(samples, list(names.values()), listed)


def _take_subsets(parts: Parts) -> tuple[dict[str, str], Parts]:
    """Each folder's subset and its other parts. With subsets, folders outside them are dropped."""
    for depth in range(max(map(len, parts.values()), default=0)):
        names = {own[depth] for own in parts.values() if len(own) > depth}
        # A lone `train` among `bus` and `car` is a class; `seg_train` beside `seg_test` is not.
        if (
            all(map(subset_called, names))
            or len(set(map(subset_in, names)) - {None, UNASSIGNED}) > 1
        ):
            subsets, rest, inside = {}, {}, defaultdict(set)
            for own in (own for own in parts.values() if len(own) > depth + 1):
                inside[own[depth]].add(own[depth + 1])
            for folder, own in parts.items():
                if len(own) > depth and (subset := subset_in(own[depth])):
                    doubled = inside[own[depth]] == {own[depth]}  # as unzipping gives
                    subsets[folder], rest[folder] = subset, own[:depth] + own[depth + 1 + doubled :]
            if any(rest.values()) or all(map(subset_called, names)):
                return subsets, rest
    return {}, parts


def _class_folders(parts: Parts) -> dict[str, str]:
    """The name of each image folder's class folder: the first part that not all images share."""
    inner = {folder: own for folder, own in parts.items() if own}
    if not inner:
        return {}
    depth = min(count_common_prefix(inner.values()), max(map(len, inner.values())) - 1)
    inner = {folder: own for folder, own in inner.items() if len(own) > depth}
    holding = {own[depth] for own in inner.values() if ROLE_FOLDERS.issuperset(own[depth + 1 :])}
    for folder, own in inner.items():
        if own[depth] not in holding:
            raise DataError(
                f"In {folder}, the class could be {own[depth]!r} or {own[-1]!r}. Name the folder "
                "that holds the class folders, or give a --pattern such as '{subject}/{label}/*' "
                "or '{label}/**/*', or '{label}/*/' if each folder holds the frames of a clip."
            )
    if len(holding) == 1 and holding.pop().lower() in ROLE_FOLDERS:
        return {}
    return {folder: own[depth] for folder, own in inner.items()}


def _class_names(scan: Scan, folder_names: set[str]) -> dict[str, str]:
    """Folder name to class name, in class order. A class list restores what folders cannot hold."""
    names: dict[str, str] = {}
    for path in class_lists(scan.tree)[:1]:
        listed = class_folders(read_class_list(scan.tree.prefix, path))
        names = {folder: name for name, folder in listed.items()}
    if folder_names.isdisjoint(names):
        names = {}
    return names | {name: name for name in in_natural_order(folder_names.difference(names))}
