"""Jester: a folder of frames for each clip, and a table of labels for each subset."""

from collections.abc import Container

from hgdata.benchmarks.card import read_card
from hgdata.benchmarks.copy import Copy
from hgdata.benchmarks.label_rows import read_table, whole_number
from hgdata.benchmarks.part import class_key
from hgdata.errors import BadFileError, DataError, Problem
from hgdata.files import read_text
from hgdata.formats.layout import subset_in
from hgdata.formats.measuring import frame_folders, measured
from hgdata.formats.tree import split_path, stem_of
from hgdata.manifest.model import SUBSETS, Manifest
from hgdata.report import Finding

_FPS = 12.0
_CURE = "Correct that row, or restore the file from the label download."

NOT_LISTED = Finding("warning", "clip-not-listed", "clips that no table lists, left out")
TABLE_IGNORED = Finding(
    "warning", "table-ignored", "CSV files ignored (the name must mention exactly one subset)"
)

_Labels = dict[int, tuple[str, str | None]]
"""Each clip's subset and class. The test part comes without classes."""


def read(copy: Copy) -> Manifest:
    classes = read_card("jester").classes  # the order of the official list, which is not sorted
    copy.part.check(classes)
    labels, folders = _read_labels(copy, classes), _find_clips(copy)
    if not folders:
        raise DataError(
            f"{copy.tree.root} holds Jester's labels, but no frames. Expected folders like "
            "20bn-jester-v1/1/00001.jpg, or the parts of their archive."
        )
    copy.report.count_each(NOT_LISTED, [folders[n] for n in sorted(folders.keys() - labels)])
    absent = sorted(labels.keys() - folders)
    copy.missing += [str(number) for number in absent if copy.part.wants(labels[number][1])]
    present = {str(number): labels[number] for number in sorted(labels.keys() & folders)}
    chosen = copy.choose((id_, label, subset) for id_, (subset, label) in present.items())
    ids = {folders[int(id_)]: id_ for id_ in present if id_ in chosen}
    samples = measured("frames", list(ids), copy.name, copy.tree, copy.report)
    for sample in samples:
        sample.id = ids[sample.path]
        sample.label, sample.fps = present[sample.id][1], _FPS
    return copy.manifest(classes, samples, {id_: subset for id_, (subset, _) in present.items()})


def _find_clips(copy: Copy) -> dict[int, str]:
    folders: dict[int, str] = {}
    for path in frame_folders(copy.tree):
        number = whole_number(split_path(path)[1])
        if number is not None and (first := folders.setdefault(number, path)) != path:
            copy.report.refuse(Problem(path, f"is also at {first}", "Name the folder of one copy."))
    return folders


def _read_labels(copy: Copy, classes: list[str]) -> _Labels:
    """From `jester-v1-train.csv`, `train.csv`, Kaggle's `Train.csv` and their like."""
    spellings = {class_key(name): name for name in classes} | {name: name for name in classes}
    csv_paths = sorted(copy.tree.paths("csv"))
    paths = [path for path in csv_paths if not _is_class_list(copy, path, spellings)]
    subsets = {path: subset_in(stem_of(split_path(path)[1])) for path in paths}
    tables = {path: subset for path, subset in subsets.items() if subset and subset in SUBSETS}
    if not tables:
        raise DataError(
            f"{copy.tree.root} holds no Jester labels. They are a download of their own: put "
            "train.csv, validation.csv and test.csv (or jester-v1-train.csv and so on) beside the "
            "frames or the archive's parts, and name the folder that holds both."
        )
    copy.report.count_each(TABLE_IGNORED, [path for path in paths if path not in tables])
    labels: _Labels = {}
    for path, subset in tables.items():
        try:
            _add_table(copy, path, subset, spellings, labels)
        except BadFileError as error:
            copy.report.refuse(*error.problems)
    return labels


def _is_class_list(copy: Copy, path: str, class_keys: Container[str]) -> bool:
    """Whether every line is a class name, as in `jester-v1-labels-quick-testing.csv`."""
    try:
        lines = read_text(copy.tree.prefix + path, path).strip().splitlines()
    except BadFileError:  # reported later, if the file is a subset's table
        return False
    names = (line.strip(' \t",;') for line in lines)
    return bool(lines) and all(class_key(name) in class_keys for name in names if name)


def _add_table(
    copy: Copy, path: str, subset: str, spellings: dict[str, str], labels: _Labels
) -> None:
    titles, rows = read_table(copy.tree.prefix, path)
    id_column = next((titles.index(t) for t in ("video_id", "id") if t in titles), 0)
    # Never Kaggle's `label_id`: programs number the classes in different orders.
    label_column = titles.index("label") if "label" in titles else id_column + 1
    for line, cells in rows:
        cells += [""] * (max(id_column, label_column) + 1 - len(cells))
        number, text = whole_number(cells[id_column]), cells[label_column]
        label = spellings.get(text) or spellings.get(class_key(text))
        earlier_subset, earlier_label = labels.get(number or 0, (subset, None))
        if number is None:
            cause = f"{cells[id_column][:40]!r} is not a clip's number"
        elif not label and (text or subset != "test"):
            cause = f"{text[:40]!r} is not one of Jester's classes"
        elif earlier_subset != subset or (label and earlier_label not in (None, label)):
            cause = f"clip {number} is also listed in {earlier_subset} as {earlier_label!r}"
        else:
            labels[number] = subset, label or earlier_label
            continue
        copy.report.refuse(Problem(f"{path}:{line}", cause, _CURE))
