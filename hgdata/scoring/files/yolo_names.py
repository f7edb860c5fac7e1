"""Resolve the file names of YOLO predictions to samples, without reading the files."""

from collections.abc import Hashable
from pathlib import Path

from hgdata.formats.class_lists import is_class_list
from hgdata.formats.layout import fold_name, subset_of_folder
from hgdata.formats.tree import Tree, split_path, stem_of
from hgdata.report import Report
from hgdata.scoring.files.names import Names
from hgdata.scoring.part import Part


def list_yolo_files(path: Path) -> dict[str, str | None]:
    """Map each predictions file under `path` to the subset that its directory is named after.

    A single such name is ignored, because Ultralytics writes to `val/` whatever the subset.
    """
    listing = Tree(str(path), Report()).listing("txt") if path.is_dir() else {"": [path.name]}
    subsets = {directory: subset_of_folder(directory) for directory in listing}
    has_several_subsets = len(set(subsets.values()) - {None}) > 1
    return {
        directory + name: subsets[directory] if has_several_subsets else None
        for directory, names in listing.items()
        for name in names
        if not is_class_list(directory + name)
    }


def locate_yolo_files(files: dict[str, str | None], part: Part) -> dict[Hashable, int]:
    """Map those of `files` that name a scored sample to that sample's index."""
    names = Names(part.scored, part.scored)
    indices: dict[Hashable, int] = {}
    for file, subset in files.items():
        stem = stem_of(split_path(file)[1])
        index = names.shared.get(fold_name(stem), names.place_of(stem))
        if index is not None and subset in (None, part.subset):
            indices[file] = index
    return indices
