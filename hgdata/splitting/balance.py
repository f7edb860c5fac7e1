"""Deal units out to parts, so that each part gets its share of the samples and of every class.

A stratified deal comes first. Then units are moved and swapped between two parts at a time, for as
long as that lowers the squared errors of the shares. All sums are of whole numbers that float64
holds exactly, so every machine gets the same result.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from hgdata.arrays import Ints
from hgdata.chance import Chance

_BLOCK = 192  # the units of each part that one look for swaps takes in
_POOL = 4 * _BLOCK
_LOOKS = 600
_MAX_STARTS = 24
_START_BUDGET = 3000  # units times parts: small problems have the worst local optima
_MOST_EASED = 16
_FEW_UNITS, _WANDERINGS = 100, 600
_SLACK = 0.02  # of each class, by which a varied answer may be worse than the best
_SIZE_SCALE = 16  # at weight 1, the size only settles what the classes leave open
_SIZE_FIRST = 64 * _SIZE_SCALE**2
_EXACT = 1 << 52


class Problem(NamedTuple):
    sizes: Ints  # what each unit adds to the size of its part
    counts: Any  # a sparse array: how many of each class each unit holds
    shares: Sequence[int]
    tolerance: int | None  # by how much a size may miss for the classes' sake; None: any amount
    in_samples: bool  # errors count in samples, not in shares: right where units are that fine


def apportion(total: int, shares: Sequence[int]) -> Ints:
    """Whole numbers in proportion, by largest remainder, and at least one each."""
    whole, rest = zip(*(divmod(total * share, sum(shares)) for share in shares), strict=True)
    quotas = np.array(whole)
    quotas[sorted(range(len(rest)), key=lambda i: -rest[i])[: total - sum(whole)]] += 1
    for empty in np.flatnonzero(quotas == 0):
        quotas[quotas.argmax()] -= 1
        quotas[empty] = 1
    return quotas


def size_error(problem: Problem, parts: Ints) -> int:
    sizes = np.bincount(parts, problem.sizes, len(problem.shares))
    return int(np.abs(sizes - apportion(int(problem.sizes.sum()), problem.shares)).max())


def balanced(problem: Problem, chance: Chance, haste: int, *, varies: bool) -> Ints:
    """Each unit's part. No part is left empty, so there must be as many units as parts.

    `haste` divides the effort. With few units there is one best answer whatever the seed, so
    `varies` asks for one that is nearly as good.
    """
    units, parts = len(problem.sizes), len(problem.shares)
    if units == parts and len(set(problem.shares)) == 1:
        return np.arange(units)
    looks = max(_LOOKS // haste, 8 * parts if haste == 1 else 1)
    search = _Search(problem, chance, looks)
    starts = max(min(_START_BUDGET // (units * parts), _MAX_STARTS) // haste, 1)
    best = min((search.run() for _ in range(starts)), key=search.rank)
    if varies and units <= _FEW_UNITS:
        return search.wander(best, _WANDERINGS // haste)
    if starts > 1 and problem.tolerance is None:
        # Squares dwell on a class that cannot be balanced. Weigh it down, and look again.
        eased = _Search(problem, chance, looks, search.class_errors(best, 0))
        best = min([best, *(eased.run() for _ in range(starts // 2))], key=search.rank)
    return best


class _Search:
    def __init__(
        self, problem: Problem, chance: Chance, looks: int, errors: Ints | None = None
    ) -> None:
        self.problem, self.chance, self.looks = problem, chance, looks
        counts, shares, total = problem.counts, np.array(problem.shares), int(problem.sizes.sum())
        totals = counts.sum(0)
        # Every class is scaled to about the same total, so that a rare one counts as any other.
        whole = isqrt(_EXACT // (len(totals) + 1))
        scaled = np.full_like(totals, totals.max()) if problem.in_samples else totals
        if errors is not None:
            errors = np.maximum(errors, errors.max() // _MOST_EASED + 1)
            scaled = (scaled * np.sqrt(errors / errors.min())).astype(np.int64)
        self.steps = np.maximum(whole // scaled, 1)
        self.vectors = _like(counts, counts.data * self.steps[counts.indices])
        self.lengths = _like(counts, self.vectors.data**2).sum(1)
        self.by_length = np.argsort(-self.lengths, kind="stable")
        self.targets = np.outer(shares, totals * self.steps) // shares.sum()
        size_step = max(whole // total // _SIZE_SCALE, 1)
        self.sizes = problem.sizes * size_step
        self.size_targets = apportion(total, problem.shares) * size_step
        heaviest = _EXACT * 64 // (total * size_step) ** 2  # what int64 has room for
        self.size_first = min(_SIZE_FIRST * (len(totals) + 1), heaviest)
        self.are_equal = bool(problem.sizes.min() == problem.sizes.max())
        rarity = len(totals) - np.argsort(np.argsort(totals, kind="stable"))
        self.strata = _like(counts, rarity[counts.indices]).max(1).toarray().ravel()

    def run(self) -> Ints:
        parts, tolerance = self._dealt(), self.problem.tolerance
        self._improve(parts, 1)
        if not (error := size_error(self.problem, parts)):
            return parts
        exact = parts.copy()
        self._improve(exact, self.size_first)
        if tolerance is None or error > tolerance:
            return min(parts, exact, key=self.rank)
        # Exact sizes are worth one sample of each class, which is what rounding can cost.
        return min(exact, parts, key=lambda each: int(self.class_errors(each, self.steps).sum()))

    def wander(self, best: Ints, steps: int) -> Ints:
        """Shuffle a few units at a time, wherever the result is nearly as good as the best."""
        excess, errors, size_miss = self.rank(best)
        limit, absent = errors + _SLACK * int(self.targets.sum()), self._absent(best)
        for step in range(steps):
            tried, units = best.copy(), self.chance.order(len(best))[: 2 + step % 5]
            tried[units] = np.roll(best[units], 1)
            rank = self.rank(tried)
            fits = rank[0] <= excess and (size_miss or not rank[2])  # exact sizes stay exact
            if fits and rank[1] <= limit and self._absent(tried) <= absent:
                best = tried
        return best

    def _absent(self, parts: Ints) -> int:
        return int(np.count_nonzero(self._surplus(parts) == -self.targets))

    def rank(self, parts: Ints) -> tuple[int, int, int]:
        error = size_error(self.problem, parts)
        excess = 0 if self.problem.tolerance is None else max(error - self.problem.tolerance, 0)
        return excess, int(self.class_errors(parts, 0).sum()), error

    def class_errors(self, parts: Ints, forgiven: Ints | int) -> Ints:
        squares = (np.maximum(np.abs(self._surplus(parts)) - forgiven, 0) ** 2).sum(0)
        return np.array(list(map(isqrt, squares.tolist())))

    def _surplus(self, parts: Ints) -> Ints:
        vectors, targets = self.vectors, self.targets
        cells = np.repeat(parts * targets.shape[1], np.diff(vectors.indptr)) + vectors.indices
        held = np.bincount(cells, vectors.data, targets.size).astype(np.int64)
        return held.reshape(targets.shape) - targets  # type: ignore[no-any-return]

    def _dealt(self) -> Ints:
        """In turns, down a list that has the units of each rarest class together."""
        order = self.chance.order(len(self.sizes))
        order = order[np.argsort(self.strata[order], kind="stable")]
        quotas = apportion(len(order), self.problem.shares)
        turns = np.concatenate([(np.arange(quota) + 0.5) / quota for quota in quotas])
        parts = np.empty(len(order), np.int64)
        parts[order] = np.repeat(np.arange(len(quotas)), quotas)[np.argsort(turns, kind="stable")]
        return parts

    def _improve(self, parts: Ints, size_weight: int) -> None:
        count, surplus = len(self.problem.shares), self._surplus(parts)
        oversize = np.bincount(parts, self.sizes).astype(np.int64) - self.size_targets
        # A block of a large part is a sample of it, so one fruitless look proves little.
        patience = count * (count - 1) // 2 + (4 if np.bincount(parts).max() > _BLOCK else 0)
        idle, in_order = 0, parts[self.by_length]
        for a, b in islice(_pairs(count), self.looks):
            pull, size_pull = surplus[b] - surplus[a], oversize[b] - oversize[a]
            here = self._block(self.by_length[in_order == a], pull, size_pull, size_weight)
            there = self._block(self.by_length[in_order == b], -pull, -size_pull, size_weight)
            units, change = self._trade(here, there, pull, size_pull, size_weight)
            idle = 0 if len(units) else idle + 1
            if idle >= patience:
                return
            if len(units):
                growth = self.sizes[units] @ np.where(parts[units] == a, -1, 1)
                parts[units] = a + b - parts[units]
                in_order = parts[self.by_length]
                surplus[[a, b]] += change, -change
                oversize[[a, b]] += growth, -growth

    def _block(self, units: Ints, pull: Ints, size_pull: int, size_weight: int) -> Ints:
        """Some of the units that would gain most by leaving, and some at random."""
        if len(units) <= _BLOCK:
            return units
        # The first units hold the rare classes, which a sample would miss.
        pool = np.concatenate([units[: _BLOCK // 2], self.chance.some(units[_BLOCK // 2 :], _POOL)])
        sizes = self.sizes[pool]
        costs = self.vectors[pool] @ pull + self.lengths[pool]
        costs += size_weight * sizes * (size_pull + sizes)
        ranked = pool[np.argsort(costs, kind="stable")]
        others = self.chance.some(ranked[_BLOCK // 2 :], _BLOCK // 2)
        return np.concatenate([ranked[: _BLOCK // 2], others])

    def _trade(
        self, here: Ints, there: Ints, pull: Ints, size_pull: int, size_weight: int
    ) -> tuple[Ints, Ints]:
        """Make the best move or swap until none helps.

        Returns the units that changed sides, and the classes that this side gained by it.
        Carrying v across changes the squared error by twice v·pull + v·v.
        """
        units = np.concatenate([here, there])
        vectors, sizes = self.vectors[units], self.sizes[units]
        # The last row and column stand for no unit, so that a move is a swap with that.
        products = np.zeros((len(units) + 1, len(units) + 1), np.int64)
        products[:-1, :-1] = _products(vectors) + np.outer(sizes, size_weight * sizes)
        slopes = np.append(vectors @ pull + size_weight * sizes * size_pull, 0)
        nothing = np.array([] if self.are_equal else [len(units)], np.int64)
        lengths = products.diagonal()
        was_here = np.arange(len(units) + 1) < len(here)
        is_here = was_here.copy()
        while True:
            out, back = np.flatnonzero(is_here[:-1]), np.flatnonzero(~is_here[:-1])
            rows = np.concatenate([out, nothing]) if len(back) > 1 else out
            columns = np.concatenate([back, nothing]) if len(out) > 1 else back
            costs = products[rows].take(columns, 1) * -2
            costs += (lengths + slopes)[rows, None]
            costs += (lengths - slopes)[columns]
            row, column = divmod(int(costs.argmin()), len(columns))
            if costs[row, column] >= 0:
                arrived = (is_here.astype(np.int64) - was_here)[:-1]
                return units[arrived != 0], vectors.T @ arrived
            i, j = rows[row], columns[column]
            slopes += 2 * (products[i] - products[j])
            is_here[[i, j]] = False, True


def _like(sparse: Any, values: Ints) -> Any:
    return type(sparse)((values, sparse.indices, sparse.indptr), sparse.shape)


def _products(vectors: Any) -> Any:
    """Each row's dot product with each."""
    if vectors.shape[1] > _POOL:
        return (vectors @ vectors.T).toarray()
    dense = vectors.toarray().astype(np.float64)  # NumPy multiplies integers far more slowly
    return (dense @ dense.T).astype(np.int64)


def _pairs(count: int) -> Iterator[tuple[int, int]]:
    """Every pair in turn, for ever, with each part met as often as any other."""
    while True:
        for gap in range(1, count // 2 + 1):
            yield from ((a, (a + gap) % count) for a in range(gap if 2 * gap == count else count))
