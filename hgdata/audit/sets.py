"""Sets of samples, as a number for each sample, with NONE for one that is in no set."""

import numpy as np

from hgdata.arrays import Flags, Ints
from hgdata.manifest.columns import NONE


def joined(numbers: Ints, a: Ints, b: Ints) -> Ints:
    """Merge set `a[i]` with set `b[i]`. Each merged set takes the lowest of its numbers."""
    a, b = a[a != b], b[a != b]
    if not len(a):
        return numbers
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = int(numbers.max()) + 1
    _, found = connected_components(
        coo_array((np.ones(len(a), bool), (a, b)), (count, count)), False
    )
    lowest: Ints = lowest_in(found, np.arange(count))[found]
    return lowest[numbers]


def joined_by(numbers: Ints, others: Ints) -> Ints:
    """Merge the sets whose samples are in one of the `others`."""
    own, others = numbers[others != NONE], others[others != NONE]
    return joined(numbers, own, lowest_in(others, own)[others]) if len(own) else numbers


def lowest_in(numbers: Ints, values: Ints) -> Ints:
    lowest = np.full(numbers.max() + 1, values.max())
    np.minimum.at(lowest, numbers, values)
    return lowest


def renumbered(numbers: Ints) -> Ints:
    """From 0 with no gaps, in the same order. None may be NONE."""
    return (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]


def set_sizes(numbers: Ints) -> Ints:
    """For each sample, how many are in its set."""
    return np.where(numbers == NONE, 0, np.bincount(numbers + 1)[numbers + 1])


def only(numbers: Ints, where: Flags) -> Ints:
    return np.where(where, numbers, NONE)


def without_singles(numbers: Ints) -> Ints:
    return only(numbers, set_sizes(numbers) > 1)
