"""What the stages pass to each other. Points are x and y, in the pixels of the upright crop."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


def places_of(mask: Mask) -> Ints:
    return np.argwhere(mask)[:, ::-1]
