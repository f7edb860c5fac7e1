"""Read a folder of YOLO text: a file for each image, in any row layout of Ultralytics."""

from functools import partial
from pathlib import Path

import numpy as np

from hgdata.errors import Problem, UsageError
from hgdata.files import read_text
from hgdata.formats.class_lists import CLASSES_FILE, is_class_list, read_class_list, refuse_title
from hgdata.formats.layout import fold_name, subset_called
from hgdata.formats.tree import Tree, split_path, stem_of
from hgdata.formats.yolo.dialect import COMMON_KEYPOINT_COUNTS
from hgdata.formats.yolo.rows import Schema, parse_rows, read_dialect
from hgdata.manifest.model import Manifest, pack_floats
from hgdata.parallel import Job, run_all
from hgdata.report import Finding, Report
from hgdata.scoring.files.names import ELSEWHERE, Names
from hgdata.scoring.files.numbering import classes_of
from hgdata.scoring.found import Found
from hgdata.scoring.part import Part

_COLUMNS = 6  # the class, four corners and the score

NO_SCORES = Finding(
    "warning", "no-scores", "files without scores, taken as 1 (Ultralytics needs save_conf=True)"
)

_File = tuple[str, int, int]


def read_yolo_text(path: Path, part: Part, report: Report) -> Found:
    root = path if path.is_dir() else path.parent
    files = _files_in(path, part.subset, report) if path.is_dir() else [path.name]
    lists = (each / CLASSES_FILE for each in ((root / files[0]).parent, root))
    listed = next((str(each) for each in lists if each.is_file()), "")
    own = read_class_list("", listed) if listed else []
    most = len(own) or max(len(part.whole.classes), len(part.unmapped.classes))
    numbers = list(map(str, range(most)))
    owners, samples = _owners(files, part, report), part.scored.samples
    if not (owners or report.problems):
        raise UsageError(f"{path} has no file for any {part.subset} image. Pass its own --subset.")
    items = [(file, samples[n].width, samples[n].height) for n, file in owners.items()]
    keypoint_counts = (len(part.whole.keypoint_names), *COMMON_KEYPOINT_COUNTS)
    dialect = read_dialect(f"{root}/", list(owners.values()), None, keypoint_counts)
    read = partial(_read, f"{root}/", Schema({number: number for number in numbers}, dialect))
    job = Job("Reading predictions", read, _File, bytes, 200)
    packed = [each or b"" for each in run_all(job, items, report)]
    report.stop_on_problems(anything_left=bool(owners))
    rows = np.frombuffer(b"".join(packed)).reshape(-1, _COLUMNS)
    counts = [len(each) // rows.itemsize // _COLUMNS for each in packed]
    places, labels = (
        np.repeat(np.array(list(owners), np.int64), counts),
        rows[:, 0].astype(np.int64),
    )
    found = Found(places, labels, rows[:, 1:5], rows[:, 5], own or numbers)
    if own:
        refuse_title(own, {own[label] for label in np.unique(labels)}, listed)
        return found
    used = list(map(str, np.unique(labels)))
    names = classes_of(used, _numbered, part.whole, part.unmapped, str(path))
    return found.named(part.whole.classes, dict.fromkeys(numbers) | names)


def _numbered(manifest: Manifest) -> dict[str, str]:
    return {str(number): name for number, name in enumerate(manifest.classes)}


def _owners(files: list[str], part: Part, report: Report) -> dict[int, str]:
    """The file of each scored sample that has one."""
    names, owners = Names(part.scored, part.whole), dict[int, str]()
    for file in files:
        stem = stem_of(split_path(file)[1])
        if fold_name(stem) in names.shared:
            cure = "Predict on an export of the dataset, whose names differ."
            report.refuse(Problem(file, "has the name of several images", cure))
        elif (place := names.place_of(stem)) is None:
            cure = "Remove it, or name its dataset."
            report.refuse(Problem(file, f"has no image in {part.whole.name}", cure))
        elif place != ELSEWHERE and owners.setdefault(place, file) != file:
            cause = f"is for the same image as {owners[place]}"
            report.refuse(Problem(file, cause, "Name one folder."))
    return owners


def _files_in(folder: Path, subset: str, report: Report) -> list[str]:
    """Those in a folder called after the subset, if there is one."""
    listing = Tree(str(folder), report).listing("txt")
    own = {f: names for f, names in listing.items() if subset in map(subset_called, f.split("/"))}
    files = [f + name for f, names in (own or listing).items() for name in names]
    if not (files := [file for file in files if not is_class_list(file)]):
        raise UsageError(
            f"{folder} holds no YOLO text. Name a COCO results or Parquet file itself."
        )
    return files


def _read(prefix: str, schema: Schema, file: _File, report: Report) -> bytes:
    where, width, height = file
    objects = parse_rows(read_text(prefix + where, where), where, schema, width, height)
    report.count(NO_SCORES, where, times=any(each.score is None for each in objects))
    return pack_floats(
        value
        for each in objects
        for value in (
            int(each.label),
            *(each.box or ()),
            1 if each.score is None else each.score,
        )
    )
