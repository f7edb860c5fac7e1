"""Section 3.6: an artificial bee colony, and its choice of features."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.random import Generator

from hgdata.fusion.arrays import Floats, Ints, Mask

_CYCLES = 300
_MOST_ROWS = 1000
_RIDGE = 30


def bee_colony(
    cost: Callable[[Floats], float], size: int, bees: int, chance: Generator, cycles: int = _CYCLES
) -> Floats:
    """The cheapest point found in the unit cube. Half the bees are employed, and half look on."""
    count = max(bees // 2, 2)
    sources = chance.random((count, size))
    costs, failures = np.array([cost(each) for each in sources]), np.zeros(count, int)
    best = costs.min(), sources[costs.argmin()].copy()

    def visit(which: int) -> None:  # equation 12
        other, axis = (which + chance.integers(1, count)) % count, chance.integers(size)
        near = sources[which].copy()
        step = chance.uniform(-1, 1) * (near[axis] - sources[other, axis])
        near[axis] = min(max(near[axis] + step, 0), 1)
        failures[which] = 0 if (own := cost(near)) < costs[which] else failures[which] + 1
        if own <= costs[which]:
            sources[which], costs[which] = near, own

    for _ in range(cycles):
        for which in range(count):
            visit(which)
        fitness = 1 / (1 + costs)
        for which in chance.choice(count, count, p=fitness / fitness.sum()).tolist():  # equation 13
            visit(which)
        if costs.min() < best[0]:
            best = costs.min(), sources[costs.argmin()].copy()
        if failures[spent := failures.argmax()] > count * size:  # a scout: equation 14
            sources[spent], failures[spent] = chance.random(size), 0
            costs[spent] = cost(sources[spent])
    return np.asarray(best[1])


def selected(tables: Floats, labels: Ints, bees: int, chance: Generator) -> Mask:
    """Which features to keep. `tables` are standardized, by example, summary and feature.

    A choice costs the leave-one-out error of a ridge classifier, which has a closed form.
    """
    rows = chance.permutation(len(labels))[:_MOST_ROWS]
    tables, truth = tables[rows].astype(float), labels[rows, None] == np.unique(labels)
    tables, wanted = tables - tables.mean(0), truth - truth.mean(0)

    @cache
    def error(choice: bytes) -> float:
        given = tables[..., np.frombuffer(choice, bool)].reshape(len(rows), -1)
        solved = given @ np.linalg.inv(given.T @ given + _RIDGE * np.eye(given.shape[1]))
        misses = wanted - solved @ (given.T @ wanted)
        return float(np.square(misses / (1 - (solved * given).sum(1))[:, None]).sum(1).mean())

    best = bee_colony(lambda each: error((each > 0.5).tobytes()), tables.shape[2], bees, chance)
    return best > 0.5 if best.max() > 0.5 else np.ones(len(best), bool)
