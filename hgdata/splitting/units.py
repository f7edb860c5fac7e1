"""The units that a split keeps whole: people, recordings, and copies of one picture."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hgdata.arrays import Ints
from hgdata.audit.sets import joined_by, only, renumbered, set_sizes
from hgdata.choices import GroupBy
from hgdata.manifest.columns import NONE, Columns
from hgdata.report import Finding, Report

NAMESAKES = Finding(
    "warning",
    "namesakes",
    "subjects with a namesake in another source, who are taken for one person",
)


class Units(NamedTuple):
    """Each sample's unit. The numbers follow names, so the order of the files has no say."""

    numbers: Ints
    whole: tuple[str, ...]  # of "subjects", "groups" and "duplicates"


def candidates(
    columns: Columns, rows: Ints, by: GroupBy, groups: Ints, copies: Ints | None
) -> Iterator[Units]:
    """Ways to keep `by` whole in these rows, from the one that keeps most else whole too.

    A sample without a subject goes by its group, one without a group by its subject, and one with
    neither by its copies.
    """
    subjects, groups = columns.people.codes[rows], groups[rows]
    keys = {"subject": (subjects, groups), "group": (groups, subjects), "none": ()}[by]
    numbers = np.full(len(rows), NONE)
    for key in keys:
        numbers = np.where((numbers == NONE) & (key != NONE), numbers.max() + 1 + key, numbers)
    links = {"groups": groups} if by == "subject" and (groups != NONE).any() else {}
    if (loose := numbers == NONE).any():
        ranks = np.empty(len(columns), np.int64)
        ranks[columns.id_order] = np.arange(len(columns))
        numbers = np.where(loose, numbers.max() + 1 + ranks[rows], numbers)
    whole: tuple[str, ...] = (f"{by}s",) if keys else ()
    if copies is not None and loose.all():
        numbers, whole = joined_by(numbers, copies[rows]), ("duplicates",)
    elif copies is not None:
        numbers, links["duplicates"] = joined_by(numbers, only(copies[rows], loose)), copies[rows]
    tried: list[Ints] = []
    for count in range(len(links), -1, -1):
        for chosen in combinations(links, count):
            linked = numbers
            for name in chosen:
                linked = joined_by(linked, links[name])
            linked = renumbered(linked)
            if not any(np.array_equal(linked, earlier) for earlier in tried):
                tried.append(linked)
                yield Units(linked, (*whole, *chosen))


def count_namesakes(columns: Columns, report: Report) -> None:
    if len(columns.about.sources) > 1:
        person = np.full(len(columns.subjects.names) + 1, NONE)
        person[columns.subjects.codes] = columns.people.codes
        shared = np.flatnonzero(set_sizes(person[:-1]) > 1)
        report.count_each(NAMESAKES, columns.subjects.names.take(shared).to_pylist())
