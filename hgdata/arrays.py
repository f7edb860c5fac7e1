"""Names for NumPy arrays, and arithmetic on many boxes at once."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def overlaps(a: Floats, b: Floats) -> Floats:
    """`boxes.overlap`, of boxes along the last axis."""
    starts, ends = np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])
    sides = (ends - starts).clip(0)
    shared = sides[..., 0] * sides[..., 1]
    areas = sum((each[..., 2] - each[..., 0]) * (each[..., 3] - each[..., 1]) for each in (a, b))
    return np.asarray(shared / np.where(shared > 0, areas - shared, 1))
