"""Seeded draws that are the same on every machine.

NumPy promises PCG64's raw stream for all its versions, but not what its own methods draw from it.
"""

import numpy as np

from hgdata.arrays import Ints


class Chance:
    def __init__(self, seed: int) -> None:
        self._stream = np.random.PCG64(seed % 2**64)

    def order(self, count: int) -> Ints:
        """The numbers below `count`, shuffled."""
        return np.argsort(self._stream.random_raw(count), kind="stable")

    def some(self, items: Ints, count: int) -> Ints:
        """One from each of `count` equal stretches of the items, or all if there are no more."""
        if len(items) <= count:
            return items
        edges = np.arange(count + 1) * len(items) // count
        draws = (self._stream.random_raw(count) >> np.uint64(1)).astype(np.int64)
        return np.asarray(items[edges[:-1] + draws % np.diff(edges)])
