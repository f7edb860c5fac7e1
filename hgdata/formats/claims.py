"""Decide which image each record of a COCO or CSV file means, where several claim the same one."""

from collections import Counter, defaultdict
from typing import NamedTuple

from hgdata.errors import Problem
from hgdata.formats.box_orders import BoxOrder
from hgdata.formats.layout import subset_of_folder
from hgdata.formats.locating import Locator, safe_path
from hgdata.formats.tree import Listing, split_path
from hgdata.manifest.model import Sample
from hgdata.report import Report


class Table(NamedTuple):
    """One file's samples of one subset, with `path` and the size still as recorded."""

    where: str
    subset: str | None
    samples: list[Sample]
    in_fractions: bool = False  # boxes run from 0 to 1
    assumed_order: BoxOrder | None = None  # XYXY or XYWH; None if the file proves its order


def settle_claims(
    tables: list[Table], images: Listing, report: Report
) -> tuple[list[Table], list[str]]:
    """The samples that have an image, now named by its path; and the paths that are absent."""
    locator = Locator(images, (table.where for table in tables))
    found = [
        locator.find_all([s.path for s in t.samples], t.where, t.subset, report) for t in tables
    ]
    claimed = [path for paths in found for path in paths if path]
    if len(set(claimed)) < len(claimed):
        _drop_weaker_claims(tables, found, Counter(claimed), report)
    located, absent = [], []
    for table, paths in zip(tables, found, strict=True):
        kept = []
        for sample, path in zip(table.samples, paths, strict=True):
            if path:
                sample.id = sample.path = path
                kept.append(sample)
            elif path is None:
                absent.append(sample.path)
        located.append(table._replace(samples=kept))
    return located, absent


def _drop_weaker_claims(
    tables: list[Table], found: list[list[str | None]], counts: Counter[str], report: Report
) -> None:
    """`s2/1.jpg` is absent, rather than a second name for the image that `s1/1.jpg` names."""
    claims: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, paths in enumerate(found):
        for index, path in enumerate(paths):
            if path and counts[path] > 1:
                claims[path].append((number, index))
    for path, rivals in claims.items():
        recorded = [safe_path(tables[number].samples[index].path) for number, index in rivals]
        strengths = [
            _strength(name, tables[number].subset, path)
            for name, (number, _) in zip(recorded, rivals, strict=True)
        ]
        top = max(strengths)
        winners = {
            (tables[number].where, name)
            for name, (number, _), strength in zip(recorded, rivals, strengths, strict=True)
            if strength == top
        }
        is_tie = len(winners) > len(dict(winners))
        if is_tie:
            cause = f"{' and '.join(sorted(name for _, name in winners))} both match {path}"
            cure = "Put each image in the folder that the annotations name."
            report.refuse(Problem(min(winners)[0], cause, cure))
        for (number, index), strength in zip(rivals, strengths, strict=True):
            found[number][index] = None if strength < top else "" if is_tie else path


def _strength(recorded: str, subset: str | None, path: str) -> tuple[bool, bool, bool]:
    """Whether nothing speaks against a match: not its subset, its folder or its name."""
    (recorded_folder, recorded_name), (folder, name) = split_path(recorded), split_path(path)
    shorter, longer = sorted((f"/{recorded_folder.lower()}", f"/{folder.lower()}"), key=len)
    same_side = not subset or subset_of_folder(folder) in (None, subset)
    return same_side, longer.endswith(shorter), recorded_name == name
