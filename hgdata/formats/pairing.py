"""Pair label files with the images that share their stem, as VOC and YOLO do."""

import re
from collections import defaultdict

from hgdata.errors import Problem, listing
from hgdata.formats.layout import fold_name, folder_key, subset_of_folder
from hgdata.formats.tree import Listing, Tree, joined_stems, split_path, stem_of
from hgdata.formats.upload_names import UploadNames
from hgdata.media.headers import IMAGE_SUFFIXES
from hgdata.report import Report

Key = tuple[str, ...]

_NOT_SAMPLES = re.compile(r"(^|/)segmentation(class|object)\w*/", re.IGNORECASE)


class Pairing:
    """Look beside each label file, then in the mirrored folder, then where no labels mirror."""

    def __init__(self, labels: Listing, media: Tree, report: Report) -> None:
        self.pairs: dict[str, str] = {}  # image to label file
        self.unpaired: dict[str, list[str]] = {}  # label file to its 0 or 2+ images
        self.disputed: set[str] = set()  # images that must not pass for background
        self.folders: set[str] = set()  # image folders that have some label file
        self.images = sample_images(media.images)
        self._media = media
        self._upload_names = UploadNames(self.images)
        self._label_keys = set(map(folder_key, labels))
        self._folders_by_key: dict[Key, list[str]] = defaultdict(list)
        self._stem_indexes: dict[Key | None, dict[str, list[str]]] = {}
        for folder in self.images:
            self._folders_by_key[folder_key(folder)].append(folder)
        mirrored = self._label_keys.intersection(self._folders_by_key)
        self._has_no_mirrors = not mirrored - {()}
        for folder, names in labels.items():
            self._pair_folder(folder, names, report)

    def claim(self, image: str, label: str, report: Report) -> None:
        self.folders.add(split_path(image)[0])
        rival = self.pairs.setdefault(image, label)
        if rival != label:
            self.disputed.add(image)
            cause = f"has two label files, {rival} and {label}"
            report.refuse(Problem(image, cause, "Remove one, or name the label folder to read."))

    def refuse_ambiguous(self, label: str, images: list[str], report: Report) -> None:
        self.disputed.update(images)
        cause = f"matches several images: {listing(images, 4)}"
        report.refuse(Problem(label, cause, "Rename or remove all but one."))

    def search(self, folder: str, name: str) -> list[str]:
        """The images that a label file in `folder` could mean by a name, with or without suffix."""
        found = self._search_by_name(folder, name)
        if not found and (original_stem := self._upload_names.find_original_stem(name)):
            return self._search_by_name(folder, original_stem)
        return found

    def _search_by_name(self, folder: str, name: str) -> list[str]:
        key, subset = folder_key(folder), subset_of_folder(folder)
        stem = stem_of(name) if name.rpartition(".")[2].lower() in IMAGE_SUFFIXES else name
        if found := self._stems_under(key).get(fold_name(stem)):
            found = [path for path in found if split_path(path)[0] == folder] or found
            exact = [p for p in found if name in (split_path(p)[1], stem_of(split_path(p)[1]))]
            return exact or found
        # Frame numbers repeat between folders, so a label must not stray to another folder's image.
        strays = []
        for path in self._stems_under(None).get(fold_name(stem), ()):
            other = split_path(path)[0]
            related = self._has_no_mirrors or folder_key(other)[: len(key)] == key
            if related and (not subset or subset_of_folder(other) in (None, subset)):
                strays.append(path)
        return strays

    def _pair_folder(self, folder: str, names: list[str], report: Report) -> None:
        mirrors = self._folders_by_key.get(folder_key(folder), [])
        usual = folder if folder in self.images else mirrors[0] if len(mirrors) == 1 else None
        stems = joined_stems(names)
        by_stem: dict[str, str] = {}
        if usual is not None:
            paths = self._media.image_paths([usual])
            if stems == (joined := joined_stems(self.images[usual])) and usual not in self.folders:
                self.pairs.update(zip(paths, [folder + name for name in names], strict=True))
                self.folders.add(usual)
                return
            image_stems = joined.split("/")
            if len(set(image_stems)) == len(paths):
                by_stem = dict(zip(image_stems, paths, strict=True))
        for name, stem in zip(names, stems.split("/"), strict=True):
            found = [by_stem[stem]] if stem in by_stem else self.search(folder, stem)
            if len(found) == 1:
                self.claim(found[0], folder + name, report)
            else:
                self.unpaired[folder + name] = found

    def _stems_under(self, key: Key | None) -> dict[str, list[str]]:
        """Images by stem. Under None are those of all folders that no label folder mirrors."""
        if key not in self._stem_indexes:
            index = self._stem_indexes[key] = defaultdict(list)
            keys = (
                [k for k in self._folders_by_key if k not in self._label_keys]
                if key is None
                else [key]
            )
            for folder in (f for each in keys for f in self._folders_by_key.get(each, ())):
                for name in self.images[folder]:
                    index[fold_name(stem_of(name))].append(folder + name)
        return self._stem_indexes[key]


def sample_images(images: Listing) -> Listing:
    """Without VOC's masks."""
    return {folder: names for folder, names in images.items() if not _NOT_SAMPLES.search(folder)}
