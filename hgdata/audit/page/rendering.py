"""Fill in the template, and write the page."""

import os
import re
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from jinja2 import Environment, PackageLoader, StrictUndefined

from hgdata.audit.checking import CheckResult
from hgdata.audit.inspecting import CORRUPT, MISSING
from hgdata.audit.page.charts import GRID, heat_map, histogram
from hgdata.audit.page.pictures import Picture, choose_rows, make_pictures
from hgdata.audit.statistics import YOLO_COLUMNS, Stats, clip_lengths, gesture_lengths, yolo_rows
from hgdata.errors import UsageError, counted
from hgdata.files import peek_text
from hgdata.manifest.columns import NONE, Columns, Parts
from hgdata.manifest.model import SUBSETS
from hgdata.output import write_whole
from hgdata.version import VERSION

_SIGNATURE = '<meta name="generator" content="hgdata'
_PAIRS = 6
# Label files name their author's folders, which a page for others must not.
_ABSOLUTE_FOLDER = re.compile(r"(?<![^\s'\"(])(?:[A-Za-z]:|~)?[/\\][^,]*[/\\]")


def check_page(path: Path, *, overwrite: bool) -> None:
    if not os.path.lexists(path):
        return
    if not path.is_file() or _SIGNATURE not in peek_text(str(path), 1024):
        raise UsageError(
            f"{path} exists, and is not a page that hgdata wrote. Choose another name."
        )
    if not overwrite:
        raise UsageError(f"{path} exists already. Pass --overwrite to replace it.")


def write_page(
    path: Path, columns: Columns, stats: Stats, checked: CheckResult, pictures: int, seed: int
) -> None:
    fold = columns.split(stats.split)[stats.fold or 0] if stats.split else None
    unreadable = {id_ for each in (MISSING, CORRUPT) for id_ in checked.flagged.get(each.code, ())}
    rows = yolo_rows(columns)
    frames, seconds = clip_lengths(columns)
    lengths = {
        "Clips, in frames": (frames, True),
        "Clips, in seconds": (seconds, False),
        "Timed gestures, in frames": (gesture_lengths(columns), True),
    }
    environment = Environment(
        loader=PackageLoader("hgdata.audit.page", "."),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "g": "{:,g}".format, "counted": counted}
    environment.filters["without_folders"] = lambda text: _ABSOLUTE_FOLDER.sub("…/", text)
    page = environment.get_template("page.html").render(
        stats=stats,
        checked=checked,
        about=columns.about,
        version=VERSION,
        grid=GRID,
        zip=zip,
        yolo_columns=YOLO_COLUMNS,
        centres=heat_map(rows[:, 1:3], zoom=False) if len(rows) else None,
        sides=heat_map(rows[:, 3:], zoom=True) if len(rows) else None,
        lengths={k: histogram(v, whole=whole) for k, (v, whole) in lengths.items() if len(v)},
        pictures=make_pictures(columns, choose_rows(columns, pictures, seed, unreadable)),
        pairs=_pairs(columns, checked.duplicates, fold) if pictures else [],
        subset_of=lambda row: "" if fold is None or fold[row] == NONE else SUBSETS[fold[row]],
    )
    write_whole(path, page.encode())


def _pairs(columns: Columns, sets: list[list[str]], fold: Parts | None) -> list[list[Picture]]:
    """Two of each of a few sets of copies, with those that leak first."""
    if not sets:
        return []
    rows = iter(pc.index_in([id_ for each in sets for id_ in each], columns.ids).to_pylist())
    subsets = np.zeros(len(columns)) if fold is None else fold
    pairs = []
    for members in sets:
        first, *others = [next(rows) for _ in members]
        pairs.append((first, next((r for r in others if subsets[r] != subsets[first]), others[0])))
    pairs.sort(key=lambda pair: bool(subsets[pair[0]] == subsets[pair[1]]))
    return [make_pictures(columns, np.array(pair)) for pair in pairs[:_PAIRS]]
