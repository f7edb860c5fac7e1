"""What the names of folders and files say about their role and their subset."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from hgdata.manifest.model import SUBSETS, Fold
from hgdata.report import Finding, Report

UNASSIGNED = "unassigned"
"""Where an export puts the samples that its split does not list."""

ANNOTATION_FOLDERS = frozenset(
    ["annotations", "annotation", "annots", "anns", "ann", "labels", "label", "xml", "xmls", "txt"]
)
IMAGE_FOLDERS = frozenset(["images", "image", "imgs", "img", "jpegimages", "photos", "pictures"])
ROLE_FOLDERS = ANNOTATION_FOLDERS | IMAGE_FOLDERS

_SUBSET_WORDS = {
    **dict.fromkeys(("train", "training", "trainval", "trainset"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "minival", "valset", "eval"), "val"),
    **dict.fromkeys(("test", "testing", "testset"), "test"),
    UNASSIGNED: UNASSIGNED,
}
_FILLER = ROLE_FOLDERS | {
    "obj",
    "data",
    "dataset",
    "set",
    "split",
    "dev",
    "list",
    "instances",
    "coco",
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_DOCUMENTATION_NAME = re.compile(
    r"(read_?me|licen[cs]e|notes?|todo|citation|changelog|requirements)(?![a-z])", re.IGNORECASE
)

IN_TWO_SUBSETS = Finding("repair", "in-two-subsets", "images listed in two subsets, kept in one")
NOT_IN_SPLIT = Finding("warning", "not-in-split", "images that the source puts in no subset")
TAKEN_AS_TRAIN = Finding(
    "warning", "taken-as-train", "images outside val and test, with no train list, taken as train"
)


def fold_name(name: str) -> str:
    """A name as Windows and macOS compare it: without case, and with accents composed."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def is_documentation(path: str) -> bool:
    """Return whether the file's name is like `README.md` or `notes.txt`."""
    return bool(_DOCUMENTATION_NAME.match(path.rpartition("/")[2]))


def subset_in(name: str) -> str | None:
    """The one subset that a name such as `instances_val2017` mentions."""
    found = {_SUBSET_WORDS.get(word.lower()) for word in _WORD.findall(name)} - {None}
    return "train" if found == {"train", "val"} else found.pop() if len(found) == 1 else None


@lru_cache(maxsize=4096)
def subset_called(name: str) -> str | None:
    """The subset that a name means, like `valid` or `obj_train_data` but not `train_station`."""
    words = [word.lower() for word in _WORD.findall(name)]
    return subset_in(name) if all(w in _SUBSET_WORDS or w in _FILLER for w in words) else None


def subset_of_folder(folder: str) -> str | None:
    """The subset that the innermost such part of a path means."""
    return next(filter(None, map(subset_called, reversed(folder.split("/")))), None)


def subsets_of_folders(folders: Iterable[str]) -> dict[str, str | None]:
    """As `subset_of_folder`, but `hands_test` also counts when there is a `hands_train`."""
    plain = {folder: subset_of_folder(folder) for folder in folders}
    loose = {
        folder: subset or next(filter(None, map(subset_in, reversed(folder.split("/")))), None)
        for folder, subset in plain.items()
    }
    return loose if len(set(loose.values()) - {None}) > 1 else plain


def subsets_of_files(paths: list[str]) -> dict[str, str | None]:
    """`instances_val.json` is val anywhere, but `train/test_project.json` is train."""
    places = {path: path.rpartition("/") for path in paths}
    by_folder = subsets_of_folders({folder for folder, _, _ in places.values()})
    stems = {path: name.rpartition(".")[0] for path, (_, _, name) in places.items()}
    return {
        path: subset_called(stem) or by_folder[places[path][0]] or subset_in(stem)
        for path, stem in stems.items()
    }


def by_folder_subset(label_of: Mapping[str, str]) -> dict[str, list[str]]:
    """Subset to images, by the folder of each image's label file, else by the image's own."""
    folders = [
        (label.rpartition("/")[0], image.rpartition("/")[0]) for image, label in label_of.items()
    ]
    subsets = subsets_of_folders({folder for pair in set(folders) for folder in pair})
    listed: dict[str, list[str]] = {}
    for image, (label_folder, image_folder) in zip(label_of, folders, strict=True):
        if subset := subsets[label_folder] or subsets[image_folder]:
            listed.setdefault(subset, []).append(image)
    return listed


def folder_key(folder: str) -> tuple[str, ...]:
    """What `labels/valid/` and `val/images/` have in common."""
    parts = (fold_name(part) for part in folder.split("/") if part)
    return tuple(_SUBSET_WORDS.get(part, part) for part in parts if part not in ROLE_FOLDERS)


def make_split(ids: list[str], listed: Mapping[str, list[str]], report: Report) -> Fold:
    """Give each sample at most one subset.

    A held-out subset wins over an earlier one, unless it merely repeats the whole of it.
    """
    fold: Fold = {}
    for subset in SUBSETS:
        members = dict.fromkeys(listed.get(subset, ()), subset)
        if shared := fold and members and fold.keys() & members.keys():
            report.count_each(IN_TWO_SUBSETS, sorted(shared))
            not_repeated = {earlier for id_, earlier in fold.items() if id_ not in shared}
            members.update({id_: fold[id_] for id_ in shared if fold[id_] not in not_repeated})
        fold = fold | members if fold else members
    if not fold:
        return fold
    if rest := [id_ for id_ in ids if id_ not in fold]:
        if listed.get("train") or listed.get(UNASSIGNED):
            report.count_each(NOT_IN_SPLIT, rest)
        else:
            report.count_each(TAKEN_AS_TRAIN, rest)
            fold.update(dict.fromkeys(rest, "train"))
            rest = []
    if len(fold) + len(rest) == len(ids):
        return fold
    return {id_: fold[id_] for id_ in ids if id_ in fold}  # some listed images were left out
