"""Tell which folder is a dataset's own."""

import os
from pathlib import Path

from hgdata.errors import UsageError
from hgdata.formats.csv.sheets import TABLE_SUFFIXES
from hgdata.formats.detection import annotated_formats
from hgdata.formats.layout import ANNOTATION_FOLDERS, ROLE_FOLDERS, subset_called
from hgdata.formats.scan import ReadOptions, Scan
from hgdata.formats.trainer_output import is_trainer_output
from hgdata.formats.tree import Tree
from hgdata.output import read_marker
from hgdata.report import Report

_ANNOTATION_SUFFIXES = ("json", "yaml", "yml", "data", "xml", *TABLE_SUFFIXES)


def has_annotation_suffix(path: Path) -> bool:
    """Return whether a file with this suffix can be named as a dataset."""
    return path.suffix[1:].lower() in _ANNOTATION_SUFFIXES


def is_dataset(folder: Path) -> bool:
    """Whether a folder is itself a dataset, rather than a place that has one somewhere below."""
    if read_marker(folder):
        return True
    inner = [entry.name for entry in os.scandir(folder) if entry.is_dir() and entry.name[0] != "."]
    usual = frozenset(name for name in inner if name.lower() in ROLE_FOLDERS or subset_called(name))
    report = Report(skip_bad=True)
    tree = Tree(str(folder), report, only=usual)
    if annotated_formats(Scan("", tree, tree, ReadOptions(), report)):
        return True
    classes = [
        name
        for name in inner
        if not (read_marker(folder / name) or is_trainer_output(folder / name))
    ]
    if classes and all(map(subset_called, classes)):
        return bool(tree.images)
    return len(classes) > 1 and all(
        Tree(str(folder / name), report, only=frozenset()).images for name in classes
    )


def root_and_scope(path: Path) -> tuple[Path, str]:
    """`x/annotations/val.json` and `x/labels` are parts of `x`, which holds their images."""
    path = Path(os.path.abspath(path))
    if path.is_file() and not has_annotation_suffix(path):
        raise UsageError(
            f"{path} is not a dataset. Name a folder, or a .json, .yaml, .csv, .xlsx, .data or "
            ".xml file. For an archive, use `hgdata import`."
        )
    root = path.parent if path.is_file() else _unwrapped(path)
    for folder in (root, root.parent) if subset_called(root.name) else (root,):
        if folder.name.lower() in ANNOTATION_FOLDERS and not _holds_images(folder):
            scope = path.relative_to(folder.parent).as_posix()
            return folder.parent, scope if path.is_file() else f"{scope}/"
    return root, path.name if path.is_file() else ""


def _holds_images(folder: Path) -> bool:
    return bool(Tree(str(folder), Report(skip_bad=True)).images)


def _unwrapped(folder: Path) -> Path:
    """Step into a lone folder that hgdata wrote, which is what zipping an export gives."""
    with os.scandir(folder) as entries:
        visible = (e.name for e in entries if e.name[0] != "." and e.name != "__MACOSX")
        first, second = next(visible, None), next(visible, None)
    return folder / first if first and not second and read_marker(folder / first) else folder
