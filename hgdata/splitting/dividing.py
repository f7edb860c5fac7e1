"""Divide some samples into parts, with the strictest units that let the sizes be met."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from hgdata.arrays import Ints
from hgdata.audit.sets import renumbered
from hgdata.chance import Chance
from hgdata.choices import GroupBy
from hgdata.errors import DataError, counted
from hgdata.manifest.columns import NONE, Columns
from hgdata.splitting.balance import Problem, apportion, balanced, size_error
from hgdata.splitting.plan import Plan
from hgdata.splitting.runs import Grouping
from hgdata.splitting.units import Units, candidates

_TOLERANCE = 0.02
_MIN_FILL = 0.5  # of its target size, down to which a part shrinks to keep groups and copies whole


class Division(NamedTuple):
    parts: Ints  # of each row
    by: GroupBy
    units: Units
    miss: int  # samples by which the sizes miss, beyond the tolerance


class Divider:
    def __init__(
        self, columns: Columns, plan: Plan, grouping: Grouping, copies: Ints | None, folds: int
    ) -> None:
        self._columns, self._plan, self._copies = columns, plan, copies
        self._groups, self._segments = grouping
        self._chance, self._folds = Chance(plan.seed), folds

    def divide(self, rows: Ints, shares: Sequence[int], noun: str) -> Division:
        """`noun` is "fold" or "subset". Folds need not be equal, so they never give up subjects."""
        best, counts = None, {}
        for by in self._groupings(rows):
            tried: list[Division] = []
            for units in self._candidates(rows, by):
                counts[by] = int(units.numbers.max()) + 1
                if counts[by] >= len(shares):
                    tried.append(self._divided(rows, by, units, shares, noun))
                    if not tried[-1].miss:
                        break
            if not tried:
                continue
            least = min(each.miss for each in tried)
            strictest = next(
                division
                for division in tried
                if division.miss == least or _fills_every_part(division.parts, shares)
            )
            is_leak_free = by == "subject" and "groups" in strictest.units.whole
            if not least or noun == "fold" or is_leak_free:
                return strictest
            if not best or least + _tolerance(rows) < best.miss:
                best = strictest
        if not best:
            raise self._too_few(counts, len(rows), len(shares), noun)
        return best

    def carve(self, rows: Ints, outer: Division, kept: Ints, shares: Sequence[int]) -> Ints:
        """Divide again the `kept` places among an earlier division's rows, by the same units."""
        units = outer.units._replace(numbers=renumbered(outer.units.numbers[kept]))
        if not units.numbers.max():
            what = "sample" if outer.by == "none" else outer.by
            raise DataError(f"Train is left with one {what}, so no val part can be taken from it.")
        return self._divided(rows[kept], outer.by, units, shares, "subset", self._folds).parts

    def _groupings(self, rows: Ints) -> list[GroupBy]:
        """Inferred recordings are no reason to divide a subject, as a dataset's own groups are."""
        if self._plan.group_by:
            return [self._plan.group_by]
        if (self._columns.subjects.codes[rows] != NONE).any():
            has_own_groups = (self._columns.groups.codes[rows] != NONE).any()
            return ["subject", "group"] if has_own_groups else ["subject"]
        return ["group"] if (self._groups[rows] != NONE).any() else ["none"]

    def _candidates(self, rows: Ints, by: GroupBy) -> Iterable[Units]:
        if self._plan.counts_subjects:
            return [Units(renumbered(self._columns.people.codes[rows]), ("subjects",))]
        return candidates(self._columns, rows, by, self._groups, self._copies)

    def _divided(
        self,
        rows: Ints,
        by: GroupBy,
        units: Units,
        shares: Sequence[int],
        noun: str,
        haste: int = 1,
    ) -> Division:
        sizes = np.bincount(units.numbers)
        sizes = np.ones_like(sizes) if self._plan.counts_subjects else sizes
        tolerance = 0 if by == "none" else None if noun == "fold" else _tolerance(rows)
        counts = self._class_counts(rows, units.numbers)
        problem = Problem(sizes, counts, shares, tolerance, in_samples=by == "none")
        # Plain folds promise the best balance. Elsewhere, another seed should give another split.
        varies = bool(self._plan.seed) and (noun != "fold" or self._plan.counts_subjects)
        parts = balanced(problem, self._chance, haste, varies=varies)
        miss = max(size_error(problem, parts) - _tolerance(rows), 0)
        return Division(parts[units.numbers], by, units, miss)

    def _class_counts(self, rows: Ints, numbers: Ints) -> Any:
        unit_of = np.full(len(self._columns), NONE)
        unit_of[rows] = numbers
        owners, features = self._features
        units = unit_of[owners]
        units, features = units[units != NONE], renumbered(features[units != NONE])
        return coo_array((np.ones(len(units), np.int64), (units, features))).tocsr()

    @cached_property
    def _features(self) -> tuple[Ints, Ints]:
        """Pairs of a sample and something to balance: its label, an object's class, its source."""
        columns = self._columns
        ranks, count = columns.class_ranks, len(columns.classes)
        by_label = np.flatnonzero((columns.labels != NONE) | (columns.main_classes == NONE))
        pairs = [
            (by_label, 1 + ranks[columns.labels[by_label]]),  # 0 for a sample with nothing
            (columns.owners, 1 + count + ranks[columns.object_labels]),
        ]
        if len(columns.about.sources) > 1:
            pairs.append((np.arange(len(columns)), 2 * count + 1 + columns.sources))
        if len(cut_rows := np.flatnonzero(self._segments != NONE)):  # each part gets one run of it
            first_feature = 2 * count + 1 + len(columns.about.sources)
            pairs.append((cut_rows, first_feature + self._segments[cut_rows]))
        return np.concatenate([a for a, _ in pairs]), np.concatenate([b for _, b in pairs])

    def _too_few(
        self, counts: dict[GroupBy, int], samples: int, parts: int, noun: str
    ) -> DataError:
        nouns = {"none": "sample" if self._copies is None else "distinct sample"}
        held = " and ".join(counted(count, nouns.get(by, by)) for by, count in counts.items())
        cure = "Choose a split that needs fewer"
        if not self._plan.counts_subjects and self._plan.group_by != "none" and samples >= parts:
            has_groups = "group" not in counts and (self._groups != NONE).any()
            cure += f", or accept a leak with --group-by {'group' if has_groups else 'none'}"
        return DataError(
            f"{self._columns.name} has {held} to divide, too few for {parts:,} {noun}s. {cure}."
        )


def _fills_every_part(parts: Ints, shares: Sequence[int]) -> bool:
    sizes = np.bincount(parts, minlength=len(shares))
    return bool((sizes >= _MIN_FILL * apportion(len(parts), shares)).all())


def _tolerance(rows: Ints) -> int:
    return max(int(len(rows) * _TOLERANCE), 1)
